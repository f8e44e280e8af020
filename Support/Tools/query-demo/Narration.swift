import Foundation

/// Something that the demo says is so, and is not.
struct FailedCheck: Error, CustomStringConvertible {
  let description: String
}

/// Unbuffered, so that a pipe shows the story as it happens.
func say(_ text: String) { try? FileHandle.standardOutput.write(contentsOf: Data((text + "\n").utf8)) }

func leave(_ message: String, status: Int32) -> Never {
  try? FileHandle.standardError.write(contentsOf: Data("query-demo: \(message)\n".utf8))
  exit(status)
}

func chapter(_ title: String) { say("\n\(title)\n\(String(repeating: "─", count: title.count))") }

func check(_ claim: String, _ holds: Bool) throws {
  guard holds else { throw FailedCheck(description: "This check failed: \(claim).") }
  say("✓ \(claim)")
}

/// Prints a screen beside the requests that led to it.
func printScreen(_ lines: [String], beside requests: [String], heading: String) {
  let width = 44
  let left = lines.map { $0.count > width ? $0.prefix(width - 1) + "…" : $0 }
  let right = requests.isEmpty ? [] : [heading] + requests
  say("┌" + String(repeating: "─", count: width + 2) + "┐")
  for row in 0..<max(left.count, right.count) {
    let text = row < left.count ? left[row] : ""
    let padding = String(repeating: " ", count: width - text.count)
    say("│ \(text)\(padding) │" + (row < right.count ? "  \(right[row])" : ""))
  }
  say("└" + String(repeating: "─", count: width + 2) + "┘")
}

/// The demo runs on real time and real sockets, so it looks again and again, as a person would.
@MainActor func wait(for subject: String, until holds: () async throws -> Bool) async throws {
  let deadline: ContinuousClock.Instant = .now + .seconds(12)
  while try await !holds() {
    guard ContinuousClock.now < deadline else { throw FailedCheck(description: "Gave up waiting for \(subject).") }
    try await Task.sleep(for: .milliseconds(10))
  }
}
