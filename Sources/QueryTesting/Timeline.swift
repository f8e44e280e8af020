import Foundation
import QueryCore

/// Virtual time, and the alarms that wait on it.
final class Timeline: TimeSource {
  private struct Pending {
    let deadline: Instant
    let order: Int
    let ring: @Sendable () -> Void
  }

  private struct State {
    var now: Instant = .start
    /// The date at the start of time.
    var epoch: Date
    var pending: [ObjectIdentifier: Pending] = [:]
    var lastOrder: Int = 0
    var ringCount: Int = 0

    var elapsed: TimeInterval { Double(now.nanoseconds) / 1e9 }
  }

  private final class VirtualAlarm: Alarm {
    let timeline: Timeline
    let ring: @Sendable () -> Void

    init(timeline: Timeline, ring: @escaping @Sendable () -> Void) {
      self.timeline = timeline
      self.ring = ring
    }

    deinit { set(to: .never) }

    func set(to deadline: Instant) {
      let id = ObjectIdentifier(self)
      timeline.state.withLock { [ring] state in
        state.lastOrder += 1
        state.pending[id] = deadline == .never ? nil : Pending(deadline: deadline, order: state.lastOrder, ring: ring)
      }
    }
  }

  private let state: Locked<State>

  init(date: Date) { state = Locked(State(epoch: date)) }

  var now: Instant { state.withLock { $0.now } }

  var date: Date {
    get { state.withLock { $0.epoch.addingTimeInterval($0.elapsed) } }
    set { state.withLock { $0.epoch = newValue.addingTimeInterval(-$0.elapsed) } }
  }

  var pendingCount: Int { state.withLock { $0.pending.count } }
  var ringCount: Int { state.withLock { $0.ringCount } }

  func makeAlarm(_ ring: @escaping @Sendable () -> Void) -> any Alarm { VirtualAlarm(timeline: self, ring: ring) }

  /// Moves to the earliest alarm that is due by `limit` and rings it, or else moves to `limit` and returns false.
  func step(until limit: Instant) -> Bool {
    let due: Pending? = state.withLock { state in
      let earliest: (key: ObjectIdentifier, value: Pending)? = state.pending.min {
        ($0.value.deadline, $0.value.order) < ($1.value.deadline, $1.value.order)
      }
      guard let earliest, earliest.value.deadline <= limit else {
        state.now = max(state.now, limit)
        return nil
      }
      state.now = max(state.now, earliest.value.deadline)
      state.ringCount += 1
      return state.pending.removeValue(forKey: earliest.key)
    }
    due?.ring()
    return due != nil
  }
}
