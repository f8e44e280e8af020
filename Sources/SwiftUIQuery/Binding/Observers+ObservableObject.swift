import Combine

extension QueryClient: ObservableObject {
  /// Never sends. The conformance lets a view take the client as an `@EnvironmentObject`.
  public var objectWillChange: Empty<Void, Never> { Empty(completeImmediately: false) }
}

extension QueryObserver: @preconcurrency ObservableObject {
  /// Sends before any change of state, so that a child view can hold the observer as an `@ObservedObject`.
  public var objectWillChange: ObservableObjectPublisher { core.tracker.objectWillChange }
}

extension MutationObserver: @preconcurrency ObservableObject {
  /// Sends before any change of state, so that a child view can hold the observer as an `@ObservedObject`.
  public var objectWillChange: ObservableObjectPublisher { tracker.objectWillChange }
}

extension LiveConnection: @preconcurrency ObservableObject {
  /// Sends before any change of state, so that a child view can hold the connection as an `@ObservedObject`.
  public var objectWillChange: ObservableObjectPublisher { tracker.objectWillChange }
}

/// An observer is its own identity, so `ForEach` can list those of ``Queries``.
extension QueryObserver: Identifiable {}

extension PropertyTracker {
  fileprivate var objectWillChange: ObservableObjectPublisher {
    if let existing = publisher as? ObservableObjectPublisher { return existing }
    let made = ObservableObjectPublisher()
    publisher = made
    willChange = { made.send() }
    return made
  }
}
