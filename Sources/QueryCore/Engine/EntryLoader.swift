extension Engine {
  var loader: EntryLoader { EntryLoader(engine: self) }
}

/// Finds a key's entry, or makes it, complete with its options, its saved row and the pending edits that match it.
///
/// Those take app code and the disk, so they are prepared outside the lock, and the entry appears with all of them at once.
struct EntryLoader {
  /// What has been learnt about a key that has no entry yet.
  private final class Draft {
    let read: RowRead
    var hasAskedArchive: Bool = false
    var isArchived: Bool = false
    /// The saved row, and its value with any confirmed edits applied.
    var row: (saved: SavedValue, revision: Revision)?
    var layers: [Layer] = []
    /// The order of the newest edits that it has been checked against.
    var checkedEditsUpTo: Stamp = 0

    init(read: RowRead) { self.read = read }
  }

  /// What a draft has yet to be checked against.
  private struct Backlog {
    let edits: [EditSet]
    let changes: [ArchiveChange]
  }

  /// What must be done outside the lock before an entry can be made.
  private enum Preparation {
    /// Finding the local ids in the key, and translating those that are resolved.
    case localIDs
    /// Reading the options that the key declares.
    case options
    /// Listing the rows of the value that it has just been given.
    case rows
    /// Choosing the options that depend on that value.
    case dataOptions([OptionChoice], AnyValue?)
    /// Reading the key's options, and reading its row or checking it against what has happened since.
    case draft(Draft, Backlog)
  }

  let engine: Engine

  /// Makes a transition on a key's entry, creating the entry if need be.
  ///
  /// It does nothing if `caller` may no longer write or the client has been cleared `since` a stamp, if the key is unequal
  /// to itself, and with `onlyIfSaved` if the key has no entry in memory or on disk. `initialData` fills an entry that has
  /// no data. For a `source`, the options that depend on the data are up to date in `body`.
  func visit<Key: QueryIdentity>(
    _ key: Key, kind: AnyValue.Type, settings: Settings? = nil, source: FetchSource? = nil,
    initialData: QueryDefinition.InitialData? = nil, caller: Call?, since: Stamp = .max, onlyIfSaved: Bool = false,
    isSuccessor: Bool = false, delivery: Engine.Delivery = .atOnce, _ body: (Components, Entry) -> Void
  ) {
    var draft: Draft? = nil
    var settings = settings
    var (key, localIDs): (Key, Set<LocalID>?) = (key, nil)
    var isKept = false
    while true {
      let next: Preparation? = engine.transition(delivery) { components in
        let index = components.cache.index
        var entry = isSuccessor ? index.successor(for: key, kind: kind) : index.entry(for: key, kind: kind)
        let mayWrite = components.jobs.mayWrite(caller) && components.jobs.clearedAt < since
        if entry == nil && mayWrite && (!onlyIfSaved || components.journal.archive != nil) {
          if localIDs == nil && LocalID.isInUse { return .localIDs }
          if let next = nextPreparation(of: key, after: draft, in: components) { return next }
          if settings == nil && components.cache.index.table(for: Key.self).declaresOptions { return .options }
          if !onlyIfSaved || draft?.row != nil { entry = insert(key, kind: kind, settings, draft, in: components) }
          if let entry, let localIDs, !localIDs.isEmpty { components.cache.localIDs.add(localIDs, to: entry) }
        }
        if let draft { components.journal.endRead(draft.read) }
        guard mayWrite, let entry else { return nil }
        if let initialData, !initialData.isSpent.withLock({ $0 }) {
          components.cache.receive(Arrival(initialData), in: entry)
        }
        if entry.isRowIndexed || source?.choice != nil || entry.existingDetails?.dataOptions != nil || isKept {
          // Nobody sees a value before its entities, pending edits and options are right, and it is not collected meanwhile.
          if let next = preparationOfValue(in: entry, for: source, in: components) {
            components.timers.cancel(entry)
            isKept = true
            return next
          }
          if entry.deadline == .never && !entry.isInUse { components.cache.publisher.restartTimers(of: entry) }
        }
        body(components, entry)
        return nil
      }
      guard let next else { return }
      if case .localIDs = next {
        localIDs = LocalID.all(in: key)
        if localIDs?.isEmpty == false { key = engine.ids.translated(key: key) }
        continue
      }
      let known = settings ?? engine.settings.settings(for: key.declaredOptions)
      settings = known
      switch next {
      case .localIDs, .options: break
      case .rows:
        draft = nil
        engine.rowKeeper.indexNewValues()
      case .dataOptions(let choices, let value):
        draft = nil
        for choice in choices { choice.update(for: value) }
      case .draft(let current, let backlog):
        draft = current
        prepare(current, of: key, kind: kind, settings: known, against: backlog)
      }
    }
  }

  /// The same with a result, which is nil if it did nothing.
  func withEntry<Value>(
    _ key: any QueryIdentity, kind: AnyValue.Type, settings: Settings? = nil, caller: Call?, since: Stamp = .max,
    onlyIfSaved: Bool = false, isSuccessor: Bool = false, delivery: Engine.Delivery = .atOnce,
    _ body: (Components, Entry) -> Value
  ) -> Value? {
    var value: Value? = nil
    visit(
      key, kind: kind, settings: settings, caller: caller, since: since, onlyIfSaved: onlyIfSaved,
      isSuccessor: isSuccessor, delivery: delivery
    ) { value = body($0, $1) }
    return value
  }

  /// The same for a request.
  func withEntry<Value>(
    _ definition: QueryDefinition, source: FetchSource, initialData: QueryDefinition.InitialData?, caller: Call?,
    delivery: Engine.Delivery = .atOnce, _ body: (Components, Entry) -> Value
  ) -> Value? {
    var value: Value? = nil
    visit(
      definition.key, kind: definition.kind, settings: source.settings, source: source, initialData: initialData,
      caller: caller, delivery: delivery
    ) { value = body($0, $1) }
    return value
  }

  /// Links an entry that is older than the archive to its saved row, without replacing its data.
  func attachToArchive(_ entry: Entry) {
    var draft: Draft? = nil
    while true {
      let next: Preparation? = engine.transition { components in
        if entry.isCached, let next = nextPreparation(of: entry.key, after: draft, in: components) { return next }
        guard let draft else { return nil }
        components.journal.endRead(draft.read)
        if entry.isCached { fill(entry, from: draft, in: components) }
        return nil
      }
      guard case .draft(let current, let backlog)? = next else { return }
      draft = current
      prepare(current, of: entry.key, kind: entry.kind, settings: nil, against: backlog)
    }
  }

  // MARK: Under the lock

  /// What is still to be done outside the lock, or nil if the entry can be made now.
  private func nextPreparation(of key: some QueryIdentity, after draft: Draft?, in components: Components)
    -> Preparation?
  {
    let pending = components.cache.layers.byFilter
    guard let draft, !draft.read.isObsolete else {
      guard draft != nil || components.journal.archive != nil || !pending.isEmpty else { return nil }
      if let draft { components.journal.endRead(draft.read) }
      components.transition.retire(draft)
      return .draft(Draft(read: components.journal.beginRead(of: key)), Backlog(edits: pending, changes: []))
    }
    let newEdits = pending.reversed().prefix { $0.order > draft.checkedEditsUpTo }
    guard !newEdits.isEmpty || !draft.read.missedChanges.isEmpty else { return nil }
    defer { draft.read.missedChanges = [] }
    return .draft(draft, Backlog(edits: newEdits.reversed(), changes: draft.read.missedChanges))
  }

  /// What is still to be done outside the lock, or nil if the entry's value is ready for use.
  private func preparationOfValue(in entry: Entry, for source: FetchSource?, in components: Components) -> Preparation?
  {
    if components.cache.rows.unindexed[entry] != nil { return .rows }
    guard let source else { return nil }
    let choices = [entry.existingDetails?.dataOptions?.keyChoice, source.choice].compactMap { $0 }
    return choices.allSatisfy { $0.isFor(entry.value) } ? nil : .dataOptions(choices, entry.value)
  }

  private func insert<Key: QueryIdentity>(
    _ key: Key, kind: AnyValue.Type, _ settings: Settings?, _ draft: Draft?, in components: Components
  ) -> Entry? {
    func warn(_ message: @autoclosure @escaping () -> String) {
      components.transition.afterUnlock { [engine] in engine.environment.warn(message()) }
    }

    guard key == key else {
      warn(UnequalKey(of: key).error.description)
      return nil
    }
    let (entry, twin) = components.cache.insert(key, kind: kind, settings: settings ?? engine.settings.defaults)
    if let other = twin?.kind.valueType {
      warn("The key \(key) is used for both \(other) and \(kind.valueType). Each type has its own entry.")
    }
    if let declared = components.cache.index.table(for: Key.self).declaredKind, declared != kind {
      warn("The key \(key) fetches \(declared.valueType), but is used here for \(kind.valueType).")
    }
    if kind == Box<Never>.self { warn(QueryError.missingFetcher(for: Key.self).description) }
    components.cache.publisher.report(.added, of: entry)
    guard let draft else { return entry }
    for layer in draft.layers { components.cache.layers.add(layer, to: entry) }
    fill(entry, from: draft, in: components)
    // A mutation that succeeded while the row was being read is not in it.
    if entry.value != nil && draft.layers.contains(where: \.isConfirmed) {
      components.cache.invalidate(entry)
      components.cache.publisher.save(entry)
    }
    return entry
  }

  private func fill(_ entry: Entry, from draft: Draft, in components: Components) {
    entry.isArchived = draft.isArchived
    guard let (saved, revision) = draft.row else { return }
    components.cache.index.add(saved.tags, to: entry)
    // Another process may have saved it since this one began.
    components.transition.advanceStamps(past: revision.latestSavedStamp)
    // The mark may come from a change that the row missed as it was being read.
    if saved.mark == .stale { components.cache.publisher.save(.stale, of: entry) }
    guard components.cache.receive(Arrival(saved, revision: revision), in: entry) == .commit else {
      entry.details.passedRowDate = WallTime(saved.date)
      return
    }
    guard let pages = saved.remainingPages else { return }
    components.cache.setRemainingPages(pages, of: entry)
    components.transition.afterUnlock { [engine] in engine.spawn { engine.rowKeeper.loadRemainingPages(of: entry) } }
  }

  // MARK: Outside it

  private func prepare(
    _ draft: Draft, of key: some QueryIdentity, kind: AnyValue.Type, settings: Settings?, against backlog: Backlog
  ) {
    if !draft.hasAskedArchive, let archive = draft.read.archive, archive.keeps(key: key, kind: kind) {
      draft.isArchived = true
      draft.row = archive.load(key: key, kind: kind).map { ($0, $0.resolve()) }
    }
    draft.hasAskedArchive = true
    guard !backlog.edits.isEmpty || !backlog.changes.isEmpty else { return }
    let query = CachedQuery(absent: key, kind: kind, tags: (settings?.tags ?? []).union(draft.row?.saved.tags ?? []))
    for change in backlog.changes {
      draft.row = draft.row.flatMap { row in row.saved.applying(change, as: query).map { ($0, row.revision) } }
    }
    draft.layers += backlog.edits.flatMap(\.layers).filter {
      $0.edit.heldRow == nil && $0.edit.accepts(kind) && $0.edit.filter.matches(query)
    }
    // An insertion or a closure may add the very rows that other pending edits are for.
    if !draft.layers.isEmpty {
      let ofRows = engine.read { $0.cache.layers.pendingRowLayers }
      draft.layers += ofRows.filter { $0.edit.accepts(kind) && $0.edit.filter.matches(query) }
    }
    draft.checkedEditsUpTo = backlog.edits.last?.order ?? draft.checkedEditsUpTo
  }
}

extension Arrival {
  init(_ initialData: QueryDefinition.InitialData) {
    self.init(.initialData(initialData), Revision(value: initialData.value), date: initialData.date.map(WallTime.init))
  }
}
