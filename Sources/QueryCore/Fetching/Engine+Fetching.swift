// The synchronous steps are functions of their own, which keeps each task's frames within its first allocation.
extension Engine {
  /// One try of a fetch.
  func run(_ fetch: Fetch) async {
    guard let call: FetchCall = beginCall(of: fetch) else { return }
    do {
      let answer: Answer = try await QueryContext.$storage.withValue(call.context) {
        try await call.source.loader.load(call)
      }
      land(answer, of: fetch)
    } catch {
      handle(error, of: fetch, in: call.context)
    }
  }

  @inline(never)
  private func beginCall(of fetch: Fetch) -> FetchCall? {
    read { _ in
      guard fetch.phase == .calling else { return nil }
      if fetch.progress == nil && fetch.callee.loader.isPaged { fetch.progress = Locked(nil) }
      fetch.openCallCount += 1
      return FetchCall(of: fetch, on: self)
    }
  }

  @inline(never)
  private func land(_ answer: Answer, of fetch: Fetch) {
    // The edits that were tried on the answer, outside the lock, and whether none of them changed it.
    var trial: (edits: [Edit], isUnedited: Bool)? = nil
    while true {
      let untried: [Edit]? = transition { state in
        let edits: [Edit] = fetch.entry.layers.map(\.edit)
        // A row's edit leaves alone the lists that lack that row, which so need not wait for its mutation.
        if trial == nil && !edits.isEmpty && edits.allSatisfy(\.isOfRow) { return edits }
        fetch.openCallCount -= 1
        let isUnedited: Bool = trial.map { $0.isUnedited && $0.edits.elementsEqual(edits, by: ===) } ?? false
        if fetch.phase == .calling { state.land(answer, of: fetch, isUnedited: isUnedited) }
        return nil
      }
      guard let untried else { return }
      trial = (untried, untried.allSatisfy { answer.value.flatMap($0.apply) == nil })
    }
  }

  @inline(never)
  private func handle(_ error: any Error, of fetch: Fetch, in context: QueryContext) {
    // The next try starts with an empty exchange.
    _ = context.takeRevalidation()
    let source: FetchSource? = read { _ in
      fetch.openCallCount -= 1
      return fetch.phase == .calling ? fetch.source : nil
    }
    guard let source else { return }
    let wasCancelled: Bool = QueryError.cancelled ~= error
    let verdict: RetryPolicy.Verdict = source.settings.retry.verdict(
      on: error, failureCount: context.attempt, retriesByDefault: source.retriesByDefault)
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
    switch request(definition, intent: intent, acceptsStale: acceptsStale) {
    case .cached(let shown):
      return try result(shown.resolve(), of: definition)
    case .awaiting(let wait):
      // Not `value(of:)`, whose frame would cost the caller's task a second allocation.
      defer { end(wait) }
      return try result(await wait.promise.value(), of: definition)
    }
  }

  @inline(never)
  private func result(_ value: AnyValue?, of definition: QueryDefinition) throws -> AnyValue {
    guard let value else { throw QueryError.cancelled }
    return definition.selected(value)
  }

  private enum Reply {
    case cached(ShownValue)
    case awaiting(Wait)
  }

  @inline(never)
  private func request(_ definition: QueryDefinition, intent: FetchIntent, acceptsStale: Bool) -> Reply {
    let settings: Settings = settings(for: definition.options)
    let source: FetchSource = FetchSource(loader: definition.loader, settings: settings, retriesByDefault: false)
    let caller: Job? = currentJob
    return withEntry(definition, settings: settings) { state, entry in
      state.setSource(source, of: entry)
      if entry.value != nil && (acceptsStale || state.now < entry.expiry(after: settings.staleTime)) {
        return .cached(entry.shown)
      }
      let order: FetchOrder = FetchOrder(source: source, cause: .request, intent: intent)
      return .awaiting(state.wait(for: entry, order, as: .caller, from: caller))
    } ?? .awaiting(Wait(failing: .cancelled))
  }

  func value(of wait: Wait) async throws -> AnyValue? {
    defer { end(wait) }
    return try await wait.manner == .refresher ? wait.promise.outcomeIgnoringCancellation().get() : wait.promise.value()
  }

  @inline(never)
  private func end(_ wait: Wait) {
    if wait.caller != nil || Task.isCancelled { transition { $0.withdraw(wait) } }
  }
}
