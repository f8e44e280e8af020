import Foundation

/// A client's time. Every call is made under the engine's lock, so none may call back.
package protocol TimeSource: Sendable {
  /// Counts device sleep and ignores changes of the date.
  var now: Instant { get }
  var date: Date { get }
  func makeAlarm(_ ring: @escaping @Sendable () -> Void) -> any Alarm
}

/// A timer that rings once for each time it is set, and stops when released.
package protocol Alarm: AnyObject, Sendable {
  /// Replaces the deadline. `.never` switches the alarm off.
  func set(to deadline: Instant)
}

/// Real time.
package struct SystemTime: TimeSource {
  private let origin: Int64 = SystemClock.nanoseconds

  package init() {}

  package var now: Instant { Instant(nanoseconds: SystemClock.nanoseconds - origin) }
  package var date: Date { Date() }

  package func makeAlarm(_ ring: @escaping @Sendable () -> Void) -> any Alarm { SystemAlarm(time: self, ring: ring) }
}

/// A dispatch timer stands still while the device sleeps, so the engine also checks its timers on foregrounding.
private final class SystemAlarm: Alarm, @unchecked Sendable {  // A dispatch source has its own lock.
  private let time: SystemTime
  private let source: any DispatchSourceTimer = DispatchSource.makeTimerSource(queue: .global())

  init(time: SystemTime, ring: @escaping @Sendable () -> Void) {
    self.time = time
    source.setEventHandler(handler: ring)
    source.activate()
  }

  deinit { source.cancel() }

  func set(to deadline: Instant) {
    let delay = Double(deadline.nanoseconds - time.now.nanoseconds) / 1e9
    source.schedule(deadline: deadline == .never ? .distantFuture : .now() + max(0, delay))
  }
}
