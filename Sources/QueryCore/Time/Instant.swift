/// A length of time in nanoseconds, from zero to forever. Whatever lies outside that range saturates.
package struct Interval: Comparable, Sendable {
  package static var zero: Interval { Interval(nanoseconds: 0) }
  package static var forever: Interval { Interval(nanoseconds: .max) }

  private static let longest: Duration = .seconds(Int64.max / 1_000_000_000)

  package let nanoseconds: Int64

  init(nanoseconds: Int64) { self.nanoseconds = max(0, nanoseconds) }

  package init(_ duration: Duration) {
    if duration <= .zero {
      self = .zero
    } else if duration >= Interval.longest {
      self = .forever
    } else {
      let (seconds, attoseconds) = duration.components
      self.init(nanoseconds: seconds * 1_000_000_000 + attoseconds / 1_000_000_000)
    }
  }

  /// Rounds to a microsecond, below which a difference of two dates is noise. NaN counts as zero.
  init(seconds: Double) {
    let nanoseconds: Double = (seconds * 1e6).rounded() * 1e3
    self.init(nanoseconds: nanoseconds >= 9e18 ? .max : nanoseconds > 0 ? Int64(nanoseconds) : 0)
  }

  package static func < (lhs: Interval, rhs: Interval) -> Bool { lhs.nanoseconds < rhs.nanoseconds }
}

/// A point on a client's monotonic clock, which starts at zero.
package struct Instant: Comparable, Sendable {
  package static var start: Instant { Instant(nanoseconds: 0) }
  package static var never: Instant { Instant(nanoseconds: .max) }

  package let nanoseconds: Int64

  package static func + (instant: Instant, interval: Interval) -> Instant {
    let (sum, overflowed) = instant.nanoseconds.addingReportingOverflow(interval.nanoseconds)
    return overflowed || interval == .forever ? .never : Instant(nanoseconds: sum)
  }

  static func - (instant: Instant, interval: Interval) -> Instant {
    Instant(nanoseconds: instant.nanoseconds - interval.nanoseconds)
  }

  func interval(since earlier: Instant) -> Interval {
    let (difference, overflowed) = nanoseconds.subtractingReportingOverflow(earlier.nanoseconds)
    return overflowed ? .forever : Interval(nanoseconds: difference)
  }

  package static func < (lhs: Instant, rhs: Instant) -> Bool { lhs.nanoseconds < rhs.nanoseconds }
}
