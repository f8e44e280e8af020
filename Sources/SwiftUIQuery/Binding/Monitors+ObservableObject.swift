import Combine

extension NetworkMonitor: ObservableObject {
  /// Sends on the main actor when `isConnected` changes, so that a view can observe the monitor on iOS 16.
  public var objectWillChange: ObservableObjectPublisher { signal.objectWillChange }
}

extension AppLifecycleMonitor: ObservableObject {
  /// Sends on the main actor when `isAppActive` changes, so that a view can observe the monitor on iOS 16.
  public var objectWillChange: ObservableObjectPublisher { signal.objectWillChange }
}

extension Signal {
  private final class Announcer: ChangeAnnouncer, @unchecked Sendable {  // A publisher has its own lock.
    let publisher: ObservableObjectPublisher = ObservableObjectPublisher()

    @MainActor func announce() { publisher.send() }
  }

  fileprivate var objectWillChange: ObservableObjectPublisher { announcer(orMake: Announcer.init).publisher }
}
