import Foundation

/// A moment on the calendar. It stands for `Date` on hot paths, where that type's hidden layout slows whatever holds it.
struct WallTime: Comparable, Sendable {
  static var distantPast: WallTime { WallTime(seconds: -.infinity) }

  private let seconds: TimeInterval

  private init(seconds: TimeInterval) { self.seconds = seconds }

  init(_ date: Date) { seconds = date.timeIntervalSinceReferenceDate }

  var date: Date { Date(timeIntervalSinceReferenceDate: seconds) }

  func seconds(since earlier: WallTime) -> TimeInterval { seconds - earlier.seconds }

  static func < (lhs: WallTime, rhs: WallTime) -> Bool { lhs.seconds < rhs.seconds }
}
