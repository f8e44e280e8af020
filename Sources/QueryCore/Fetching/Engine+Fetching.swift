extension Engine {
  /// One try of a fetch.
  func run(_ fetch: Fetch) async {
    let prepared: (loader: any Loader, call: FetchCall)? = read { _ in
      guard fetch.phase == .calling else { return nil }
      let source: FetchSource = fetch.callee
      let current: Revision? = fetch.entry.revision
      if fetch.progress == nil && source.loader.isPaged { fetch.progress = Locked(nil) }
      fetch.openCallCount += 1
      let context: QueryContext = QueryContext(
        engine: self, job: fetch, attempt: fetch.failureCount + 1, meta: source.settings.meta)
      return (
        source.loader,
        FetchCall(
          context: context, entry: fetch.entry, intent: fetch.intent, current: current, progress: fetch.progress)
      )
    }
    guard let (loader, call) = prepared else { return }

    switch await within(call.context, { try await loader.load(call) }) {
    case .success(let answer):
      transition { state in
        fetch.openCallCount -= 1
        if fetch.phase == .calling { state.land(answer, of: fetch) }
      }
    case .failure(let error):
      handle(error, of: fetch, attempt: call.context.attempt)
    }
  }

  private func handle(_ error: any Error, of fetch: Fetch, attempt: Int) {
    let source: FetchSource? = read { _ in
      fetch.openCallCount -= 1
      return fetch.phase == .calling ? fetch.source : nil
    }
    guard let source else { return }
    let wasCancelled: Bool = QueryError.cancelled ~= error
    let verdict: RetryPolicy.Verdict = source.settings.retry.verdict(
      on: error, failureCount: attempt, retriesByDefault: source.retriesByDefault)
    transition { state in
      guard fetch.phase == .calling else { return }
      // A fetch that this one awaited was cancelled by the library, which is never an error.
      if wasCancelled { return state.cancelFetch(of: fetch.entry) }
      fetch.entry.details.quietUntil = state.now + verdict.quietPeriod
      if fetch.mayRetry, let delay: Interval = verdict.delay { return state.retry(fetch, after: delay, error: error) }
      state.countFailure(of: fetch, error: error)
      state.fail(fetch, with: error)
    }
  }
}

// MARK: Awaiting

extension Engine {
  /// The entry's data if it is fresh, or with `acceptsStale` if there is any. Otherwise the result of a fetch.
  func value(for definition: QueryDefinition, intent: FetchIntent = .refresh, acceptsStale: Bool) async throws
    -> AnyValue
  {
    let settings: Settings = settings(for: definition.options)
    let source: FetchSource = FetchSource(loader: definition.loader, settings: settings, retriesByDefault: false)
    let caller: Job? = currentJob
    let reply: Reply =
      withEntry(definition, settings: settings) { state, entry in
        state.setSource(source, of: entry)
        if entry.value != nil && (acceptsStale || state.now < entry.expiry(after: settings.staleTime)) {
          return .cached(entry.shown)
        }
        let order: FetchOrder = FetchOrder(source: source, cause: .request, intent: intent)
        return .awaiting(state.wait(for: entry, order, as: .caller, from: caller))
      } ?? .awaiting(Wait(failing: .cancelled))

    var value: AnyValue?
    switch reply {
    case .cached(let shown): value = shown.resolve()
    case .awaiting(let wait): value = try await outcome(of: wait).get()
    }
    guard let value else { throw QueryError.cancelled }
    return definition.selected(value)
  }

  private enum Reply {
    case cached(ShownValue)
    case awaiting(Wait)
  }

  func outcome(of wait: Wait) async -> Result<AnyValue?, any Error> {
    var outcome: Result<AnyValue?, any Error>
    var wasCancelled: Bool = false
    if wait.manner == .refresher {
      outcome = await wait.promise.outcomeIgnoringCancellation()
    } else {
      do {
        outcome = .success(try await wait.promise.value())
      } catch {
        outcome = .failure(error)
        wasCancelled = Task.isCancelled
      }
    }
    if wait.caller != nil || wasCancelled { transition { $0.withdraw(wait) } }
    return outcome
  }
}
