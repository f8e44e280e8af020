/// The server's end of a live source, for a test to play by hand.
///
/// ```swift
/// let server = test.stubs.play(RoomEvents(room: 1))
/// let connection = test.client.follow(RoomEvents(room: 1))
/// await test.settle()
/// server.connect()
/// server.write { $0.insertRow(message, into: .key(Messages(room: 1)), at: .end) }
/// server.disconnect(throwing: URLError(.networkConnectionLost))
/// ```
///
/// Each call goes to the run that is open. Without one it is lost, as a real server's push would be.
public final class LiveStub: Sendable {
  private struct Run {
    let channel: LiveChannel
    let ending: Promise<Void> = Promise()
  }

  private struct State {
    var run: Run?
    var runCount: Int = 0
  }

  private let state: Locked<State> = Locked(State())

  /// Whether the client is running the source, connected or not. Settle first.
  public var isRunning: Bool { run != nil }

  /// How many times the client has started to run the source.
  public var runCount: Int { state.withLock { $0.runCount } }

  private var run: Run? { state.withLock { $0.run } }

  /// Accepts the connection. With `resumed`, what the source covers is not refreshed.
  public func connect(resumed: Bool = false) { run?.channel.didConnect(resumed: resumed) }

  /// Pushes a change.
  public func write(_ changes: (inout CacheWrites) throws -> Void) rethrows { try run?.channel.write(changes) }

  /// Ends the run, as if the source had thrown `error`, or without one returned.
  public func disconnect(throwing error: (any Error)? = nil) {
    state.exchange(\.run, with: nil)?.ending.resolve(error.map(Result.failure) ?? .success(()))
  }

  func run(_ channel: LiveChannel) async throws {
    let run = Run(channel: channel)
    try state.withLock { state in
      // A cancelled run that starts late must not take the place of its successor.
      try Task.checkCancellation()
      state.run = run
      state.runCount += 1
    }
    defer { state.withLock { if $0.run?.ending === run.ending { $0.run = nil } } }
    try await run.ending.value()
  }
}
