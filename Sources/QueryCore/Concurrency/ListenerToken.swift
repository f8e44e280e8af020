/// Stops a listener. Dropping the token does not: a listener lasts as long as what it listens to.
public struct ListenerToken: Sendable {
  private let listener: any StoppableListener

  init(of listener: any StoppableListener) { self.listener = listener }

  package init(_ stop: @escaping @Sendable () -> Void) { listener = Stopper(action: stop) }

  /// Removes the listener. Calling it again does nothing.
  public func cancel() { listener.stop() }
}

/// A listener that is an object already, so that its token allocates nothing.
protocol StoppableListener: AnyObject, Sendable {
  func stop()
}

private final class Stopper: StoppableListener {
  private let action: @Sendable () -> Void

  init(action: @escaping @Sendable () -> Void) { self.action = action }

  func stop() { action() }
}
