/// Stops a listener. Dropping the token does not: a listener lasts as long as what it listens to.
public struct ListenerToken: Sendable {
  private let stop: @Sendable () -> Void

  package init(_ stop: @escaping @Sendable () -> Void) { self.stop = stop }

  /// Removes the listener. Calling it again does nothing.
  public func cancel() { stop() }
}
