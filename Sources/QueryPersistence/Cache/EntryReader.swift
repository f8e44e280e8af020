import Foundation
import QueryCore

/// Reads one key's saved value, as the changes that are not yet on disk would leave it.
struct EntryReader {
  let storage: any Storage
  let catalog: KeyCatalog

  /// Take `pending` from the backlog first. A change that is written meanwhile is then applied twice, which is
  /// harmless. In the other order it would be missed.
  func value(for key: any PersistentQueryKey, kind: AnyValue.Type, pending: Backlog.PendingChanges) throws
    -> SavedValue?
  {
    var found: SavedValue?
    switch pending.row.change {
    case .saved(let value): found = value
    case .removed: found = nil
    case .unchanged where pending.isWiped: found = nil
    case .unchanged: found = try storage.entry(try catalog.id(of: key))?.decoded(for: key, kind: kind)
    }
    guard var saved = found else { return nil }

    let query = CachedQuery(absent: key, kind: kind, tags: saved.tags)
    for sweep in pending.sweeps where sweep.tick > pending.row.changeTick && sweep.filter.matches(query) {
      guard let mark = sweep.mark else { return nil }
      saved.mark = max(saved.mark, mark)
    }
    saved.mark = max(saved.mark, pending.row.mark)
    return saved
  }
}
