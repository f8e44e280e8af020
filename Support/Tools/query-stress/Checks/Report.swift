import Foundation
import QueryCore

/// The run's counts and failures.
enum Report {
  enum Count: String, CaseIterable {
    case operations, clients, fetches
    case overlaps = "overlapping fetches"
    case batches, mutations, creates, pushes, waiters, clears
    case sightings = "observed values"
    case soakHours = "hours of soak"
    case soakGrowth = "bytes of growth"
    case failures
  }

  private static let counts: Locked<[Count: Int]> = Locked([:])

  static var isClean: Bool { count(of: .failures) == 0 }

  static var summary: String { Count.allCases.map { "\(count(of: $0)) \($0.rawValue)" }.joined(separator: ", ") }

  static func count(of kind: Count) -> Int { counts.withLock { $0[kind, default: 0] } }

  static func add(_ kind: Count, _ amount: Int = 1) { counts.withLock { $0[kind, default: 0] += amount } }

  /// Unbuffered, as the sanitizer may end the process at any moment.
  static func say(_ message: String) { FileHandle.standardOutput.write(Data("\(message)\n".utf8)) }

  static func fail(_ message: String) {
    add(.failures)
    if count(of: .failures) <= 10 { complain("FAILED: \(message)") }
  }

  /// Ends the process without its exit handlers, which could wait for a thread that is stuck.
  static func abort(_ message: String, status: Int32) -> Never {
    complain(message)
    _exit(status)
  }

  private static func complain(_ message: String) { FileHandle.standardError.write(Data("\(message)\n".utf8)) }
}
