extension Engine {
  var data: DataAccess { DataAccess(engine: self) }
}

/// Reads and writes one entry's data for the app. These are the hot paths: a list calls them for every row.
///
/// An updater is app code, so it runs outside the lock, and its result is taken only if the entry has not changed
/// meanwhile. Otherwise it runs again, so that no update is lost.
struct DataAccess {
  /// An updater that is running. One that writes to its own key would lose every race, against itself.
  private final class Update: @unchecked Sendable {  // Guarded by the engine's lock.
    @TaskLocal static var current: Update?

    let entry: Entry
    var hasWrittenEntry: Bool = false

    init(of entry: Entry) { self.entry = entry }

    func noteWrite(to written: Entry) {
      if written === entry { hasWrittenEntry = true }
    }
  }

  let engine: Engine

  // MARK: Reading

  /// The data that observers see, from memory or else from disk.
  func value(of key: some QueryIdentity, kind: AnyValue.Type) -> AnyValue? {
    // Nearly every read is of a value without edits, and needs nothing more than this.
    let plain: AnyValue? = engine.read { components in
      guard let entry = components.cache.index.entry(for: key, kind: kind), entry.showsValueAsItIs else { return nil }
      return components.cache.awaitsIndexing(entry) ? nil : entry.value
    }
    if let plain { return plain }
    return loadedEntry(of: key, kind: kind).flatMap(wholeValue)
  }

  /// The data that observers see, with any pages that were still on disk.
  func wholeValue(of entry: Entry) -> AnyValue? {
    engine.rowKeeper.loadRemainingPages(of: entry)
    return engine.read { _ in entry.editedValue }.resolve()
  }

  /// A copy of an entity as observers see it, from any entry in memory that shows one.
  func entity(_ key: RowKey) -> Any? {
    func search(_ values: [EditedValue]) -> Any? {
      values.lazy.compactMap { $0.resolveRevision()?.rows(for: [key])[key] }.first
    }

    // Nearly always the first holder has it, and there may be thousands.
    return search(engine.read { $0.cache.rows.reading(of: key.hash).map { [$0.someHolder.editedValue] } ?? [] })
      ?? search(engine.read { $0.cache.entries(in: .row(key)).map(\.editedValue) })
  }

  /// The entry's state, from memory or else from disk.
  func snapshot(of key: some QueryIdentity, kind: AnyValue.Type, settings: Settings) -> EntrySnapshot {
    engine.loader.withEntry(key, kind: kind, settings: settings, caller: nil, onlyIfSaved: true, delivery: .deferred) {
      $0.cache.publisher.snapshot(of: $1)
    } ?? engine.transition { $0.cache.publisher.snapshot(of: nil) }
  }

  private func loadedEntry(of key: some QueryIdentity, kind: AnyValue.Type) -> Entry? {
    let saved = engine.loader.withEntry(
      key, kind: kind, caller: nil, onlyIfSaved: true, delivery: .deferred
    ) { $1 }
    #if DEBUG
      if saved == nil, let other = engine.read({ $0.cache.index.entries(for: key).first }), other.kind != kind {
        engine.environment.warn("The key \(key) is read as \(kind.valueType), but holds \(other.kind.valueType).")
      }
    #endif
    return saved
  }

  // MARK: Writing

  func write(_ value: AnyValue, for key: some QueryIdentity, updatedAt: WallTime?) {
    #if DEBUG
      engine.warnOfUnreachedEntities(in: value)
    #endif
    let (caller, kind) = (engine.currentCall, type(of: value))
    while true {
      var unwritten: Entry? = nil
      func overwrite(in components: Components, _ entry: Entry) {
        // Rows and pages have to be compared with those that are held.
        guard !entry.isRowIndexed, entry.parts.isEmpty else {
          unwritten = entry
          return
        }
        components.cache.receive(Arrival(.write, Revision(value: value), date: updatedAt), in: entry)
        if entry.hasHadUpdater { Update.current?.noteWrite(to: entry) }
      }

      // Nearly every write is to an entry that is ready, and can do without the loader.
      let isReady = engine.transition { components in
        guard let entry = components.cache.index.entry(for: key, kind: kind), components.jobs.mayWrite(caller),
          !components.cache.awaitsIndexing(entry)
        else { return false }
        overwrite(in: components, entry)
        return true
      }
      if !isReady {
        let settings = engine.settings.settings(for: key.declaredOptions)
        engine.loader.visit(key, kind: kind, settings: settings, caller: caller, overwrite)
      }
      guard let entry = unwritten else { return withExtendedLifetime(value) {} }
      if replace(entry, as: .write, updatedAt: updatedAt, with: { _ in value }) { return }
    }
  }

  /// Replaces a key's data by what `updater` makes of it, unless that is nil.
  func update(_ key: some QueryIdentity, kind: AnyValue.Type, _ updater: (AnyValue?) -> AnyValue?) {
    let caller = engine.currentCall
    while true {
      let (existing, readAt) = engine.transition { ($0.cache.index.entry(for: key, kind: kind), $0.transition.stamp()) }
      if let entry = existing ?? engine.loader.withEntry(key, kind: kind, caller: caller, onlyIfSaved: true, { $1 }) {
        if update(entry, updater) { return }
        continue
      }
      // An updater that declines must leave no entry behind.
      guard let value = updater(nil) else { return }
      guard let entry = engine.loader.withEntry(key, kind: kind, caller: caller, since: readAt, { $1 }) else {
        if engine.read({ $0.jobs.clearedAt > readAt && $0.jobs.mayWrite(caller) }) { continue }
        return
      }
      var isFirstRun = true
      let isDone = update(entry) { current in
        defer { isFirstRun = false }
        return isFirstRun && current == nil ? value : updater(current)
      }
      if isDone { return }
    }
  }

  /// Returns false if the entry left the cache first.
  ///
  /// The updater sees no pending edits. It does see the confirmed ones, which become part of the value.
  @discardableResult
  func update(_ entry: Entry, _ updater: (AnyValue?) -> AnyValue?) -> Bool {
    engine.rowKeeper.loadRemainingPages(of: entry)
    return replace(entry, as: .update, updatedAt: nil, with: updater)
  }

  /// Updates entries that may share entities, each from its data as it was before any was updated.
  func update(together entries: [Entry], _ updater: (AnyValue) -> AnyValue?) {
    engine.rowKeeper.loadRemainingPages()
    let caller = engine.currentCall
    engine.withDraft { draft in
      let (stamp, cached) = engine.transition { ($0.transition.stamp(), entries.filter(\.isCached)) }
      draft.read(cached)
      let changes = cached.compactMap { entry -> (Entry, Revision, Revision)? in
        guard let old = draft.revision(of: entry), let value = updater(old.value) else { return nil }
        return (entry, old, old.replacingValue(with: value, keepsCursors: false))
      }
      draft.rewrite(changes, origin: .update, stamp: stamp)
      return draft.ifCurrent { if $0.jobs.mayWrite(caller) { draft.commit(in: $0) } }
    }
  }

  private func replace(
    _ entry: Entry, as origin: Arrival.Origin, updatedAt: WallTime?, with updater: (AnyValue?) -> AnyValue?
  ) -> Bool {
    let (caller, outer) = (engine.currentCall, Update.current)
    let isWhole = if case .write = origin { true } else { false }
    var hasLostRace = false
    // The result of an updater that has twice lost the race to its own write, and so would never win.
    var forced: (value: AnyValue, at: Stamp)? = nil
    return engine.withDraft { draft in
      let (stamp, isCached, removedAt) = engine.transition {
        entry.hasHadUpdater = true
        return ($0.transition.stamp(), entry.isCached, entry.existingDetails?.removedAt ?? 0)
      }
      guard isCached else { return false }
      let current = draft.revision(of: entry)
      let update = Update(of: entry)
      let earlier = forced.take().flatMap { removedAt < $0.at ? $0.value : nil }
      guard let value = earlier ?? Update.$current.withValue(update, operation: { updater(current?.value) }) else {
        return true
      }
      let revision = current?.replacingValue(with: value, keepsCursors: false) ?? Revision(value: value)
      draft.put(revision, in: entry, by: .app(stamp, isWhole: isWhole), origin: origin, date: updatedAt)
      let isDone = draft.ifCurrent { components in
        guard components.jobs.mayWrite(caller) else { return true }
        draft.commit(in: components)
        outer?.noteWrite(to: entry)
        return true
      }
      if isDone == nil && hasLostRace && engine.read({ _ in update.hasWrittenEntry }) {
        engine.environment.warn("An updater of \(entry.key) writes to that same key.")
        forced = (value, stamp)
      }
      hasLostRace = true
      return isDone
    }
  }
}
