/// A wish to fetch an entry.
struct FetchOrder {
  /// What becomes of a fetch that is already running.
  enum Rule {
    /// Join it, unless it began before a change that the newcomer already knows of.
    case join
    /// Restart it, unless it is a first load and nothing has happened to the entry since it began.
    case restartIfData
    case restart
  }

  let source: FetchSource
  let cause: FetchCause
  var rule: Rule = .join
  var intent: FetchIntent = .refresh
  var debounce: Interval = .zero
}

/// An entry's one fetch, from its first try to its last.
final class Fetch: Job, @unchecked Sendable {  // Guarded by the engine's lock.
  let entry: Entry
  let intent: FetchIntent
  let cause: FetchCause
  let waiters: Waiters
  /// Whose retries and network mode it uses.
  var source: FetchSource
  /// Whether each try calls the entry's newest closures, rather than those of `source`.
  var followsEntrySource: Bool = true
  /// When it started, or stopped waiting for a local id. This is the stamp of its answer.
  var startedAt: Stamp = 0
  /// False once nobody is left to want it.
  var mayRetry: Bool = true
  /// It took the place of a request that was on its way.
  var isRestart: Bool = false
  /// It only adds a page, and a refresh that was due has been left to it.
  var owesRefresh: Bool = false
  /// The failure that starting it cleared, which cancelling it brings back.
  var clearedFailure: Failure?
  /// An answer that waits for a mutation of the entry to settle.
  var heldAnswer: Landing?
  /// The pages that it has reloaded so far, for a retry to go on from.
  var progress: Locked<Revision?>?
  /// Requests for a page that wait for this fetch: at most one in each direction.
  var queuedPages: [Fetch] = []

  init(of entry: Entry, _ order: FetchOrder, waiters: Waiters, createdAt: Stamp) {
    self.entry = entry
    self.intent = order.intent
    self.cause = order.cause
    self.source = order.source
    self.waiters = waiters
    super.init(createdAt: createdAt)
  }

  /// It has sent a request, and is not waiting for the network.
  var isUnderWay: Bool { [.calling, .waitingToRetry, .concluding].contains(phase) }

  /// What has happened to its entry since it started.
  var history: ArrivalRules.Situation.History { entry.history(since: startedAt) }

  var activity: FetchActivity {
    FetchActivity(
      intent: intent, cause: cause, status: phase == .paused ? .paused : phase == .debouncing ? .idle : .fetching,
      queuedIntents: queuedPages.map(\.intent), failureCount: failureCount, failureReason: failureReason,
      partial: partial, progress: fractionDone)
  }

  /// Whether a try's answer was asked for before a live source connected. A list's retry has earlier tries' pages too.
  func mayMissPushes(in call: FetchCall) -> Bool {
    (failureCount > 0 && progress != nil ? startedAt : call.stamp) < entry.details.missesPushesUntil
  }

  override var isOrphaned: Bool { entry.details.removedAt > createdAt }
}

/// An answer as it has been prepared for its entry.
struct Landing {
  let answer: Answer
  let call: FetchCall
  /// Nil if there was no page to add.
  var arrival: Arrival?
  var isUnedited: Bool = false
  /// The page no longer follows on from the list, and must be asked for again.
  var isOutdated: Bool = false
  /// Set if one of its rows has changed since the request, in a way that cannot be repeated over the answer.
  var doubt: ArrivalRules.Situation.History?
  /// It enters the cache, but as stale, and a refetch follows. Read it under the lock.
  var needsRefetch: Bool {
    get { isKnownToBeBehind || (call.job as? Fetch)?.mayMissPushes(in: call) == true }
    set { isKnownToBeBehind = newValue }
  }
  var isKnownToBeBehind: Bool = false

  var value: AnyValue? { if case .value(let revision)? = arrival?.content { revision.value } else { nil } }
}

extension Landing {
  /// For an answer that needs no app code to land: a value without pages or indexed rows. Call it under the lock.
  init?(plain answer: Answer, of call: FetchCall, in entry: Entry) {
    guard case .whole(let revision, let same) = answer, !entry.isRowIndexed, call.progress == nil else { return nil }
    // An equal answer leaves the old value in place.
    let kept = same.flatMap { $0 === entry.value && entry.mayKeepEqualValue ? $0 : nil }
    self.init(
      answer: answer, call: call,
      arrival: Arrival(.follow, Revision(value: kept ?? revision.value, parts: revision.parts)))
  }
}

/// Those who await a fetch. A restart hands them on to its replacement.
final class Waiters: @unchecked Sendable {  // Guarded by the engine's lock.
  /// Resolves when the fetch ends. Its value is nil if there was no page to ask for and no data.
  var untilEnd: Promise<AnyValue?>?
  /// Resolves when the fetch ends, or fails when it pauses.
  var untilEndOrPause: Promise<AnyValue?>?
  /// The callers of `fetchQuery`, for whom a fetch goes on without observers.
  var callerCount: Int = 0
  /// A fetcher or a mutation has awaited it, so the queue of mutations may be waiting for it.
  var includesJob: Bool = false

  var isEmpty: Bool { callerCount == 0 && untilEndOrPause == nil }
}

/// One task's wait for a fetch.
final class Wait: Sendable {
  enum Kind {
    /// Until the fetch ends. The fetch goes on for it without observers.
    case untilEnd
    case untilEndOrPause
    /// Likewise, but even if the task is cancelled, as SwiftUI cancels a `refreshable` task on a redraw.
    case untilEndOrPauseIgnoringCancellation
  }

  let promise: Promise<AnyValue?>
  let kind: Kind
  /// Nil for a wait that is over already.
  let target: (entry: Entry, waiters: Waiters)?
  /// The fetcher or mutation that is waiting, if it is one.
  let caller: Call?

  init(for promise: Promise<AnyValue?>, kind: Kind, target: (entry: Entry, waiters: Waiters)?, caller: Call?) {
    self.promise = promise
    self.kind = kind
    self.target = target
    self.caller = caller
  }

  convenience init(endedWith outcome: Result<AnyValue?, any Error>) {
    self.init(for: Promise(), kind: .untilEndOrPause, target: nil, caller: nil)
    promise.resolve(outcome)
  }

  convenience init(failingWith error: QueryError) { self.init(endedWith: .failure(error)) }
}
