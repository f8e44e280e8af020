import Foundation
import QueryCore

/// Reads one key's saved value, as the changes that are not yet on disk would leave it.
struct EntryReader: Sendable {
  struct Reading {
    var saved: SavedValue
    /// Whether it is stale for a change to a row that it could hold, which its own mark on disk does not yet say.
    var hasMissedRows: Bool = false
    /// The number of the last change to rows that it was checked against, if it came from the disk.
    var seenNumber: Int?
  }

  let storage: any Storage
  let catalog: KeyCatalog
  let launch: LaunchID
  let problems: ProblemLog
  /// Called after a list's later pages have been read, which opens the files again.
  let didReadPages: @Sendable () -> Void

  /// Take `pending` from the backlog first. A change that is written meanwhile is then applied twice, which is
  /// harmless. In the other order it would be missed.
  func read(_ key: any PersistentQueryKey, kind: AnyValue.Type, pending: Backlog.PendingChanges) throws -> Reading? {
    var reading: Reading
    var currency = Currency(seenNumber: 0, holder: launch)
    var changes: [RowTypeChange] = []
    switch pending.row.change {
    case .saved(let value):
      reading = Reading(saved: value)
    case .removed:
      return nil
    case .unchanged:
      guard !pending.isWiped, let loaded = try storage.entry(try catalog.id(of: key)),
        let saved = try leadingPart(of: loaded, for: key, kind: kind)
      else { return nil }
      (currency, changes) = (loaded.currency, loaded.laterRowChanges)
      reading = Reading(saved: saved, seenNumber: changes.map(\.number).max() ?? currency.seenNumber)
    }

    let query = CachedQuery(absent: key, kind: kind, tags: reading.saved.tags)
    for sweep in pending.sweeps where sweep.tick > pending.row.changeTick && sweep.filter.matches(query) {
      guard let mark = sweep.mark else { return nil }
      reading.saved.mark = max(reading.saved.mark, mark)
    }
    reading.saved.mark = max(reading.saved.mark, pending.row.mark)

    let missed = missedTypeNames(among: changes, since: currency, pending: pending)
    if reading.saved.mark == .none, !missed.isEmpty, !reading.saved.rowTypeNames.isDisjoint(with: missed) {
      (reading.saved.mark, reading.hasMissedRows) = (.stale, true)
    }
    return reading
  }

  /// The types of row that changed while the entry was only on disk.
  private func missedTypeNames(among changes: [RowTypeChange], since saved: Currency, pending: Backlog.PendingChanges)
    -> [String]
  {
    var currency = saved
    if pending.row.wasLoaded {
      currency = Currency(seenNumber: pending.row.seenNumber ?? saved.seenNumber, holder: launch)
    }
    if let tick = pending.row.evictionTick, currency.holder == launch {
      currency.heldUntil = min(currency.heldUntil, tick)
    }
    return changes.filter(currency.hasMissed).map(\.typeName)
      + pending.rowChanges.filter { !currency.wasHeld(by: launch, at: $0.value) }.keys
  }

  /// The whole value, unless it is a long list.
  private func leadingPart(of loaded: LoadedEntry, for key: any PersistentQueryKey, kind: AnyValue.Type) throws
    -> SavedValue?
  {
    let (entry, pages) = (loaded.entry, loaded.leadingPages)
    let last = pages.last?.version ?? StoredPage.start
    var saved = try entry.decoded(for: key, kind: kind, pages: pages, reachesEnd: last == entry.list?.lastVersion)
    guard let list = entry.list, last != list.lastVersion else { return saved }
    saved?.remainingPages = RemainingPages(rowTypeNames: list.rowTypeNames) {
      defer { didReadPages() }
      return problems.reporting {
        guard let rest = try self.pages(of: entry.id, in: list, after: last) else { return nil }
        return try entry.decoded(for: key, kind: kind, pages: rest, reachesEnd: true)
      }
    }
    return saved
  }

  /// Nil if the list has changed. It takes many short reads, so that another screen's first frame can come between them.
  private func pages(of id: StoredEntry.ID, in list: StoredList, after version: Int64) throws -> [StoredPage]? {
    var pages: [StoredPage] = []
    while pages.last?.version != list.lastVersion {
      guard let more = try storage.pages(of: id, digest: list.digest, after: pages.last?.version ?? version) else {
        return nil
      }
      pages += more
      // In a damaged file, the pages could lead in a circle.
      guard !more.isEmpty, pages.count < list.pageCount else { return nil }
    }
    return pages
  }
}
