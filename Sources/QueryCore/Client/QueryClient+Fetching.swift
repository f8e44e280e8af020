extension QueryClient {
  /// The data if it is fresh, and otherwise the result of a fetch, which it shares with everyone else.
  ///
  /// It does not retry unless an option says so, and offline it waits. Cancelling the task ends only this wait.
  public func fetchQuery<Value>(_ request: QueryRequest<Value>) async throws -> Value {
    try await engine.fetchRunner.value(for: request.definition, acceptsStale: false).open(Value.self)
  }

  /// The data of a key that fetches itself, if it is fresh, and otherwise the result of a fetch.
  @inlinable
  public func fetchQuery<Key: QueryKey>(_ key: Key) async throws -> Key.Output {
    try await fetchQuery(QueryRequest(key))
  }

  /// Fetches ahead of need, unless the data is fresh. A failure stays in the entry.
  public func prefetchQuery<Value>(_ request: QueryRequest<Value>) async { _ = try? await fetchQuery(request) }

  /// Fetches a key ahead of need, unless its data is fresh. A failure stays in the entry.
  public func prefetchQuery<Key: QueryKey>(_ key: Key) async { await prefetchQuery(QueryRequest(key)) }

  /// The cached data however old it is, and a fetch only if there is none.
  public func ensureQueryData<Value>(_ request: QueryRequest<Value>) async throws -> Value {
    try await engine.fetchRunner.value(for: request.definition, acceptsStale: true).open(Value.self)
  }

  /// A key's cached data however old it is, and a fetch only if there is none.
  public func ensureQueryData<Key: QueryKey>(_ key: Key) async throws -> Key.Output {
    try await ensureQueryData(QueryRequest(key))
  }

  /// How many of the entries that a filter picks are fetching. Paused and debounced fetches do not count.
  public func fetchingCount(filter: QueryFilter? = nil) -> Int {
    guard let filter else { return engine.read { $0.fetches.fetchingEntries.count } }
    return engine.transition { $0.fetches.fetchingEntries.map($0.cache.publisher.describe) }.count(
      where: filter.matches)
  }
}

// MARK: Mistakes that would otherwise compile in silence

extension QueryClient {
  /// Warns of a key that cannot fetch itself, and throws.
  @available(
    *, deprecated,
    message: "This key has no run(). Add one, pass a fetch closure, or for a paged key use the infinite form."
  )
  public func fetchQuery<Key: QueryKey>(_ key: Key) async throws -> Never where Key.Output == Never {
    throw QueryError.missingFetcher(for: Key.self)
  }

  /// Warns of a key that cannot fetch itself, and throws.
  @available(
    *, deprecated,
    message: "This key has no run(). Add one, pass a fetch closure, or for a paged key use the infinite form."
  )
  public func ensureQueryData<Key: QueryKey>(_ key: Key) async throws -> Never where Key.Output == Never {
    throw QueryError.missingFetcher(for: Key.self)
  }

  /// Warns of a key that cannot fetch itself, and does nothing.
  @available(
    *, deprecated,
    message: "This key has no run(). Add one, pass a fetch closure, or for a paged key use the infinite form."
  )
  public func prefetchQuery<Key: QueryKey>(_ key: Key) async where Key.Output == Never {}
}
