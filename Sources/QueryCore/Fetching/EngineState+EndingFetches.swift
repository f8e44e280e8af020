extension EngineState {
  /// How long a failure may take to be rendered, where no view says that it has been.
  private static let renderAllowance: Interval = Interval(.seconds(1))

  /// Brings an answer into the cache, unless a mutation of the entry makes it doubtful.
  /// `isUnedited` if none of the entry's edits changes it.
  mutating func land(_ answer: Answer, of fetch: Fetch, isUnedited: Bool = false) {
    let entry: Entry = fetch.entry
    let details: Entry.Details = entry.details
    fetch.phase = .concluding
    fetch.call = nil
    var arrival: Revision? = nil
    switch answer {
    case .whole(let revision): arrival = revision
    case .page(_, let add): arrival = entry.revision.map(add)
    case .nothing: break
    }
    guard let arrival else { return end(fetch, with: .success(entry.value), reporting: .fetchCancelled) }
    effects.retire(arrival.value)

    let awaitsRefetch: Bool = fetch.isSuperseded && details.owesRefetch && isOnline
    if isUnedited && !fetch.isOverwritten {
      commit(arrival, of: fetch)
    } else if awaitsRefetch || details.layers.contains(where: \.isInFlight) {
      fetch.heldAnswer = answer
      if fetch.intent.direction == nil { return answerAudience(of: fetch, with: .success(arrival.value)) }
      // Those who asked for a page wait on, or they would ask for the same one again and again. A caller only joined
      // it, and may be the very mutation that holds it back.
      effects.resolve(fetch.audience.ending.take(), with: .success(arrival.value))
    } else if !fetch.isSuperseded {
      commit(arrival, of: fetch)
    } else if entry.value == nil && entry.isActive {
      _ = restart(fetch, FetchOrder(source: fetch.source, cause: .mutation))
    } else {
      end(
        fetch, with: .success(fetch.intent.direction == nil ? arrival.value : entry.value), reporting: .fetchCancelled)
    }
  }

  mutating func fail(_ fetch: Fetch, with error: any Error) {
    let entry: Entry = fetch.entry
    let details: Entry.Details = entry.details
    fetch.phase = .concluding
    effects.retire(details.failure)
    details.failure = Failure(error: error, date: time.date, count: fetch.failureCount, intent: fetch.intent)
    if entry.isObserved { details.failureRendersUntil = now + EngineState.renderAllowance }
    end(fetch, with: .failure(error), reporting: .fetchFailed)
  }

  /// Stops an entry's fetch, and leaves the entry as it was before that.
  mutating func cancelFetch(of entry: Entry) {
    guard let fetch: Fetch = entry.fetch else { return }
    if entry.value == nil, let failure: Failure = fetch.clearedFailure { entry.details.failure = failure }
    end(fetch, with: .failure(QueryError.cancelled), reporting: .fetchCancelled)
  }

  /// Winds down a fetch that nobody wants any more.
  mutating func abandonFetch(of entry: Entry) {
    guard let fetch: Fetch = entry.fetch, fetch.audience.callerCount == 0, !entry.isObserved else { return }
    let isIdle: Bool = fetch.phase == .debouncing || (fetch.phase == .paused && entry.value == nil)
    if isIdle || fetch.source.settings.cancelsWhenUnobserved {
      cancelFetch(of: entry)
    } else {
      fetch.mayRetry = false
    }
  }

  private mutating func commit(_ arrival: Revision, of fetch: Fetch) {
    let entry: Entry = fetch.entry
    let isWhole: Bool = fetch.intent.direction == nil
    // A page says nothing of the pages before it, so it neither ends an invalidation nor outdates an edit.
    let staysInvalidated: Bool = fetch.isOutdated || (!isWhole && entry.isInvalidated)
    if isWhole { dropConfirmedLayers(of: entry) }
    entry.details.quietUntil = .start
    store(
      dated(arrival.value), in: entry, validators: arrival.validators, isInvalidated: staysInvalidated)
    end(fetch, with: .success(arrival.value), reporting: .fetchSucceeded)
  }

  private mutating func end(
    _ fetch: Fetch, with outcome: Result<AnyValue?, any Error>, reporting kind: QueryEvent.Kind
  ) {
    let entry: Entry = fetch.entry
    let details: Entry.Details = entry.details
    stop(fetch)
    details.fetch = nil
    fetching.remove(entry)
    restartTimers(of: entry)
    publish(entry)
    publishActivity()
    report(kind, entry, cause: fetch.cause, error: kind == .fetchFailed ? details.failure?.error : nil)
    callBack(for: kind, of: entry)
    answerAudience(of: fetch, with: outcome)

    guard !details.queuedPages.isEmpty else { return }
    if case .success = outcome {
      start(details.queuedPages.removeFirst(), after: .zero)
    } else {
      for page in details.queuedPages {
        stop(page)
        answerAudience(of: page, with: outcome)
      }
      details.queuedPages = []
    }
  }

  private mutating func answerAudience(of fetch: Fetch, with outcome: Result<AnyValue?, any Error>) {
    effects.resolve(fetch.audience.ending, with: outcome)
    effects.resolve(fetch.audience.endingOrPause, with: outcome)
  }
}
