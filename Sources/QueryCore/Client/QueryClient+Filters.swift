extension QueryClient {
  /// Marks the entries that a filter picks as stale, and refetches those of `refetchType`.
  ///
  /// It returns when those fetches have ended or paused. A fetch that was running never counts as fresh.
  public func invalidateQueries(filter: QueryFilter? = nil, refetchType: RefetchType = .active) async {
    for wait in engine.matcher.invalidate(filter ?? .all, refetching: refetchType, awaits: true) {
      _ = try? await engine.fetchRunner.value(of: wait)
    }
  }

  /// Invalidates the entries whose paths start with that of `key`, or with `exact` only its own.
  ///
  /// Empty strings at the end of the path stand for "any", so `Keys.book(id: "")` matches every `.book`.
  public func invalidateQueries(key: some QueryIdentity, exact: Bool = false, refetch: Bool = true) async {
    let filter: QueryFilter = exact ? .key(key, exact: true) : .wildcard(key)
    await invalidateQueries(filter: filter, refetchType: refetch ? .active : .none)
  }

  /// Invalidates exactly one key, and refetches it if it is active.
  public func invalidate(key: some QueryIdentity) async { await invalidateQueries(filter: .key(key, exact: true)) }

  /// Refetches the entries that a filter picks, and returns when those fetches have ended or paused.
  ///
  /// It skips an entry that has no fetcher, or whose observers are all disabled.
  public func refetchQueries(filter: QueryFilter? = nil) async {
    for wait in engine.matcher.refetch(filter ?? .all) { _ = try? await engine.fetchRunner.value(of: wait) }
  }

  /// Refetches the entries whose paths start with that of `key`, or with `exact` only its own.
  public func refetchQueries(key: some QueryIdentity, exact: Bool = false) async {
    await refetchQueries(filter: .key(key, exact: exact))
  }

  /// Stops the fetches of the entries that a filter picks. Their callers get ``QueryError/cancelled``.
  public func cancelQueries(filter: QueryFilter? = nil) {
    engine.matcher.withMatches(of: filter ?? .all) { $1.forEach($0.fetches.cancel) }
  }

  /// Restores the entries that a filter picks to nothing, or to their initial data, and fetches the active ones.
  public func resetQueries(filter: QueryFilter? = nil) {
    engine.matcher.forget(filter ?? .all) { $0.reset($1) }
  }

  /// Deletes the entries that a filter picks, on disk too.
  ///
  /// Their observers lose the data at once, and fetch at their next trigger.
  public func removeQueries(filter: QueryFilter? = nil) {
    engine.matcher.forget(filter ?? .all) { $0.remove($1) }
  }

  /// Stops the fetches of the entries whose paths start with that of `key`, or with `exact` only its own.
  public func cancelQueries(key: some QueryIdentity, exact: Bool = false) {
    cancelQueries(filter: .key(key, exact: exact))
  }

  /// Resets the entries whose paths start with that of `key`, or with `exact` only its own.
  public func resetQueries(key: some QueryIdentity, exact: Bool = false) {
    resetQueries(filter: .key(key, exact: exact))
  }

  /// Deletes the entries whose paths start with that of `key`, or with `exact` only its own.
  public func removeQueries(key: some QueryIdentity, exact: Bool = false) {
    removeQueries(filter: .key(key, exact: exact))
  }
}
