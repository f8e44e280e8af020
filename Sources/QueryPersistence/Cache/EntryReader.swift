import Foundation
import QueryCore

/// Reads one key's saved value, as the changes that are not yet on disk would leave it.
struct EntryReader {
  let storage: any Storage
  let catalog: KeyCatalog

  /// `pending` must be taken before this is called: a change may then be seen twice, but never missed.
  func value(for key: any PersistentQueryKey, kind: AnyValue.Type, pending: Backlog.Outlook) throws -> SavedValue? {
    var found: SavedValue?
    switch pending.row.fate {
    case .saved(let value): found = value
    case .removed: found = nil
    case .kept where pending.isWiped: found = nil
    case .kept: found = try storage.entry(try catalog.id(of: key))?.decoded(for: key, kind: kind)
    }
    guard var saved: SavedValue = found else { return nil }

    let query: CachedQuery = CachedQuery(absent: key, kind: kind, tags: saved.tags)
    for sweep in pending.sweeps where sweep.tick > pending.row.fateTick && sweep.filter.matches(query) {
      if sweep.removes { return nil }
      saved.isInvalidated = true
    }
    if pending.row.isInvalidated { saved.isInvalidated = true }
    return saved
  }
}
