import QueryTesting

/// Answers calls from a scenario's lists, on the virtual clock, and keeps the log of events.
actor ScriptedServer {
  struct Failure: Error, CustomStringConvertible {
    let description: String
  }

  private let clock: TestClock
  private var callCounts: [String: Int] = [:]
  private var log: [String] = []

  init(clock: TestClock) { self.clock = clock }

  func answer(_ name: String, from replies: [Scenario.Reply]?, page: Int? = nil) async throws -> String {
    guard let replies, !replies.isEmpty else { throw ScenarioError(description: "no replies for \(name)") }
    let number = callCounts[name, default: 0] + 1
    callCounts[name] = number
    let label = "\(name)#\(number)" + (page.map { "@\($0)" } ?? "")
    let reply = replies[(number - 1) % replies.count]
    note("call \(label)")
    do {
      try await clock.sleep(for: .milliseconds(reply.ms))
    } catch {
      note("cancel \(label)")
      throw error
    }
    guard reply.ok else { throw Failure(description: label) }
    return label
  }

  func note(_ event: String) { log.append("at \(Int((clock.now.offset / .milliseconds(1)).rounded())) \(event)") }

  func takeLog() -> [String] {
    defer { log = [] }
    return log
  }
}
