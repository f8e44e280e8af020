/// Runs at most one fetch for each entry, and decides what each new wish to fetch does to it.
///
/// Everyone who asks for an entry shares its fetch. A restart hands the waiters on, so each resumes exactly once, with
/// the last result. Answers go to the ``Cache`` as arrivals, and the fetch ends in a step of its own: an answer that the
/// cache holds back keeps its fetch alive until ``reconsider(_:cause:)`` offers it again.
final class FetchScheduler {
  /// How long views that appear after a failure are kept from fetching, unless one has drawn that failure sooner.
  private static let renderAllowance: Interval = Interval(.seconds(1))

  let transition: Transition
  let jobs: JobScheduler
  let device: DeviceState
  private let mailbox: Mailbox
  private let events: EventHub
  let cache: Cache
  private var fetches: [Entry: Fetch] = [:]

  private(set) var rowLog: RowLog = RowLog()

  init(
    transition: Transition, jobs: JobScheduler, device: DeviceState, mailbox: Mailbox, events: EventHub, cache: Cache
  ) {
    self.transition = transition
    self.jobs = jobs
    self.device = device
    self.mailbox = mailbox
    self.events = events
    self.cache = cache
  }

  func fetch(of entry: Entry) -> Fetch? { entry.hasFetch ? fetches[entry] : nil }

  /// The entries whose fetch is calling or waiting to retry.
  var fetchingEntries: [Entry] { fetches.keys.filter { $0.details.fetch?.status == .fetching } }

  /// What a batch has to wait for, so as to hold every key of a type whose try has started.
  func batchArrivals(of keyType: any QueryIdentity.Type) -> [Promise<Void>] {
    fetches.values.compactMap { $0.entry.keyType == keyType ? ($0.call as? FetchCall)?.batchArrival : nil }
  }

  // MARK: Starting

  /// Starts, joins, restarts or queues a fetch, and returns the one that will serve the order.
  @discardableResult
  func request(_ order: FetchOrder, of entry: Entry) -> Fetch {
    cache.adopt(order.source, for: entry)
    guard let running = fetch(of: entry) else { return start(makeFetch(of: entry, order), after: order.debounce) }
    var order = order
    if order.intent.addsPage && entry.value != nil {
      return running.intent == order.intent ? join(running, order) : queuePage(order, behind: running)
    }
    if order.intent.addsPage { order.intent = .refresh }
    let isBehind = running.history != .unchanged
    let restarts =
      switch order.rule {
      // A caller needs current data now. An automatic fetch leaves it to a refetch that is due anyway.
      case .join: isBehind && !running.intent.addsPage && (order.cause == .request || !entry.details.needsRefetch)
      case .restartIfData: entry.value != nil || isBehind
      case .restart: true
      }
    if !restarts && running.intent.addsPage && entry.mark != .none { running.owesRefresh = true }
    let keepsPages = order.intent == .refresh && order.source.loader.keepsPages && entry.mark != .invalidated
    if restarts && running.intent.addsPage && keepsPages { return restart(running, order, keepingPage: true) }
    return restarts ? restartUnlessStarved(running, order) : join(running, order)
  }

  /// Puts a fetch that runs exactly `order` in the place of the entry's, whose waiters wait on.
  func substitute(_ order: FetchOrder, for entry: Entry) {
    let running = fetch(of: entry)
    let substitute = makeFetch(of: entry, order, waiters: running?.waiters ?? Waiters())
    substitute.followsEntrySource = false
    if let running { replace(running, with: substitute) } else { start(substitute) }
  }

  /// Starts the next try, or pauses the fetch if that needs the network.
  func attempt(_ fetch: Fetch) {
    let entry = fetch.entry
    if !entry.details.localIDs.isEmpty && isStoppedByLocalIDs(fetch) { return }
    if jobs.mustPause(fetch, in: fetch.source.settings.networkMode) { return pause(fetch) }
    if !fetch.mayRetry, let error = fetch.failureReason { return fail(fetch, with: error) }
    if entry.isRowIndexed { transition.advanceStampsToDate() }
    let source = fetch.followsEntrySource ? entry.details.source ?? fetch.source : fetch.source
    if fetch.progress == nil && source.loader.isPaged { fetch.progress = Locked(nil) }
    jobs.start(
      FetchCall(
        of: fetch, session: jobs.session, key: entry.key, source: source, intent: fetch.intent,
        stamp: transition.stamp(),
        current: entry.revision, isInvalidated: entry.mark == .invalidated,
        keepsEqualData: entry.details.keepsEqualData,
        needsRemainingPages: entry.details.remainingPages != nil, progress: fetch.progress,
        isBatched: cache.index.table(for: entry.keyType).isBatched && source.loader.runsKey))
    publish(fetch)
  }

  /// Tries the paused fetches that `isWanted` picks, oldest first.
  func resumePaused(where isWanted: (Fetch) -> Bool) {
    let paused = fetches.values.filter { $0.phase == .paused && isWanted($0) }
    for fetch in paused.sorted(by: { $0.createdAt < $1.createdAt }) { attempt(fetch) }
  }

  /// Notes that somebody wants an entry's fetch again, or more urgently.
  func didGainInterest(in entry: Entry) {
    guard let fetch = fetch(of: entry) else { return }
    fetch.mayRetry = true
    if let notify = fetch.call?.onPriorityRise { transition.afterUnlock(notify) }
  }

  private func makeFetch(of entry: Entry, _ order: FetchOrder, waiters: Waiters = Waiters()) -> Fetch {
    Fetch(of: entry, order, waiters: waiters, createdAt: transition.stamp())
  }

  @discardableResult
  private func start(_ fetch: Fetch, after debounce: Interval = .zero) -> Fetch {
    let (entry, details) = (fetch.entry, fetch.entry.details)
    fetches[entry] = fetch
    fetch.startedAt = transition.stamp()
    details.failureRendersUntil = .start
    if entry.value == nil, let failure = details.failure.take() { fetch.clearedFailure = failure }
    transition.retire(details.fetch)
    details.fetch = fetch.activity
    cache.publisher.report(.fetchStarted, of: entry, cause: fetch.cause)
    if debounce > .zero {
      jobs.suspend(fetch, in: .debouncing, for: debounce)
      publish(fetch)
    } else {
      attempt(fetch)
    }
    return fetch
  }

  private func join(_ running: Fetch, _ order: FetchOrder) -> Fetch {
    didGainInterest(in: running.entry)
    // A prefetch does not retry by default, but does once a screen is waiting for it.
    if order.source.retriesByDefault && !running.source.retriesByDefault
      && running.source.settings.retry.config.isInherited
    {
      transition.retire(running.source)
      running.source = order.source
    }
    if running.phase == .debouncing && order.debounce == .zero { attempt(running) }
    return running
  }

  private func queuePage(_ order: FetchOrder, behind running: Fetch) -> Fetch {
    if let queued = running.queuedPages.first(where: { $0.intent == order.intent }) { return queued }
    let page = makeFetch(of: running.entry, order)
    running.queuedPages.append(page)
    publish(running)
    return page
  }

  /// Invalidations that come faster than replies would keep a screen empty for ever. So they restart a first load only
  /// once. It then lands, stale, and one more fetch follows.
  private func restartUnlessStarved(_ running: Fetch, _ order: FetchOrder) -> Fetch {
    let isAutomatic = ![.request, .refetch].contains(order.cause) && [.invalidated, .edited].contains(running.history)
    guard running.isRestart && running.entry.value == nil && running.isUnderWay && isAutomatic else {
      return restart(running, order)
    }
    running.entry.details.needsRefetch = true
    return join(running, order)
  }

  /// With `keepingPage`, a page that was being fetched is asked for again afterwards.
  func restart(_ running: Fetch, _ order: FetchOrder, keepingPage: Bool = false) -> Fetch {
    let requeues = keepingPage && running.intent.addsPage
    if requeues {
      let page = FetchOrder(source: running.source, cause: running.cause, intent: running.intent)
      running.queuedPages.insert(makeFetch(of: running.entry, page, waiters: running.waiters), at: 0)
    }
    let wasAnswered = running.heldAnswer != nil && !running.intent.addsPage
    let replacement = makeFetch(
      of: running.entry, order, waiters: requeues || wasAnswered ? Waiters() : running.waiters)
    replace(running, with: replacement)
    return replacement
  }

  private func replace(_ running: Fetch, with replacement: Fetch) {
    replacement.isRestart = running.isRestart || running.isUnderWay
    replacement.clearedFailure = running.clearedFailure
    swap(&replacement.queuedPages, &running.queuedPages)
    stop(running)
    cache.publisher.report(.fetchCancelled, of: running.entry)
    start(replacement)
  }

  private func stop(_ fetch: Fetch) {
    jobs.stop(fetch)
    // An answer refers to its fetch, so the two would keep each other alive.
    if let held = fetch.heldAnswer.take() { transition.retire(value: held) }
  }

  func pause(_ fetch: Fetch) {
    jobs.suspend(fetch, in: .paused)
    publish(fetch)
    cache.publisher.report(.fetchPaused, of: fetch.entry)
    for waiters in [fetch.waiters] + fetch.queuedPages.map(\.waiters) {
      transition.resolve(waiters.untilEndOrPause.take(), with: .failure(QueryError.offline))
    }
    // Its callers left while it was trying.
    if fetch.cause == .request && fetch.failureCount > 0 && isAbandoned(fetch) { cancel(fetch.entry) }
  }

  private func publish(_ fetch: Fetch) {
    assert(fetches[fetch.entry] === fetch, "Only an entry's current fetch changes what observers see.")
    transition.retire(fetch.entry.details.fetch)
    fetch.entry.details.fetch = fetch.activity
    if fetch.phase != .calling { cache.dropFailedInitialData(of: fetch.entry) }
    cache.publisher.publish(fetch.entry)
    mailbox.activityDidChange(.fetches)
  }

  // MARK: Ending

  /// Deals with a failed try: waits for the next, or fails the fetch.
  func handle(_ error: any Error, of fetch: Fetch, verdict: RetryPolicy.Verdict) {
    fetch.entry.details.quietUntil = transition.now + verdict.quietPeriod
    jobs.countFailure(of: fetch, error: error)
    guard fetch.mayRetry, let delay = verdict.delay else { return fail(fetch, with: error) }
    jobs.suspend(fetch, in: .waitingToRetry, for: delay)
    publish(fetch)
    cache.publisher.report(.fetchRetrying, of: fetch.entry, error: error)
  }

  /// Stops an entry's fetch, and leaves the entry as it was before that.
  func cancel(_ entry: Entry) {
    guard let fetch = fetch(of: entry) else { return }
    if entry.value == nil, let failure = fetch.clearedFailure { entry.details.failure = failure }
    end(fetch, with: .failure(QueryError.cancelled), as: .fetchCancelled)
  }

  /// Keeps a change to a row for the answers that are on their way.
  func log(_ change: RowLog.Change) {
    guard !fetches.isEmpty else { return }
    let forgotten = rowLog.append(change) { fetches.values.lazy.map(\.startedAt).min() ?? .max }
    if !forgotten.isEmpty { transition.retire(value: forgotten) }
  }

  func fail(_ fetch: Fetch, with error: any Error) {
    let (entry, details) = (fetch.entry, fetch.entry.details)
    transition.retire(details.failure)
    details.failure = Failure(error: error, date: transition.date, count: fetch.failureCount, intent: fetch.intent)
    if entry.isObserved { details.failureRendersUntil = transition.now + Self.renderAllowance }
    if entry.value != nil { cache.publisher.save(.stale, of: entry) }
    // A refetch that was to follow still does, unless the server has asked to be left alone.
    if !entry.hasPendingEdits && details.quietUntil > transition.now { details.needsRefetch = false }
    end(fetch, with: .failure(error), as: .fetchFailed)
    refetchIfDue(entry, cause: .invalidation)
  }

  func end(_ fetch: Fetch, with outcome: Result<AnyValue?, any Error>, as kind: QueryEvent.Kind) {
    let entry = fetch.entry
    assert(fetches[entry] === fetch, "Only an entry's current fetch can end.")
    stop(fetch)
    fetches[entry] = nil
    if fetches.isEmpty && !rowLog.changes.isEmpty { transition.retire(value: rowLog.removeAll()) }
    transition.retire(entry.details.fetch.take())
    if kind != .fetchCancelled { entry.details.fetchEndedAt = transition.stamp() }
    cache.dropFailedInitialData(of: entry)
    cache.publisher.restartTimers(of: entry)
    cache.publisher.publish(entry)
    mailbox.activityDidChange(.fetches)
    let error = kind == .fetchFailed ? entry.details.failure?.error : nil
    cache.publisher.report(kind, of: entry, cause: fetch.cause, error: error)
    if kind != .fetchCancelled { events.fetchDidEnd(of: cache.publisher.describe(entry), error: error) }
    resume(fetch.waiters, with: outcome)

    guard let next = fetch.queuedPages.first else { return }
    if case .success = outcome {
      next.queuedPages = Array(fetch.queuedPages.dropFirst())
      start(next)
    } else {
      for page in fetch.queuedPages {
        jobs.stop(page)
        resume(page.waiters, with: outcome)
      }
    }
    fetch.queuedPages = []
  }

  func resume(_ waiters: Waiters, with outcome: Result<AnyValue?, any Error>) {
    transition.resolve(waiters.untilEnd, with: outcome)
    transition.resolve(waiters.untilEndOrPause, with: outcome)
  }
}
