/// An entry's one fetch, from its first try to its last.
final class Fetch: Job, @unchecked Sendable {  // Guarded by the engine's lock.
  let entry: Entry
  let intent: FetchIntent
  let cause: FetchCause
  /// Whose retries and network mode it uses.
  @exclusivity(unchecked) var source: FetchSource
  /// Whose closures it calls: the entry's newest as each try falls due.
  @exclusivity(unchecked) private(set) var callee: FetchSource
  @exclusivity(unchecked) var audience: Audience
  /// False once nobody is left to want it.
  var mayRetry: Bool = true
  /// The entry was invalidated since it started, so its answer does not count as fresh.
  var isOutdated: Bool = false
  /// A mutation of the entry succeeded since it started, so its answer may or may not hold that change.
  var isSuperseded: Bool = false
  /// A mutation's reply was written to the entry since it started.
  var isOverwritten: Bool = false
  /// The failure that starting it cleared, which cancelling it brings back.
  var clearedFailure: Failure?
  /// An answer that waits for a mutation of the entry to settle.
  var heldAnswer: Answer?
  /// The pages that it has reloaded so far, for a retry to go on from.
  var progress: Locked<Revision?>?
  var offer: QueryContext.Revalidation?
  var reply: QueryContext.Revalidation?

  init(of entry: Entry, intent: FetchIntent, cause: FetchCause, source: FetchSource, audience: Audience, at tick: Tick)
  {
    self.entry = entry
    self.intent = intent
    self.cause = cause
    self.source = source
    self.callee = source
    self.audience = audience
    super.init(createdAt: tick)
  }

  /// Whether it reloads the data, but from before a change that a newcomer already knows of.
  var isBehind: Bool { (isOutdated || isSuperseded) && intent.direction == nil }

  var status: FetchStatus { phase == .paused ? .paused : phase == .debouncing ? .idle : .fetching }

  override var networkMode: NetworkMode { source.settings.networkMode }

  override var isOrphaned: Bool { entry.details.removedAt > createdAt }

  override func didChangePhase(in state: inout EngineState) { state.didChangePhase(of: self) }

  override func willCall(in state: inout EngineState) -> Bool {
    if let newest: FetchSource = entry.details.source, newest !== callee {
      state.effects.retire(callee)
      callee = newest
    }
    guard !mayRetry, let error: any Error = failureReason else { return true }
    state.fail(self, with: error)
    return false
  }

  override func run(on engine: Engine) async { await engine.run(self) }
}

/// Those who await a fetch. A restart hands them on to its replacement.
final class Audience: @unchecked Sendable {  // Guarded by the engine's lock.
  /// Resolves when the fetch ends. Its value is nil if there was no page to ask for and no data.
  @exclusivity(unchecked) var ending: Promise<AnyValue?>?
  /// Resolves when the fetch ends, or fails when it pauses.
  var endingOrPause: Promise<AnyValue?>?
  /// The callers of `fetchQuery`, for whom a fetch goes on without observers.
  @exclusivity(unchecked) var callerCount: Int = 0
  /// A fetcher or a mutation has awaited it, so the queue of mutations may be waiting for it.
  var includesJob: Bool = false
}
