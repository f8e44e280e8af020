extension Engine {
  /// Makes one transition on the entries that a filter picks. Conditions and paths are worked out before it,
  /// outside the lock.
  ///
  /// `diskChange` tells the archive first, so that no row is loaded past the filter in between.
  @discardableResult
  func withMatches<Value>(
    of filter: QueryFilter, diskChange: ((QueryFilter) -> ArchiveChange)? = nil,
    _ body: (inout EngineState, [Entry]) -> Value
  ) -> Value {
    let caller: Job? = currentJob
    func tellArchive(_ state: inout EngineState) {
      if state.archive != nil, let diskChange, !state.isDisowned(caller) { state.record(diskChange(filter)) }
    }

    var isIndexed: Bool = true
    if case .prefix = filter.scope { isIndexed = false }
    if isIndexed && filter.condition == nil {
      return transition { state in
        tellArchive(&state)
        let entries: [Entry] = state.isDisowned(caller) ? [] : state.store.entries(in: filter.scope)
        return body(&state, entries)
      }
    }

    let unindexed: [Entry] = read { state in
      tellArchive(&state)
      return isIndexed ? [] : state.store.unindexedEntries()
    }
    index(unindexed)
    let accepted: [Entry]? = filter.condition.map { condition in
      let candidates: [(entry: Entry, query: CachedQuery)] = read { state in
        state.store.entries(in: filter.scope).map { ($0, state.describe($0)) }
      }
      return candidates.filter { condition($0.query) }.map(\.entry)
    }
    return transition { state in
      guard !state.isDisowned(caller) else { return body(&state, []) }
      let entries: [Entry] = accepted?.filter(\.isStored) ?? state.store.entries(in: filter.scope)
      return body(&state, entries)
    }
  }

  func entries(matching filter: QueryFilter) -> [Entry] { withMatches(of: filter) { $1 } }

  private func index(_ entries: [Entry]) {
    guard !entries.isEmpty else { return }
    let paths: [QueryPath] = entries.map(\.key.queryPath)
    // In batches, so that indexing a large cache does not keep readers waiting.
    for start in stride(from: 0, to: entries.count, by: 256) {
      read { state in
        for index in start..<min(start + 256, entries.count) {
          state.store.pathIndex?.insert(entries[index], at: paths[index])
        }
      }
    }
    withExtendedLifetime(paths) {}
  }
}

// MARK: Refetching

extension Engine {
  /// Invalidates and refetches without awaiting. Returns a wait for each refetch if `awaits`.
  func invalidate(_ filter: QueryFilter, refetching type: RefetchType, awaits: Bool) -> [Wait] {
    if type.includesInactive { supplyFetchers(for: filter) }
    let caller: Job? = currentJob
    return withMatches(of: filter, diskChange: ArchiveChange.invalidated) { state, entries in
      var waits: [Wait] = []
      for entry in entries {
        state.invalidate(entry)
        guard entry.isActive ? type.includesActive : type.includesInactive,
          let source: FetchSource = entry.refetchSource
        else { continue }
        let order: FetchOrder = FetchOrder(source: source, cause: FetchCause.invalidation.by(filter), rule: .restart)
        if awaits {
          waits.append(state.wait(for: entry, order, as: .bystander, from: caller))
        } else if entry.fetch == nil || entry.fetch !== caller {
          state.fetch(entry, order)
        }
      }
      return waits
    }
  }

  func refetch(_ filter: QueryFilter) -> [Wait] {
    supplyFetchers(for: filter)
    let caller: Job? = currentJob
    return withMatches(of: filter) { state, entries in
      entries.compactMap { entry in
        entry.refetchSource.map { source in
          let order: FetchOrder = FetchOrder(source: source, cause: .refetch, rule: .restartIfData)
          return state.wait(for: entry, order, as: .bystander, from: caller)
        }
      }
    }
  }

  /// An entry that was only ever written can still be refetched if its key fetches itself.
  private func supplyFetchers(for filter: QueryFilter) {
    let entries: [Entry] = withMatches(of: filter) { $1.filter { $0.existingDetails?.source == nil } }
    for entry in entries {
      guard let key: any QueryKey = entry.key as? any QueryKey,
        let loader: any Loader = key.loader(for: entry.kind)
          ?? (key as? any InfiniteQueryKey)?.pagedLoader(for: entry.kind)
      else { continue }
      let settings: Settings = settings(for: key.declaredOptions)
      let source: FetchSource = FetchSource(loader: loader, settings: settings, retriesByDefault: false)
      transition { state in
        if entry.isStored && entry.details.source == nil { state.setSource(source, of: entry) }
      }
    }
  }
}

extension Entry {
  /// How to refetch it by filter. Nil if it has no fetcher, or has observers that are all disabled.
  fileprivate var refetchSource: FetchSource? {
    guard isObserved else { return existingDetails?.source }
    return activeSource ?? subscriptions.last(where: \.source.settings.isEnabled)?.source
  }
}

extension EntryStore {
  /// The entries in a scope. For a prefix, those that have been indexed.
  fileprivate mutating func entries(in scope: QueryFilter.Scope) -> [Entry] {
    switch scope {
    case .all: return all
    case .exact(let key): return entries(for: key)
    case .type(let type): return entries(ofType: type)
    case .tag(let tag): return entries(tagged: tag)
    case .prefix(let path, let key):
      let own: [Entry] = entries(for: key).filter { $0.path?.starts(with: path) != true }
      return (pathIndex?.entries(under: path) ?? []) + own
    }
  }
}
