import Foundation

// MARK: Reading

extension QueryClient {
  /// The data of that type under a key, with any optimistic edits. It never fetches.
  @inlinable
  public func getQueryData<Value: Sendable>(key: some QueryIdentity, as type: Value.Type = Value.self) -> Value? {
    data(of: key, kind: Box<Value>.self)
  }

  /// The data of a key that fetches itself, with any optimistic edits. It never fetches.
  @inlinable
  public func getQueryData<Key: QueryKey>(_ key: Key) -> Key.Output? { getQueryData(key: key, as: Key.Output.self) }

  /// The keys and data of the entries in memory that a filter picks and that hold a `Value`, in no particular order.
  public func getQueriesData<Value: Sendable>(
    filter: QueryFilter? = nil, as type: Value.Type = Value.self
  ) -> [(key: any QueryIdentity, data: Value)] {
    engine.rowKeeper.loadRemainingPages()
    return queryCache.queries(filter: filter).compactMap { query in query.data(as: type).map { (query.key, $0) } }
  }

  /// An entity as any entry in memory shows it, with any optimistic edits. It never fetches.
  public func getEntity<Entity: QueryEntity>(_ type: Entity.Type, id: Entity.ID) -> Entity? {
    for key in RowKey(type, id: id).translated(by: engine.ids).names {
      if let entity = engine.data.entity(key) as? Entity { return entity }
    }
    return nil
  }

  /// A view of the key's entry, if there is one in memory.
  public func getQuery(key: some QueryIdentity) -> CachedQuery? {
    engine.transition { $0.cache.index.entries(for: key).first.map($0.cache.publisher.describe) }
  }

  /// A view of the request's entry, which is created if need be and can then be refetched. It never fetches.
  @discardableResult
  public func ensureQuery<Value>(_ request: QueryRequest<Value>) -> CachedQuery {
    let definition = request.definition
    let settings = engine.settings.settings(for: definition.options)
    let source = FetchSource(definition, settings: settings, retriesByDefault: false)
    let query = engine.loader.withEntry(
      definition, source: source, initialData: definition.standIns?.initialData, caller: engine.currentCall
    ) { components, entry in
      components.cache.adopt(source, for: entry, mayFetch: settings.isEnabled)
      return components.cache.publisher.describe(entry)
    }
    return query ?? CachedQuery(absent: definition.key, kind: definition.kind, tags: settings.tags)
  }
}

// MARK: Writing

extension QueryClient {
  /// Stores data under a key as if it had been fetched, now or at `updatedAt`. A running fetch goes on.
  @inlinable @_disfavoredOverload  // Or a trailing updater would be taken for the data.
  public func setQueryData<Value: Sendable>(key: some QueryIdentity, data: Value, updatedAt: Date? = nil) {
    store(data, for: key, updatedAt: updatedAt)
  }

  /// Stores the data of a key that fetches itself, as if it had been fetched, now or at `updatedAt`.
  @inlinable
  public func setQueryData<Key: QueryKey>(_ key: Key, data: Key.Output, updatedAt: Date? = nil) {
    store(data, for: key, updatedAt: updatedAt)
  }

  /// Stores data of a type that is spelled out, which is the way to store an Optional as it is.
  @inlinable
  public func setQueryData<Value: Sendable>(
    key: some QueryIdentity, data: Value, as type: Value.Type, updatedAt: Date? = nil
  ) {
    store(data, for: key, updatedAt: updatedAt)
  }

  /// Replaces a key's data by what `updater` returns, unless that is nil.
  ///
  /// The updater sees the data beneath any pending optimistic edits. No update is lost to a race, so an updater
  /// may run more than once.
  public func setQueryData<Value: Sendable>(key: some QueryIdentity, updater: @Sendable (Value?) -> Value?) {
    engine.data.update(key, kind: Box<Value>.self) { updater($0?.open(Value.self)).map(Box.init) }
  }

  /// Replaces the data of a key that fetches itself by what `updater` returns, unless that is nil.
  public func setQueryData<Key: QueryKey>(_ key: Key, updater: @Sendable (Key.Output?) -> Key.Output?) {
    setQueryData(key: key, updater: updater)
  }

  /// Replaces the data of each entry in memory that a filter picks and that holds a `Value`, unless `updater`
  /// returns nil for it. An updater may run more than once.
  public func setQueriesData<Value: Sendable>(
    filter: QueryFilter? = nil, as type: Value.Type = Value.self, updater: @Sendable (Value) -> Value?
  ) {
    let entries = engine.matcher.entries(matching: filter ?? .all).filter { $0.kind == Box<Value>.self }
    guard entries.count < 2 || !Box<Value>.shape.holdsEntities else {
      return engine.data.update(together: entries) { updater($0.open(Value.self)).map(Box.init) }
    }
    for entry in entries {
      engine.data.update(entry) { $0.flatMap { updater($0.open(Value.self)) }.map(Box.init) }
    }
  }
}

// MARK: Pushed data

extension QueryClient {
  /// Changes cached data as the server has said, as one change beneath any pending optimistic edits.
  ///
  /// Unlike `setQueryData` it leaves the entries' age and staleness alone, and no fetch that is running can undo it. A write
  /// that may be the echo of a mutation which is being sent waits until that has settled. If `changes` throws, nothing is
  /// written.
  ///
  /// ```swift
  /// client.write { $0.insertRow(message, into: .key(Messages(room: 1)), at: .end) }
  /// ```
  public func write(_ changes: (inout CacheWrites) throws -> Void) rethrows {
    var writes = CacheWrites()
    try changes(&writes)
    engine.writeRunner.push(writes.operations, caller: engine.currentCall)
  }
}

// MARK: Boxing

// The caller's own code names the box's type, as only there is that known without a look-up in the runtime.
extension QueryClient {
  @usableFromInline
  func data<Value>(of key: some QueryIdentity, kind: Box<Value>.Type) -> Value? {
    engine.data.value(of: key, kind: kind)?.open(Value.self)
  }

  @inlinable
  func store<Value: Sendable>(_ data: Value, for key: some QueryIdentity, updatedAt: Date?) {
    write(Box(data), for: key, updatedAt: updatedAt)
  }

  @usableFromInline
  func write(_ value: AnyValue, for key: some QueryIdentity, updatedAt: Date?) {
    engine.data.write(value, for: key, updatedAt: updatedAt.map(WallTime.init))
  }
}

// MARK: Mistakes that would otherwise compile in silence

extension QueryClient {
  /// Warns of a key that does not say what type its data has, and returns nil.
  @available(*, deprecated, message: "This key has no run(), so use getQueryData(key:as:).")
  public func getQueryData<Key: QueryKey>(_ key: Key) -> Never? where Key.Output == Never { nil }

  /// Stores the data of a key that fetches itself.
  @inlinable @_disfavoredOverload
  public func setQueryData<Key: QueryKey>(key: Key, data: Key.Output, updatedAt: Date? = nil) {
    store(data, for: key, updatedAt: updatedAt)
  }

  /// Stores data under a key that only names an entry.
  @inlinable @_disfavoredOverload
  public func setQueryData<Key: QueryKey, Value: Sendable>(key: Key, data: Value, updatedAt: Date? = nil)
  where Key.Output == Never {
    store(data, for: key, updatedAt: updatedAt)
  }

  /// Warns of data that the key's observers would never see.
  @_disfavoredOverload @available(*, deprecated, message: "This is not the type that the key's run() returns.")
  public func setQueryData<Key: QueryKey, Value: Sendable>(key: Key, data: Value, updatedAt: Date? = nil) {
    store(data, for: key, updatedAt: updatedAt)
  }

  /// Warns of an Optional, and stores what it wraps.
  @_disfavoredOverload
  @available(*, deprecated, message: "The data is an Optional. Unwrap it, or name its type with as:.")
  public func setQueryData<Value: Sendable>(key: some QueryIdentity, data: Value?, updatedAt: Date? = nil) {
    if let data { store(data, for: key, updatedAt: updatedAt) }
  }

  /// Warns of an Optional, and stores what it wraps.
  @_disfavoredOverload
  @available(*, deprecated, message: "The data is an Optional. Unwrap it, or name its type with as:.")
  public func setQueryData<Key: QueryKey, Value: Sendable>(key: Key, data: Value?, updatedAt: Date? = nil)
  where Key.Output == Never {
    if let data { store(data, for: key, updatedAt: updatedAt) }
  }
}
