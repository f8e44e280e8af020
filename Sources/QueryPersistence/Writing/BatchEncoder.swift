import QueryCore

/// Turns a backlog's entries and sweeps into changes to storage, in the order in which they happened.
struct BatchEncoder {
  let storage: any Storage
  let catalog: KeyCatalog
  let launch: LaunchID
  let sizeBudget: Int
  let problems: ProblemLog

  /// With `reusesPages`, the pages that storage has already are not encoded again.
  func changes(for batch: Backlog, reusesPages: Bool) throws -> [StorageChange] {
    let search = FilterSearch(storage: storage, catalog: catalog)
    var changes: [StorageChange] = []
    var unwritten: [StoredEntry.ID: CachedQuery] = [:]
    var sweeps = batch.sweeps[...]

    func addSweeps(before tick: Int) throws {
      while let sweep = sweeps.first, sweep.tick < tick {
        let selections = try search.selections(for: sweep.filter, unwritten: unwritten)
        changes += selections.map { rows in sweep.mark.map { .mark(rows, as: $0) } ?? .remove(rows) }
        sweeps.removeFirst()
      }
    }

    for (key, row) in batch.rows.sorted(by: { $0.value.order < $1.value.order }) {
      try addSweeps(before: row.order)
      guard let id = problems.reporting({ try catalog.id(of: key.base) }) else { continue }
      switch row.change {
      case .unchanged:
        if row.wasLoaded { changes.append(.hold(id, holder: launch, seenNumber: row.seenNumber)) }
        if row.mark != .none { changes.append(.mark(.entry(id), as: row.mark)) }
      case .removed:
        changes.append(.remove(.entry(id)))
      case .saved(var saved):
        saved.mark = max(saved.mark, row.mark)
        let outline =
          reusesPages && key.base.persistentDataType is any PagedValue.Type ? try storage.outline(of: id) : nil
        changes.append(change(saving: saved, of: key.base, id: id, replacing: outline))
        if !sweeps.isEmpty { unwritten[id] = key.base.standIn(tags: saved.tags) }
      }
      if let tick = row.evictionTick { changes.append(.release(id, holder: launch, tick: tick)) }
    }
    try addSweeps(before: .max)
    // These come last, so that no entry counts as having seen them merely for being saved in the same batch.
    return changes + batch.rowChanges.map { .changeRows(typeName: $0.key, launch: launch, tick: $0.value) }
  }

  private func change(
    saving saved: SavedValue, of key: any PersistentQueryKey, id: StoredEntry.ID, replacing outline: ListOutline?
  ) -> StorageChange {
    var encoder = EntryEncoder()
    let entry = problems.reporting {
      try withinLimit(try encoder.entry(for: saved, of: key, id: id, replacing: outline), of: key)
    }
    // If the value cannot be saved, the older one on disk must not look fresh.
    guard let entry else { return .invalidate(.entry(id)) }
    // If its type changes what it encodes, the older one cannot be trusted at all.
    let isFaithful = problems.reporting { try encoder.verify(for: key) } != nil
    return isFaithful ? .save(entry, holder: launch) : .remove(.entry(id))
  }

  private func withinLimit(_ entry: StoredEntry, of key: any PersistentQueryKey) throws -> StoredEntry {
    let limit = min(sizeBudget, StoredEntry.maximumSize)
    guard entry.size <= limit else {
      throw StoreError(.tooLarge, "The data of \(type(of: key)) is not saved: \(entry.size) bytes exceed \(limit).")
    }
    return entry
  }
}

extension StorageChange {
  fileprivate static func mark(_ rows: StoredEntry.Selection, as mark: Mark) -> StorageChange {
    mark == .invalidated ? .invalidate(rows) : .markStale(rows)
  }
}

extension Backlog.Row {
  fileprivate var order: Int { changeTick > 0 ? changeTick : lastTick }
}
