import Foundation
import QueryHTTP

// Gitea ignores `Idempotency-Key`. So a new issue or comment carries that key in its text, as a comment that Markdown
// hides, and after a lost reply `alreadyApplied` looks for it.
extension String {
  private static let markStart: String = "<!-- sent as "

  /// The mark of the mutation that is running.
  private static var mark: String { "\(markStart)\(QueryContext.current?.idempotencyKey?.uuidString ?? "") -->" }

  var marked: String { "\(self)\n\n\(Self.mark)" }
  var isMarked: Bool { contains(Self.mark) }
  var unmarked: String { components(separatedBy: Self.markStart)[0].trimmingCharacters(in: .whitespacesAndNewlines) }
}
