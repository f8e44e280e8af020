import Foundation
import QueryCore

/// Turns a deadlock, or work that never settles, into a failure.
enum Watchdog {
  /// A beat takes a fraction of a second.
  private static let patience: TimeInterval = 30
  private static let wasFed: Locked<Bool> = Locked(false)

  static func start() {
    Thread.detachNewThread {
      repeat { Thread.sleep(forTimeInterval: patience) } while wasFed.exchange(\.self, with: false)
      Report.fail("no progress for \(Int(patience)) s: a deadlock, or work that never settles")
      Report.abort(Report.summary, status: 1)
    }
  }

  static func feed() { wasFed.withLock { $0 = true } }
}
