import Combine
import Foundation
import SwiftUI

/// What a view and its observers know of each other: when to redraw, whether it is on screen, where errors go.
@MainActor final class ViewLink {
  /// Redraws the view where Observation cannot.
  let redraws: ObservableObjectPublisher = ObservableObjectPublisher()

  /// The queries to show and hide. Observers keep their link, so this must hold them weakly.
  var queries: () -> [ObserverCore] = { [] }

  /// Names the entry of a query without a key.
  private(set) var unsharedKey: UnsharedKey?

  /// The boundary nearest above `attach`.
  weak var attachedBoundary: ErrorSink?

  private weak var outerBoundary: ErrorSink?
  private var usesObservation: Bool = true
  private var visibility: Visibility = Visibility()

  var boundary: ErrorSink? { attachedBoundary ?? outerBoundary }

  // MARK: Observers

  /// Redraws the view when a property of the tracker's observer that has been read changes.
  func adopt(_ tracker: PropertyTracker) {
    tracker.willChangeWhatWasRead = { [weak self] in
      guard let self else { return }
      visibility.queryWillChange()
      if !usesObservation { redraws.send() }
    }
  }

  /// Also gives the query the view's visibility and error boundary.
  func adopt(_ query: ObserverCore) {
    adopt(query.tracker)
    query.tracker.attachment = FailureReporter(query: query, link: self)
    query.setVisible(visibility.isVisible)
  }

  /// Adopts the only query of a view.
  func adopting<Value, Observer: QueryObserver<Value>>(_ observer: Observer) -> Observer {
    adopt(observer.core)
    queries = { [weak query = observer.core] in query.map { [$0] } ?? [] }
    return observer
  }

  func makeUnsharedKey() -> UnsharedKey {
    let key = unsharedKey ?? UnsharedKey()
    unsharedKey = key
    return key
  }

  // MARK: The view

  func viewWillUpdate(in environment: QueryEnvironment) {
    usesObservation = environment.usesObservation
    if outerBoundary !== environment.boundary { outerBoundary = environment.boundary }
    if visibility.beginRedraw() { afterUpdate { $0.visibility.endRedraw() } }
  }

  func contentDidAppear() {
    visibility.contentDidAppear()
    applyVisibility()
  }

  func contentDidDisappear() {
    guard visibility.contentDidDisappear() else { return }
    afterUpdate { link in
      link.visibility.hideIfEmpty()
      link.applyVisibility()
    }
  }

  private func applyVisibility() {
    for query in queries() { query.setVisible(visibility.isVisible) }
  }

  private func afterUpdate(_ errand: @escaping @MainActor (ViewLink) -> Void) {
    guard let client = queries().first?.client else { return errand(self) }
    client.afterUpdate { [weak self] in self.map(errand) }
  }
}

/// The key of an entry that belongs to one view.
struct UnsharedKey: QueryIdentity {
  private let id: UUID = UUID()
}

extension ObserverCore {
  /// Hands over what a view has just been given. A failure that is already there goes to the view's boundary.
  func render(_ definition: QueryDefinition?, client: QueryClient) {
    render(client: client, definition: definition)
    if boundaryFailure != nil { reporter?.reportAfterUpdate() }
  }

  var reporter: FailureReporter? { tracker.attachment as? FailureReporter }
}
