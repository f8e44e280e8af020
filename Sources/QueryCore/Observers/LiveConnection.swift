import Observation

extension QueryClient {
  /// Keeps a source connected for as long as the result is held. In a view, use `@LiveUpdates`.
  @MainActor public func follow(_ source: some LiveSource) -> LiveConnection {
    let connection = LiveConnection(client: self)
    connection.render(client: self, source: source)
    return connection
  }
}

/// Follows a ``LiveSource``, and shows the state of its connection on the main actor.
///
/// The connection closes five seconds after its last follower has been released or hidden.
@MainActor public final class LiveConnection {
  /// What a connection is doing.
  public struct Status: Hashable, Sendable, CustomStringConvertible {
    /// It is being opened, or waits to be opened again after a break.
    public static let connecting: Status = Status(.connecting)
    /// Pushes are arriving.
    public static let connected: Status = Status(.connected)
    /// The device is offline, the app is in the background, the client has been cleared, or nothing is being followed.
    public static let paused: Status = Status(.paused)
    /// Its error says that trying again cannot help. ``LiveConnection/reconnect()`` tries all the same.
    public static let failed: Status = Status(.failed)

    /// The status in a word.
    public let description: String

    init(_ status: LiveState.Status) { description = status.rawValue }
  }

  private struct Membership {
    let engine: Engine
    let connection: SharedConnection
    let id: Stamp

    // A view's state is often released during an update.
    func end() { engine.transition(.deferred) { $0.live.unfollow(connection, as: id) } }
  }

  package let tracker: PropertyTracker = PropertyTracker()

  private var client: QueryClient
  private var source: (any LiveSource)?
  private var isVisible: Bool = true
  /// Its first state is news to nobody.
  private var hasRendered: Bool = false
  private var membership: Membership?
  private var state: LiveState = .idle

  package init(client: QueryClient) { self.client = client }

  deinit { membership?.end() }

  /// What the connection is doing.
  public var status: Status {
    tracker.access(.status)
    return Status(state.status)
  }

  /// Why the connection last broke, or a push could not be written, until it next connects.
  public var error: (any Error)? {
    tracker.access(.error)
    return state.error?.value
  }

  /// Connects anew at once, whatever the status. Offline or in the background, it does so on returning.
  public func reconnect() {
    guard let connection = membership?.connection else { return }
    client.engine.transition { components in
      connection.job.quietUntil = .start
      components.live.restart(connection.job)
    }
  }

  /// Calls `listener` after each change of state, for as long as this lives or until the token is cancelled.
  @discardableResult
  public func onChange(_ listener: @escaping @MainActor (LiveConnection) -> Void) -> ListenerToken {
    tracker.listen { [weak self] in self.map(listener) }
  }

  // MARK: For views

  /// Takes what a view hands over as it is evaluated. The state is right on return, and is announced after the update.
  package func render(client: QueryClient, source: (any LiveSource)?) {
    defer { hasRendered = true }
    guard client !== self.client || source.map({ AnyHashable($0) }) != self.source.map({ AnyHashable($0) }) else {
      return
    }
    (self.client, self.source) = (client, source)
    move()
  }

  /// A hidden view follows nothing. It keeps its last state, so that it does not flicker as it slides away.
  package func setVisible(_ isVisible: Bool) {
    guard isVisible != self.isVisible else { return }
    self.isVisible = isVisible
    if isVisible { move() } else { membership.take()?.end() }
  }

  private func move() {
    membership.take()?.end()
    let (engine, old) = (client.engine, state)
    state = .idle
    if isVisible, let source {
      let localIDs = LocalID.all(in: source)
      (membership, state) = engine.transition(.deferred) { components in
        let id = components.transition.stamp()
        let connection = components.live.follow(source, holding: localIDs, as: id) { [weak self] in self?.refresh() }
        return (Membership(engine: engine, connection: connection, id: id), components.live.takeState(of: connection))
      }
    }
    let changes = state.changes(since: old)
    if hasRendered && !changes.isEmpty { client.afterUpdate { [weak tracker] in tracker?.change(changes) } }
  }

  private func refresh() {
    guard let membership else { return }
    let new = membership.engine.transition { $0.live.takeState(of: membership.connection) }
    tracker.change(new.changes(since: state)) {
      // Telling SwiftUI can run a view's update at once, and that may have given this another source.
      if self.membership?.id == membership.id { state = new }
    }
  }
}

@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
extension LiveConnection: Observable {}

/// A connection as the inspector lists it.
package struct LiveSummary {
  package let source: any LiveSource
  package let status: LiveConnection.Status
  package let error: (any Error)?
  package let followerCount: Int
}

extension QueryClient {
  /// Oldest first.
  package var liveConnections: [LiveSummary] {
    engine.read { components in
      components.live.all.map { connection in
        LiveSummary(
          source: connection.source, status: LiveConnection.Status(connection.state.status),
          error: connection.state.error?.value, followerCount: connection.followers.count)
      }
    }
  }
}
