// What the library's other modules ask of a client.
extension QueryClient {
  package var environment: ClientEnvironment { engine.environment }

  package var archive: (any Archive)? { engine.read { $0.journal.archive } }

  package var session: Session { engine.read { $0.jobs.session } }

  /// A value that the client carries for another module, one of each type.
  package func attachment<Value: Sendable>(_ type: Value.Type) -> Value? {
    engine.owner.withLock { $0.attachments[ObjectIdentifier(type)] } as? Value
  }

  /// Stores an attachment, unless there is one and `replaces` is false. Returns the one that stays.
  @discardableResult
  package func setAttachment<Value: Sendable>(_ value: Value, replaces: Bool = true) -> Value {
    let id = ObjectIdentifier(Value.self)
    // The old one is returned, and so released outside the lock.
    let old = engine.owner.withLock { owner in
      !replaces && owner.attachments[id] != nil
        ? owner.attachments[id] : owner.attachments.updateValue(value, forKey: id)
    }
    return replaces ? value : old as? Value ?? value
  }

  /// Starts a task that a test's `settle()` waits for.
  @discardableResult
  package func spawn(_ body: @escaping @Sendable () async -> Void) -> Task<Void, Never> { engine.spawn(body) }

  /// Runs `body` in a ``QueryContext`` that belongs to no fetch or mutation, in `session` or else the current one.
  package func withContext<Value>(
    session: Session? = nil, isolation: isolated (any Actor)? = #isolation, _ body: () async throws -> Value
  ) async rethrows -> Value {
    let context = QueryContext(engine: engine, session: session)
    defer { engine.transition { _ in context.call.isOpen = false } }
    return try await context.run(body)
  }

  /// Runs `callback` on the main actor in a later turn, as from within a view update. `settle()` waits for it.
  package func afterUpdate(_ callback: @escaping @MainActor () -> Void) {
    engine.transition(.deferred) { $0.mailbox.post(callback) }
  }
}

// MARK: Standing in for an entry's fetch

extension QueryClient {
  /// Takes an entry's data out of memory and returns it, and gives the entry a fetch that fails with the result of
  /// `failure`. Whoever awaits its real fetch waits on, and the archive is not told.
  package func substituteFetch(
    of query: CachedQuery, cause: FetchCause, failure: @escaping @Sendable () async -> any Error
  ) -> SavedValue? {
    engine.rowKeeper.loadRemainingPages()
    let settings = engine.settings.settings(for: QueryOptions(retry: .none, networkMode: .always))
    let source = FetchSource(loader: FailingLoader(makeError: failure), settings: settings, retriesByDefault: true)
    return engine.matcher.withMatches(of: .entry(query)) { components, entries in
      guard let entry = entries.first else { return nil }
      let data = components.cache.publisher.savedValue(of: entry)
      components.cache.unload(entry)
      components.fetches.substitute(FetchOrder(source: source, cause: cause), for: entry)
      return data
    }
  }

  /// Undoes ``substituteFetch(of:cause:failure:)``, and fetches if someone still waits for data.
  package func endSubstitution(of query: CachedQuery, restoring data: SavedValue?) {
    let arrival = data.map { Arrival($0, revision: $0.resolve()) }
    engine.transition(.deferred) { components in
      guard let entry = components.cache.index.entry(for: query.key, kind: query.kind) else { return }
      if entry.value == nil { components.cache.unload(entry) }
      if let arrival { components.cache.receive(arrival, in: entry) }
      let isAwaited = components.fetches.fetch(of: entry)?.waiters.isEmpty == false
      if let source = entry.details.source, isAwaited || (entry.value == nil && entry.isActive) {
        components.fetches.request(FetchOrder(source: source, cause: .refetch, rule: .restart), of: entry)
      } else {
        components.fetches.cancel(entry)
      }
    }
  }
}

extension QueryContext {
  /// The client that made the call, unless it has been released.
  public var client: QueryClient? { engine.owner.withLock { $0.client } as? QueryClient }
}
