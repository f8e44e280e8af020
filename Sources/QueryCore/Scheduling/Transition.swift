import Foundation

/// The change that is being made under the engine's lock: its time, its stamps, and what it leaves for afterwards.
///
/// Components decide under the lock and act outside it. Whatever could run app code is handed to this object rather than
/// done: starting or cancelling a task, resuming a caller, calling back, and even releasing a value, whose `deinit` is
/// the app's. A client has one, which each transition uses in turn.
final class Transition {
  private final class Retired {
    let value: Any

    init(_ value: Any) { self.value = value }
  }

  private let time: any TimeSource
  private var knownNow: Instant?
  private var lastStamp: Stamp = 0
  private var effects: Effects = Effects()

  init(time: any TimeSource) {
    self.time = time
    advanceStampsToDate()
  }

  /// The time of the whole transition. The clock is read at most once in each, and not at all in most.
  var now: Instant {
    if let knownNow { return knownNow }
    let now = time.now
    knownNow = now
    return now
  }

  var date: Date { time.date }

  /// A stamp later than all before it.
  func stamp() -> Stamp {
    LockRule.assertLocked()
    lastStamp += 1
    return lastStamp
  }

  /// Stamps are saved with entities, so they have to keep up with those of other launches and processes.
  func advanceStampsToDate() { advanceStamps(past: Stamp(min(max(date.timeIntervalSinceReferenceDate, 0), 4e9) * 1e9)) }

  /// Makes later stamps follow one that was saved, in case the device's date has been set back since.
  func advanceStamps(past saved: Stamp) { lastStamp = max(lastStamp, min(saved, .max / 2)) }

  func afterUnlock(_ step: Effects.Step) {
    LockRule.assertLocked()
    effects.append(step)
  }

  /// Calls app code, or anything else that must not run under the lock.
  func afterUnlock(_ action: @escaping () -> Void) { afterUnlock(.run(action)) }

  func resolve(_ promise: Promise<AnyValue?>?, with outcome: Result<AnyValue?, any Error>) {
    if let promise { afterUnlock(.resolve(promise, outcome)) }
  }

  /// Cancels a call's task, whose cancellation handlers are app code.
  func cancel(_ call: Call) { effects.cancel(call) }

  /// Keeps an object alive until the lock is released, as its last release may run an app's `deinit`.
  func retire(_ object: AnyObject?) {
    LockRule.assertLocked()
    if let object { effects.retire(object) }
  }

  func retire(value: Any) { retire(Retired(value)) }

  /// Ends the transition, and moves what it left to be done into `taken`, which must be empty.
  func end(movingEffectsTo taken: inout Effects) {
    knownNow = nil
    swap(&effects, &taken)
  }
}
