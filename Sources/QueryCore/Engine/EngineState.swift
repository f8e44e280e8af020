import Foundation

/// All of a client's mutable state, behind the engine's one lock.
///
/// Its methods are the transitions. They call no app code, and release none of the app's values: whatever must
/// happen outside the lock goes into `effects`.
struct EngineState {
  /// The client, held weakly so that releasing it ends the engine's work.
  struct Owner {
    weak var client: QueryClient?
  }

  let time: any TimeSource
  /// Forgotten each time the lock is taken.
  var knownNow: Instant?
  var effects: Effects = Effects()
  var mailbox: Mailbox = Mailbox()

  var store: EntryStore = EntryStore()
  var fetching: Roster = Roster(.fetching)
  var observed: Roster = Roster(.observed)
  var mutations: MutationQueue = MutationQueue()

  var timers: TimerQueue = TimerQueue()
  var alarm: (any Alarm)?
  var alarmDeadline: Instant = .never

  var isOnline: Bool = true
  var isForeground: Bool = true
  var isShutDown: Bool = false

  var defaults: Settings
  /// What the last comparable options came to.
  var recentSettings: Settings?
  var owner: Owner?
  var attachments: [ObjectIdentifier: any Sendable] = [:]
  var archive: (any Archive)?
  var reporting: Reporting = Reporting()

  /// Counts the changes that outdate an ``Admission`` prepared before them.
  var admissionEpoch: Int = 0
  /// When the client was last cleared.
  var clearedAt: Tick = 0
  private var calendar: (instant: Instant, date: Date) = (.never, .distantPast)
  private var lastTick: Tick = 0

  init(time: any TimeSource, defaultOptions: QueryOptions) {
    self.time = time
    defaults = Settings(defaultOptions)
  }

  /// The time of the current transition. The clock is read at most once in each, and not at all in most.
  var now: Instant {
    mutating get {
      if let knownNow { return knownNow }
      let now: Instant = time.now
      knownNow = now
      return now
    }
  }

  /// A value with its age: none, or that of `date`.
  mutating func dated(_ value: AnyValue, from date: Date? = nil) -> DatedValue {
    // A burst of writes reads the calendar once a millisecond, and counts on from there.
    let elapsed: Int64 = now.interval(since: calendar.instant).nanoseconds
    guard date == nil, (1..<1_000_000).contains(elapsed) else {
      calendar = (now, time.date)
      return DatedValue(value, from: date, now: now, today: calendar.date)
    }
    return DatedValue(value, from: nil, now: now, today: calendar.date + Double(elapsed) / 1e9)
  }

  mutating func setDefaults(_ options: QueryOptions) {
    effects.retire(defaults)
    effects.retire(recentSettings.take())
    defaults = Settings(options)
  }

  mutating func tick() -> Tick {
    lastTick += 1
    return lastTick
  }

  mutating func fireDueTimers() {
    while let item: Timed = timers.popDue(at: now) {
      effects.retire(item)
      item.fire(in: &self)
    }
    // The alarm has rung, or has stood still while the device slept.
    alarmDeadline = .never
  }
}
