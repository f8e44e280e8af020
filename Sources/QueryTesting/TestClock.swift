import Foundation
import QueryCore

/// A clock that stands still until its ``TestQueryClient`` advances it.
///
/// Fetchers under test sleep on it, in place of the time that a server takes.
public final class TestClock: Clock, Sendable {
  /// A point on the clock.
  public struct Instant: InstantProtocol {
    /// The time since the clock started.
    public let offset: Duration

    /// The point `duration` later.
    public func advanced(by duration: Duration) -> Instant { Instant(offset: offset + duration) }

    /// The time from this point to `other`.
    public func duration(to other: Instant) -> Duration { other.offset - offset }

    /// Whether `lhs` is earlier.
    public static func < (lhs: Instant, rhs: Instant) -> Bool { lhs.offset < rhs.offset }
  }

  let timeline: Timeline

  init(date: Date) { timeline = Timeline(date: date) }

  /// The current point.
  public var now: Instant { Instant(offset: .nanoseconds(timeline.now.nanoseconds)) }

  /// One nanosecond.
  public var minimumResolution: Duration { .nanoseconds(1) }

  /// The calendar's date. It moves with the clock, and setting it is like changing the device's date.
  public var date: Date {
    get { timeline.date }
    set { timeline.date = newValue }
  }

  /// Suspends until the clock is advanced to `deadline`, or the task is cancelled.
  public func sleep(until deadline: Instant, tolerance: Duration? = nil) async throws {
    try Task.checkCancellation()
    guard deadline > now else { return }
    try await timeline.sleep(until: .start + Interval(deadline.offset))
  }
}

extension TimeSource {
  /// Suspends in a way that `settle()` recognises as waiting for time.
  func sleep(until deadline: Instant) async throws {
    let wakeUp: Promise<Void> = Promise()
    let alarm = makeAlarm { wakeUp.resolve(.success(())) }
    defer { withExtendedLifetime(alarm) {} }
    alarm.set(to: deadline)
    try await wakeUp.value()
  }
}
