extension Engine {
  var matcher: FilterMatcher { FilterMatcher(engine: self) }
}

/// Applies filters to the entries in memory and to the rows on disk.
///
/// Keys' paths and filters' conditions are app code, so they are worked out first, outside the lock. An entry in memory is
/// judged by its state there, and that verdict holds for its saved row too.
struct FilterMatcher {
  let engine: Engine

  /// Makes one transition on the entries that a filter picks.
  ///
  /// `diskChange` is what happens to the rows. It is recorded first, so that none is loaded past the filter in between.
  @discardableResult
  func withMatches<Value>(
    of filter: QueryFilter, diskChange: ((QueryFilter) -> ArchiveChange)? = nil, _ body: (Components, [Entry]) -> Value
  ) -> Value {
    let (caller, filter) = (engine.currentCall, filter.translated(by: engine.ids))
    var diskChange = diskChange
    if case .row(let key) = filter.scope, diskChange.take() != nil { noteChange(ofRowsOf: key.type) }
    guard let condition = filter.condition else {
      return withScope(of: filter, caller: caller) { components, entries in
        if let diskChange, components.jobs.mayWrite(caller) { components.journal.record(diskChange(filter)) }
        return body(components, entries)
      }
    }
    let candidates = withScope(of: filter, caller: caller) { components, entries in
      if let diskChange, components.jobs.mayWrite(caller) {
        components.journal.record(diskChange(filter.sparing(entries)))
      }
      return entries.map { (entry: $0, query: components.cache.publisher.describe($0)) }
    }
    let picked = candidates.filter { condition($0.query) }.map(\.entry)
    return engine.transition { components in
      guard components.jobs.mayWrite(caller) else { return body(components, []) }
      // One that has been collected since it was judged has left its row behind.
      for entry in picked where !entry.isCached && entry.isArchived {
        if let diskChange { components.journal.record(diskChange(.key(entry.key, exact: true))) }
      }
      return body(components, picked.filter(\.isCached))
    }
  }

  func entries(matching filter: QueryFilter) -> [Entry] { withMatches(of: filter) { $1 } }

  func matches(of edits: EditSet) -> LayerMatches { edits.layers.map { ($0, entries(editableBy: $0.edit)) } }

  /// The entries that an edit's filter picks, and whose kind of data it can change.
  func entries(editableBy edit: Edit) -> [Entry] {
    if let row = edit.row { engine.rowKeeper.track(row.key.type) }
    if let row = edit.heldRow {
      return entries(among: engine.read { $0.cache.entries(in: .row(row)) }, pickedBy: edit.filter)
    }
    let matches = entries(matching: edit.filter)
    // Asking takes conformance look-ups, and a cache has few kinds.
    var verdicts: [ObjectIdentifier: Bool] = [:]
    let editable = matches.filter { entry in
      let verdict = verdicts[ObjectIdentifier(entry.kind)] ?? edit.accepts(entry.kind)
      verdicts[ObjectIdentifier(entry.kind)] = verdict
      return verdict
    }
    if editable.isEmpty, edit.row == nil, edit.filter.namesKey, let other = matches.first?.kind.valueType {
      engine.environment.warn(
        "An edit of \(edit.filter) changes nothing, as it is not for \(other), the type cached there.")
    }
    return editable
  }

  func entries(among candidates: [Entry], pickedBy filter: QueryFilter) -> [Entry] {
    guard !filter.picksAll else { return candidates }
    let queries = engine.transition { candidates.map($0.cache.publisher.describe) }
    return zip(candidates, queries).filter { filter.matches($1) }.map(\.0)
  }

  /// Keeps entries that are only on disk from missing an edit. One that it names by key is loaded, and so takes the
  /// change. The others are marked.
  func accountForSavedRows(editableBy edit: Edit, marking mark: Mark) {
    guard engine.read({ $0.journal.archive != nil }) else { return }
    guard case .exact(let key) = edit.filter.scope, let kind = edit.kind else {
      return markSavedRows(editableBy: edit, as: mark)
    }
    _ = engine.loader.withEntry(key, kind: kind, caller: engine.currentCall, onlyIfSaved: true) { _, _ in }
  }

  func markSavedRows(editableBy edit: Edit, as mark: Mark) {
    let caller = engine.currentCall
    if let row = edit.row, edit.filter.picksAll { return noteChange(ofRowsOf: row.key.type) }
    if case .row(let key) = edit.filter.scope { return noteChange(ofRowsOf: key.type) }
    // A row of a key type that this launch has not used has no known kind, and may hold anything.
    let rows = edit.filter.where { $0.kind == AnyValue.self || edit.accepts($0.kind) }
    withScope(of: rows, caller: caller) { components, entries in
      if components.jobs.mayWrite(caller) { components.journal.record(.markedAll(rows.sparing(entries), mark)) }
    }
  }

  private func noteChange(ofRowsOf type: Any.Type) {
    let caller = engine.currentCall
    engine.transition {
      if $0.jobs.mayWrite(caller) { $0.journal.record(.rowsChanged(typeName: String(describing: type))) }
    }
  }

  /// Makes one transition on the entries in a filter's scope, after working out any paths that the search needs.
  private func withScope<Value>(of filter: QueryFilter, caller: Call?, _ body: (Components, [Entry]) -> Value) -> Value
  {
    var lastBatch: [(entry: Entry, path: QueryPath)] = []
    while true {
      var value: Value? = nil
      let unindexed: [Entry] = engine.transition { components in
        let index = components.cache.index
        for (entry, path) in lastBatch { index.setPath(path, of: entry) }
        let unindexed = index.entriesWithoutPaths(for: filter.scope)
        if unindexed.isEmpty {
          value = body(components, components.jobs.mayWrite(caller) ? components.cache.entries(in: filter.scope) : [])
        }
        return unindexed
      }
      if let value { return value }
      // In batches, so that indexing a large cache does not keep readers waiting.
      lastBatch = []
      for entry in unindexed {
        lastBatch.append((entry, entry.key.queryPath.translated(by: engine.ids)))
        guard lastBatch.count == 256 else { continue }
        engine.transition { for (entry, path) in lastBatch { $0.cache.index.setPath(path, of: entry) } }
        lastBatch = []
      }
    }
  }

  // MARK: What the client does with a filter

  /// Invalidates and refetches without awaiting. Returns a wait for each refetch if `awaits`.
  func invalidate(_ filter: QueryFilter, refetching type: RefetchType, awaits: Bool) -> [Wait] {
    if type.includesInactive { supplyFetchers(for: filter) }
    let caller = engine.currentCall
    return withMatches(of: filter, diskChange: ArchiveChange.invalidatedAll) { components, entries in
      components.cache.lastInvalidationAt = components.transition.stamp()
      var waits: [Wait] = []
      for entry in entries {
        components.cache.invalidate(entry)
        guard let source = entry.refetchSource, entry.isActive ? type.includesActive : type.includesInactive else {
          continue
        }
        let order = FetchOrder(source: source, cause: FetchCause.invalidation.by(filter), rule: .restart)
        if awaits {
          waits.append(components.waits.wait(for: order, of: entry, .untilEndOrPause, caller: caller))
        } else if caller == nil || components.fetches.fetch(of: entry) !== caller?.job {
          components.fetches.request(order, of: entry)
        }
      }
      return waits
    }
  }

  func refetch(_ filter: QueryFilter) -> [Wait] {
    supplyFetchers(for: filter)
    let caller = engine.currentCall
    return withMatches(of: filter) { components, entries in
      entries.compactMap { entry in
        entry.refetchSource.map { source in
          let order = FetchOrder(source: source, cause: .refetch, rule: .restartIfData)
          return components.waits.wait(for: order, of: entry, .untilEndOrPause, caller: caller)
        }
      }
    }
  }

  /// Takes data away with `forget`: in memory, on disk, and from the placeholders that were copied from it.
  func forget(_ filter: QueryFilter, using forget: (Components, Entry) -> Void) {
    let filter = filter.translated(by: engine.ids)
    let orphans = engine.read { $0.previousData.orphans }.filter { filter.matches($0.origin) }
    withMatches(of: filter, diskChange: ArchiveChange.removedAll) { components, entries in
      components.previousData.revokeCopies(of: entries, and: orphans)
      for entry in entries { forget(components, entry) }
    }
  }

  /// An entry that was only ever written, or only watched by disabled observers, is refetched by its key's own `run()`.
  private func supplyFetchers(for filter: QueryFilter) {
    for entry in withMatches(of: filter, { $1.filter { $0.existingDetails?.source?.isOfDisabledObserver != false } }) {
      guard let key = entry.key as? any QueryKey, let loader = key.loader(for: entry.kind) else { continue }
      let settings = engine.settings.settings(for: key.declaredOptions)
      let source = FetchSource(loader: loader, settings: settings, retriesByDefault: false)
      engine.transition {
        if entry.isCached && entry.details.source?.isOfDisabledObserver != false { $0.cache.adopt(source, for: entry) }
      }
    }
  }
}

extension Entry {
  /// How to refetch it by filter. Nil if it has no fetcher, or has observers that are all disabled.
  fileprivate var refetchSource: FetchSource? {
    guard isObserved else { return existingDetails?.source }
    return activeSource ?? subscriptions.last(where: \.settings.isEnabled)?.source
  }
}

extension QueryFilter {
  /// The same filter for the disk, without the rows of these entries. Call it under the lock.
  fileprivate func sparing(_ entries: [Entry]) -> QueryFilter {
    let keys = Set(entries.lazy.filter(\.isArchived).map { PathPart.other($0.key) })
    return keys.isEmpty ? self : self.where { !keys.contains(.other($0.key)) }
  }
}
