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
  public func attach(_ query: some ViewLifecycleAttachable) -> some View { modifier(Attach(query: query)) }
}

/// The library's own attachables.
@MainActor protocol Linked: ViewLifecycleAttachable {
  var link: ViewLink { get }
}

private struct Attach<Attachable: ViewLifecycleAttachable>: ViewModifier {
  let query: Attachable

  @Environment(\.queryEnvironment) private var environment: QueryEnvironment

  func body(content: Content) -> some View {
    // Not in `onAppear`, which empty content never gets.
    (query as? any Linked)?.link.attachedBoundary = environment.boundary
    return content.onAppear { query.onAppear() }.onDisappear { query.onDisappear() }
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
