import Foundation
import QueryTesting

struct Outage: LocalizedError, CustomStringConvertible {
  let description: String
  var errorDescription: String? { "\(description) is down" }
}

/// Answers each request after a second, with its name and how often that has been asked for: "a1", "a2".
final class Server: Hashable, Sendable {
  private struct State {
    var requests: [String] = []
    var failing: Set<String> = []
  }

  private let clock: TestClock
  private let state = Locked(State())

  init(clock: TestClock) { self.clock = clock }

  var requests: [String] { state.withLock { $0.requests } }

  var failing: Set<String> {
    get { state.withLock { $0.failing } }
    set { state.withLock { $0.failing = newValue } }
  }

  @discardableResult func get(_ name: String) async throws -> String {
    let count = state.withLock { state in
      state.requests.append(name)
      return state.requests.count { $0 == name }
    }
    try await clock.sleep(for: .seconds(1))
    if failing.contains(name) { throw Outage(description: name) }
    return "\(name)\(count)"
  }

  static func == (lhs: Server, rhs: Server) -> Bool { lhs === rhs }
  func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}

struct Item: QueryKey {
  let name: String
  let server: Server

  func run() async throws -> String { try await server.get(name) }
}
