import Combine
import Foundation
import SwiftUI

/// What a view and its observers know of each other: when to redraw, whether it is on screen, where errors go.
@MainActor final class ViewLink {
  /// Redraws the view where Observation cannot.
  let redraws: ObservableObjectPublisher = ObservableObjectPublisher()

  /// The queries to show and hide. Observers keep their link, so this must hold them weakly.
  var queries: () -> [ObserverCore] = { [] }

  /// Called after each change of one of the queries.
  var queryDidChange: ((ObserverCore) -> Void)?

  /// Names the entry of a query without a key.
  private(set) var unsharedKey: UnsharedKey?

  /// The boundary nearest above `attach`.
  private weak var attachedBoundary: ErrorSink?
  private weak var outerBoundary: ErrorSink?
  private weak var connection: LiveConnection?
  private var client: QueryClient?
  /// False for the link of an observer that the app made.
  private var belongsToView: Bool = false
  private var isAttached: Bool = false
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
    client = query.client
    query.tracker.attachment = FailureReporter(query: query, link: self)
    _ = query.tracker.listen { [weak self, weak query] in
      guard let self, let query else { return }
      visibility.queryDidChange()
      queryDidChange?(query)
      query.reporter?.report()
    }
    if visibility.awaitsAppearance { query.waitUntilVisible() } else { query.setVisible(visibility.isVisible) }
  }

  /// Adopts the only query of a view.
  func adopting<Value, Observer: QueryObserver<Value>>(_ observer: Observer) -> Observer {
    adopt(observer.core)
    queries = { [weak query = observer.core] in query.map { [$0] } ?? [] }
    return observer
  }

  /// Gives a live connection the view's visibility.
  func adopting(_ connection: LiveConnection) -> LiveConnection {
    adopt(connection.tracker)
    _ = connection.tracker.listen { [weak self] in self?.visibility.queryDidChange() }
    self.connection = connection
    return connection
  }

  func makeUnsharedKey() -> UnsharedKey {
    let key = unsharedKey ?? UnsharedKey()
    unsharedKey = key
    return key
  }

  // MARK: The view

  func viewWillUpdate(in environment: QueryEnvironment, client: QueryClient) {
    self.client = client
    if !belongsToView && visibility.awaitsAppearance { afterUpdate { $0.warnIfUnattached() } }
    (usesObservation, belongsToView) = (environment.usesObservation, true)
    if outerBoundary !== environment.boundary { outerBoundary = environment.boundary }
    // For an app that calls `onAppear()` itself. `attach` knows better, as an update need not redraw.
    if !isAttached { _ = beginRedraw() }
  }

  /// Call before adopting any query.
  func waitForAppearance() { visibility.waitForAppearance() }

  private func warnIfUnattached() {
    guard visibility.awaitsAppearance, !isAttached else { return }
    client?.environment.warn(
      "A query with startingOnAppear() is not attached, so it never starts. Put attach(_:) on its view's whole body.")
  }

  /// Runs `action` once SwiftUI has finished evaluating views, when it may be told of changes again.
  func afterUpdate(_ action: @escaping @MainActor (ViewLink) -> Void) {
    client?.afterUpdate { [weak self] in self.map(action) }
  }

  // MARK: The attached content

  func attach(under boundary: ErrorSink?) {
    isAttached = true
    if attachedBoundary !== boundary { attachedBoundary = boundary }
  }

  /// Another query has taken this one's place. A wrapper goes on as one without `attach` does, and an observer that
  /// the app made has left the screen.
  func detach(appearances: Int) {
    (isAttached, attachedBoundary) = (false, nil)
    visibility.forget(appearances: appearances, staysVisible: belongsToView)
    applyVisibility()
  }

  /// Returns the redraw's number if it may empty the content. If it does not, call `endRedraw()`.
  func beginRedraw() -> Int? {
    if visibility.beginRedraw() { afterUpdate { $0.endRedraw() } }
    return visibility.doubtfulRedraw
  }

  func endRedraw() { visibility.endRedraw() }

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
    connection?.setVisible(visibility.isVisible)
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
