import Foundation

/// The system clock behind `ContinuousClock`, read directly because its 128-bit arithmetic costs more than the reading.
enum SystemClock {
  /// Counts device sleep, and ignores changes of the date.
  static var nanoseconds: Int64 {
    var time = timespec()
    #if os(Linux) || os(Android)
      clock_gettime(CLOCK_BOOTTIME, &time)
    #else
      clock_gettime(CLOCK_MONOTONIC_RAW, &time)
    #endif
    return Int64(time.tv_sec) * 1_000_000_000 + Int64(time.tv_nsec)
  }
}
