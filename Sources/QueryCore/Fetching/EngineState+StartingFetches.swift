/// A wish to fetch an entry.
struct FetchOrder {
  /// What becomes of a fetch that is already running.
  enum Rule {
    case join
    /// Restart it, unless it is a first load, which is as new as any could be.
    case restartIfData
    case restart
  }

  let source: FetchSource
  let cause: FetchCause
  var rule: Rule = .join
  var intent: FetchIntent = .refresh
  var debounce: Interval = .zero
}

extension EngineState {
  /// Starts, joins, restarts or queues a fetch, and returns the one that will serve the order.
  @discardableResult
  mutating func fetch(_ entry: Entry, _ order: FetchOrder) -> Fetch {
    var order: FetchOrder = order
    setSource(order.source, of: entry)
    guard let running: Fetch = entry.fetch else {
      return start(makeFetch(of: entry, order, audience: Audience()), after: order.debounce)
    }
    if order.intent.direction != nil && entry.value != nil {
      return running.intent == order.intent ? join(running, order) : queuePage(of: entry, order)
    }
    if order.intent.direction != nil { order.intent = .refresh }
    let restarts: Bool =
      switch order.rule {
      case .join: running.isBehind && (order.cause == .request || !entry.details.owesRefetch)
      case .restartIfData: entry.value != nil || running.isOutdated
      case .restart: true
      }
    return restarts ? restart(running, order) : join(running, order)
  }

  mutating func restart(_ running: Fetch, _ order: FetchOrder, keepingPage: Bool = false) -> Fetch {
    let entry: Entry = running.entry
    let requeues: Bool = keepingPage && running.intent.direction != nil
    stop(running)
    report(.fetchCancelled, entry)
    if requeues {
      let page: FetchOrder = FetchOrder(source: running.source, cause: running.cause, intent: running.intent)
      entry.details.queuedPages.insert(makeFetch(of: entry, page, audience: running.audience), at: 0)
    }
    let wasAnswered: Bool = running.heldAnswer != nil && running.intent.direction == nil
    let audience: Audience = requeues || wasAnswered ? Audience() : running.audience
    let replacement: Fetch = makeFetch(of: entry, order, audience: audience)
    replacement.clearedFailure = running.clearedFailure
    return start(replacement, after: .zero)
  }

  @discardableResult
  mutating func start(_ fetch: Fetch, after debounce: Interval) -> Fetch {
    let entry: Entry = fetch.entry
    let details: Entry.Details = entry.details
    details.fetch = fetch
    details.failureRendersUntil = .start
    if entry.value == nil, let failure: Failure = details.failure {
      fetch.clearedFailure = failure
      details.failure = nil
    }
    fetching.insert(entry)
    report(.fetchStarted, entry, cause: fetch.cause)
    if debounce > .zero {
      fetch.phase = .debouncing
      timers.schedule(fetch, at: now + debounce)
      publish(entry)
    } else {
      attempt(fetch)
    }
    return fetch
  }

  mutating func didChangePhase(of fetch: Fetch) {
    publish(fetch.entry)
    publishActivity()
    if fetch.phase == .waitingToRetry { report(.fetchRetrying, fetch.entry, error: fetch.failureReason) }
    guard fetch.phase == .paused else { return }
    report(.fetchPaused, fetch.entry)
    for audience in [fetch.audience] + fetch.entry.details.queuedPages.map(\.audience) {
      effects.resolve(audience.endingOrPause, with: .failure(QueryError.offline))
      audience.endingOrPause = nil
    }
  }

  /// Adopts a request's closures, tags and `gcTime` for an entry.
  mutating func setSource(_ source: FetchSource, of entry: Entry) {
    let details: Entry.Details = entry.details
    guard details.source !== source else { return }
    effects.retire(details.source)
    details.source = source
    entry.gcTime = max(entry.gcTime, source.settings.gcTime)
    if !source.settings.tags.isEmpty { store.add(source.settings.tags, to: entry) }
  }

  private mutating func makeFetch(of entry: Entry, _ order: FetchOrder, audience: Audience) -> Fetch {
    Fetch(of: entry, intent: order.intent, cause: order.cause, source: order.source, audience: audience, at: tick())
  }

  private mutating func join(_ running: Fetch, _ order: FetchOrder) -> Fetch {
    running.mayRetry = true
    // A screen that joins a prefetch is owed its retries.
    if order.source.retriesByDefault && !running.source.retriesByDefault
      && running.source.settings.retry.config.isInherited
    {
      effects.retire(running.source)
      running.source = order.source
    }
    if running.phase == .debouncing && order.debounce == .zero { attempt(running) }
    return running
  }

  private mutating func queuePage(of entry: Entry, _ order: FetchOrder) -> Fetch {
    if let queued: Fetch = entry.details.queuedPages.first(where: { $0.intent == order.intent }) { return queued }
    let page: Fetch = makeFetch(of: entry, order, audience: Audience())
    entry.details.queuedPages.append(page)
    publish(entry)
    return page
  }
}
