import Combine
import SwiftUI

/// Something that `attach(_:)` can tell when a view comes and goes: a query's wrapper or its observer.
@MainActor public protocol ViewLifecycleAttachable {
  /// The view has appeared.
  func onAppear()
  /// The view has disappeared.
  func onDisappear()
}

extension View {
  /// Ties a query to this view's visibility, and to the error boundary nearest above it.
  ///
  /// While the view is hidden, the query stops polling and counts as inactive. Shown again, it applies
  /// `refetchOnAppear`. A wrapper fetches with or without this, and `UseQuery` has it built in.
  public func attach(_ query: some ViewLifecycleAttachable) -> some View { Attach(content: self, query: query) }
}

/// The library's own attachables.
@MainActor protocol Linked: ViewLifecycleAttachable {
  var link: ViewLink { get }
}

/// A view and not a modifier, because SwiftUI does not evaluate a modifier over empty content.
private struct Attach<Content: View>: View {
  let content: Content
  /// An existential, because SwiftUI would take a wrapper that is stored as itself for one of this view's own.
  let query: any ViewLifecycleAttachable

  @Environment(\.queryEnvironment) private var environment: QueryEnvironment
  @StateObject private var attachment: Attachment = Attachment()

  var body: some View {
    let link = attachment.follow(query, under: environment.boundary)
    content
      .background { if let link, let redraw = link.beginRedraw() { ContentWitness(link: link, redraw: redraw) } }
      .onAppear(perform: attachment.contentDidAppear)
      .onDisappear(perform: attachment.contentDidDisappear)
  }
}

/// Tells a link that a redraw has left its view some content. As a background, it is evaluated only behind some.
private struct ContentWitness: View {
  let link: ViewLink
  /// Makes SwiftUI evaluate it again.
  let redraw: Int

  var body: some View {
    link.endRedraw()
    return Color.clear.frame(width: 0, height: 0)
  }
}

/// Passes a view's appearances on to whichever query is attached to it now.
@MainActor private final class Attachment: @preconcurrency ObservableObject {
  let objectWillChange: ObservableObjectPublisher = ObservableObjectPublisher()

  private var query: (any ViewLifecycleAttachable)?
  private var link: ViewLink?
  /// Nil until the content first appears.
  private var appearedCount: Int?
  /// The query has replaced another, and has yet to hear whether the view is on screen.
  private var isBehind: Bool = false

  /// Call from `body`, and not from `onAppear`, which empty content never gets. Returns the query's link.
  func follow(_ newQuery: any ViewLifecycleAttachable, under boundary: ErrorSink?) -> ViewLink? {
    let newLink = (newQuery as? any Linked)?.link
    if newLink !== link {
      link?.detach(appearances: isBehind ? 0 : appearedCount ?? 0)
      isBehind = appearedCount != nil
      if isBehind { newLink?.afterUpdate { [weak self] _ in self?.catchUp() } }
    }
    (query, link) = (newQuery, newLink)
    newLink?.attach(under: boundary)
    return newLink
  }

  func contentDidAppear() {
    catchUp()
    appearedCount = (appearedCount ?? 0) + 1
    query?.onAppear()
  }

  func contentDidDisappear() {
    catchUp()
    appearedCount = max((appearedCount ?? 0) - 1, 0)
    query?.onDisappear()
  }

  private func catchUp() {
    guard isBehind, let appearedCount else { return }
    isBehind = false
    if appearedCount == 0 { query?.onDisappear() }
    for _ in 0..<appearedCount { query?.onAppear() }
  }
}

extension QueryObserver: ViewLifecycleAttachable, Linked {
  /// Subscribes, if need be, and counts the view as visible.
  public func onAppear() {
    link.contentDidAppear()
    subscribe()
  }

  /// Counts the view as hidden, unless other content takes its place.
  public func onDisappear() { link.contentDidDisappear() }

  /// An observer that the app made gets its link on first being attached.
  var link: ViewLink {
    if let existing = core.reporter?.link { return existing }
    let made = ViewLink()
    _ = made.adopting(self)
    return made
  }
}
