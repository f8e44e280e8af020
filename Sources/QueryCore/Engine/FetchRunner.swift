extension Engine {
  var fetchRunner: FetchRunner { FetchRunner(engine: self) }
}

/// The side of fetching that runs in tasks: a fetch's tries, and the callers who await them.
///
/// Its transitions are not inlined, as their locals would add about 1 kB to the async frames of each task.
struct FetchRunner {
  let engine: Engine

  // MARK: Trying

  func run(_ call: FetchCall) async {
    defer { call.batchArrival?.resolve(.success(())) }
    do {
      if call.isCancelled { throw QueryError.cancelled }
      if LocalID.isInUse { try checkLocalIDs(of: call) }
      if call.needsRemainingPages { loadRemainingPages(for: call) }
      let answer = try await QueryContext.$storage.withValue(QueryContext(engine: engine, call: call)) {
        try await call.source.loader.load(call, in: engine)
      }
      land(answer, of: call)
    } catch {
      handle(error, of: call)
    }
  }

  /// Lands the answer that a fetch has been holding, if it still has it.
  func landHeldAnswer(of job: Job) {
    guard let fetch = job as? Fetch, let held = engine.read({ _ in fetch.heldAnswer }) else { return }
    AnswerLander(engine: engine, call: held.call, fetch: fetch).land(held.answer) { _ in fetch.phase == .concluding }
  }

  @inline(never) private func land(_ answer: Answer, of call: FetchCall) {
    guard let fetch = call.job as? Fetch else { return }
    AnswerLander(engine: engine, call: call, fetch: fetch).land(answer) { $0.jobs.close(call) }
  }

  /// The entry of a server's id may still have the fetcher of its local id, which a change of account has made unknown.
  @inline(never) private func checkLocalIDs(of call: FetchCall) throws {
    guard call.source.loader.localIDs.allSatisfy(engine.ids.contains) else { throw QueryError.unresolvedID }
  }

  /// A list is reloaded or extended as a whole, not from the leading pages that the first frame had.
  @inline(never) private func loadRemainingPages(for call: FetchCall) {
    guard let entry = (call.job as? Fetch)?.entry else { return }
    engine.rowKeeper.loadRemainingPages(of: entry)
    call.current = engine.read { _ in entry.revision }
  }

  @inline(never) private func handle(_ error: any Error, of call: FetchCall) {
    guard let fetch = call.job as? Fetch else { return }
    // A fetch that this one awaited may have been cancelled by the library, which is never an error.
    let source = QueryError.cancelled ~= error ? nil : engine.read { _ in fetch.call === call ? fetch.source : nil }
    let verdict = source.map {
      $0.settings.retry.verdict(on: error, failureCount: call.attempt, retriesByDefault: $0.retriesByDefault)
    }
    engine.transition { components in
      guard components.jobs.close(call) else { return }
      guard let verdict else { return components.fetches.cancel(fetch.entry) }
      components.fetches.handle(error, of: fetch, verdict: verdict)
      // Only a final failure keeps the partial value.
      if let partial = fetch.partial { fetch.entry.details.failure = fetch.entry.details.failure?.leaving(partial) }
    }
  }

  // MARK: Awaiting

  /// The entry's data if it is fresh, or with `acceptsStale` if there is any. Otherwise the result of a fetch.
  func value(for definition: QueryDefinition, intent: FetchIntent = .refresh, acceptsStale: Bool) async throws
    -> AnyValue
  {
    let value =
      switch request(definition, intent: intent, acceptsStale: acceptsStale) {
      case .cached(let data): data.resolve()
      case .partlyLoaded(let entry): engine.data.wholeValue(of: entry)
      case .awaiting(let wait): try await self.value(of: wait)
      }
    guard let value else { throw QueryError.cancelled }
    return definition.selected(value)
  }

  func value(of wait: Wait) async throws -> AnyValue? {
    defer { if wait.caller != nil || Task.isCancelled { end(wait) } }
    guard wait.kind == .untilEndOrPauseIgnoringCancellation else { return try await wait.promise.value() }
    return try await wait.promise.outcomeIgnoringCancellation().get()
  }

  @inline(never) private func end(_ wait: Wait) { engine.transition { $0.waits.end(wait) } }

  private enum Lookup {
    case cached(EditedValue)
    case partlyLoaded(Entry)
    case awaiting(Wait)
  }

  @inline(never)
  private func request(_ definition: QueryDefinition, intent: FetchIntent, acceptsStale: Bool) -> Lookup {
    let settings = engine.settings.settings(for: definition.options)
    let source = FetchSource(definition, settings: settings, retriesByDefault: false)
    let caller = engine.currentCall
    return engine.loader.withEntry(
      definition, source: source, initialData: definition.standIns?.initialData, caller: caller
    ) { components, entry in
      let staleTime = entry.settings(of: source).staleTime
      if entry.value != nil && (acceptsStale || components.transition.now < entry.expiry(after: staleTime)) {
        components.cache.adopt(source, for: entry, mayFetch: !entry.hasFetch)
        return entry.details.remainingPages == nil ? .cached(entry.editedValue) : .partlyLoaded(entry)
      }
      let order = FetchOrder(source: source, cause: .request, intent: intent)
      return .awaiting(components.waits.wait(for: order, of: entry, .untilEnd, caller: caller))
    } ?? .awaiting(Wait(failingWith: .cancelled))
  }
}
