import Foundation
import Replay
import Testing

/// The fixtures are random user actions, with what TanStack Query (query-core 5.102.0) showed after each.
@Suite struct ConformanceTests {
  private struct Recording: Decodable {
    struct Step: Decodable { let see: [String] }
    let steps: [Step]
  }

  @Test(arguments: ["basics", "lifecycle", "client", "infinite", "mutations"])
  func agreesWithTanStack(family: String) async throws {
    let folder = URL(fileURLWithPath: #filePath).deletingLastPathComponent()
    let lines = try Data(contentsOf: folder.appendingPathComponent("Fixtures/\(family).jsonl")).split(separator: 10)
    #expect(lines.count == 10)
    for line in lines {
      let scenario = try JSONDecoder().decode(Scenario.self, from: line)
      let wanted = try JSONDecoder().decode(Recording.self, from: line).steps.map { $0.see.sorted() }
      let seen = try await Replay.run(scenario)
      try #require(seen.count == wanted.count)
      for step in wanted.indices { try #require(seen[step] == wanted[step], "\(scenario.name), step \(step + 1)") }
    }
  }
}
