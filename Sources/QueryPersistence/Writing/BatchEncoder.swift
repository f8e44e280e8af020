import QueryCore

/// Turns a backlog's entries and sweeps into changes to storage, in the order in which they happened.
struct BatchEncoder {
  let storage: any Storage
  let catalog: KeyCatalog
  let sizeBudget: Int
  let problems: ProblemLog

  func changes(for batch: Backlog) throws -> [StorageChange] {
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
        changes.append(row.mark == .none ? .touch(id) : .mark(.entry(id), as: row.mark))
      case .removed:
        changes.append(.remove(.entry(id)))
      case .saved(var saved):
        saved.mark = max(saved.mark, row.mark)
        changes.append(change(saving: saved, of: key.base, id: id))
        if !sweeps.isEmpty { unwritten[id] = key.base.standIn(tags: saved.tags) }
      }
    }
    try addSweeps(before: .max)
    return changes
  }

  private func change(saving saved: SavedValue, of key: any PersistentQueryKey, id: StoredEntry.ID) -> StorageChange {
    // If the value cannot be saved, the older one on disk must not look fresh.
    guard let entry = problems.reporting({ try encode(saved, of: key, id: id) }) else { return .invalidate(.entry(id)) }
    // If its type changes what it encodes, the older one cannot be trusted at all.
    let isFaithful = problems.reporting { try entry.verify(holds: saved.value, of: key) } != nil
    return isFaithful ? .save(entry) : .remove(.entry(id))
  }

  private func encode(_ saved: SavedValue, of key: any PersistentQueryKey, id: StoredEntry.ID) throws -> StoredEntry {
    let entry = try StoredEntry(saved, of: key, id: id)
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
