import QueryTesting

/// The connection over which one launch of the app gets pushes. It connects and drops when a step says so.
@MainActor final class Socket {
  struct Source: LiveSource {
    let socket: Socket

    var covers: [QueryFilter] { [.all] }

    func run(_ channel: LiveChannel) async throws {
      await socket.hold(channel)
      throw Dropped()
    }

    static func == (lhs: Self, rhs: Self) -> Bool { lhs.socket === rhs.socket }
    func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(socket)) }
  }

  private struct Dropped: Error {}

  private struct Attempt {
    let channel: LiveChannel
    let gate: Gate
    var isConnected: Bool = false
  }

  private let clock: TestClock
  private var attempts: [Attempt] = []

  init(clock: TestClock) { self.clock = clock }

  private var current: Int? { attempts.lastIndex { !$0.gate.isPassed } }

  var isConnecting: Bool { current.map { !attempts[$0].isConnected } ?? false }
  /// Nil unless it is connected.
  var channel: LiveChannel? { current.flatMap { attempts[$0].isConnected ? attempts[$0].channel : nil } }
  /// The channel of the last connection that has ended.
  var deadChannel: LiveChannel? { attempts.last { $0.isConnected && $0.gate.isPassed }?.channel }

  func connect() {
    guard let current else { return }
    attempts[current].isConnected = true
    attempts[current].channel.didConnect()
  }

  func drop() { current.map { attempts[$0].gate.open() } }

  private func hold(_ channel: LiveChannel) async {
    let gate = Gate()
    attempts.append(Attempt(channel: channel, gate: gate))
    await gate.wait(on: clock)
  }
}
