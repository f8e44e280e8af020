/// Knows which entries hold each row, so that a change to one costs in proportion to its copies, not to the cache.
///
/// It holds no row itself, only hashes, and each entry's parts say which of its pages to look in. Kinds of data with
/// entities are always indexed. Other kinds are indexed from the first row operation on a type that they hold, so an app
/// that uses neither pays nothing.
final class RowIndex {
  /// Why a value's rows have yet to be listed, which says how its entities compare with those that are held.
  enum Debt: Equatable {
    /// A mutation's reply, which was on its way during this time.
    case reply(Range<Stamp>)
    /// It came from the server, at this stamp unless its parts have their own.
    case server(Stamp)
    case initialData
    /// It is initial data that a reset has restored.
    case reset
  }

  /// What is known of one row. A draft compares two readings to learn whether its stamp or holders have changed.
  struct Reading: Equatable {
    let stamp: Stamp
    let holderCount: Int
    let someHolder: Entry
  }

  private struct Record {
    enum Holders {
      /// The usual case, one copy, needs no allocation.
      case one(Entry)
      case many(CopyCounts)
    }

    var holders: Holders
    /// The latest of its copies' stamps.
    var stamp: Stamp
  }

  private final class CopyCounts {
    var byEntry: [Entry: Int]

    init(_ entry: Entry) { byEntry = [entry: 1] }
  }

  private var records: [Int: Record] = [:]
  private var trackedTypes: [Any.Type] = []
  private var indexedKinds: [ObjectIdentifier: Bool] = [:]
  private var recentKind: (kind: AnyValue.Type, isIndexed: Bool)?

  /// The entries whose values came in under the lock, where rows cannot be listed. The engine does that next.
  private(set) var unindexed: [Entry: Debt] = [:]
  /// Whether the current transition has added any.
  var hasNewDebt: Bool = false

  // MARK: Finding

  func reading(of hash: Int) -> Reading? {
    guard let record = records[hash] else { return nil }
    switch record.holders {
    case .one(let entry): return Reading(stamp: record.stamp, holderCount: 1, someHolder: entry)
    case .many(let counts):
      return counts.byEntry.first.map {
        Reading(stamp: record.stamp, holderCount: counts.byEntry.count, someHolder: $0.key)
      }
    }
  }

  func holders(of hash: Int) -> [Entry] {
    switch records[hash]?.holders {
    case .one(let entry): [entry]
    case .many(let counts): Array(counts.byEntry.keys)
    case nil: []
    }
  }

  // MARK: What is indexed

  func indexes(_ kind: AnyValue.Type) -> Bool {
    if let recentKind, recentKind.kind == kind { return recentKind.isIndexed }
    let id = ObjectIdentifier(kind)
    let isIndexed = indexedKinds[id] ?? (kind.shape.holdsEntities || trackedTypes.contains(where: kind.shape.mayHold))
    indexedKinds[id] = isIndexed
    recentKind = (kind, isIndexed)
    return isIndexed
  }

  /// Indexes rows of this type from now on. The first time, that takes a look at every entry.
  func track(_ type: Any.Type, among entries: @autoclosure () -> [Entry]) {
    guard !trackedTypes.contains(where: { $0 == type }) else { return }
    trackedTypes.append(type)
    guard !(type is any QueryEntity.Type) else { return }
    (indexedKinds, recentKind) = ([:], nil)
    for entry in entries() where !entry.isRowIndexed && indexes(entry.kind) {
      entry.isRowIndexed = true
      if entry.value != nil { setDebt(.server(0), of: entry) }
    }
  }

  func setDebt(_ debt: Debt?, of entry: Entry) {
    guard debt != nil || !unindexed.isEmpty else { return }
    unindexed[entry] = debt
    if debt != nil { hasNewDebt = true }
    if unindexed.isEmpty { unindexed = [:] }
  }

  // MARK: Changing

  /// Follows a change of an entry's parts, at a cost in proportion to those that differ.
  func update(_ entry: Entry, from old: [Part], to new: [Part]) {
    var (start, oldEnd, newEnd) = (0, old.count, new.count)
    while start < min(oldEnd, newEnd) && old[start].rows == new[start].rows { start += 1 }
    while start < min(oldEnd, newEnd) && old[oldEnd - 1].rows == new[newEnd - 1].rows {
      (oldEnd, newEnd) = (oldEnd - 1, newEnd - 1)
    }
    var (old, new) = (old[start..<oldEnd], new[start..<newEnd])
    if old.count == new.count {
      let changed = old.indices.filter { !renewIfSameRows(old[$0].rows ?? [], new[$0].rows ?? []) }
      (old, new) = (changed.map { old[$0] }[...], changed.map { new[$0] }[...])
    }
    // Adding comes first, so that a row which stays keeps its record, and so its stamp.
    for part in new { for copy in part.rows ?? [] { add(copy, in: entry) } }
    for part in old { for copy in part.rows ?? [] { removeCopy(of: copy.hash, in: entry) } }
    // A dictionary keeps its capacity, which would outlast a cache that was once large.
    if !old.isEmpty && records.capacity > 64 && records.count * 8 < records.capacity {
      records = Dictionary(uniqueKeysWithValues: records.map { ($0, $1) })
    }
  }

  /// Notes that the copies of a row were the server's at `stamp`.
  func renew(_ hash: Int, to stamp: Stamp) {
    if let index = records.index(forKey: hash) { records.values[index].stamp = max(records.values[index].stamp, stamp) }
  }

  /// Most changes leave a part with the rows that it had, and give only some of them new stamps.
  private func renewIfSameRows(_ old: [Part.RowCopy], _ new: [Part.RowCopy]) -> Bool {
    guard old != new else { return true }
    guard old.elementsEqual(new, by: { $0.hash == $1.hash }) else { return false }
    for (before, after) in zip(old, new) where before.stamp != after.stamp { renew(after.hash, to: after.stamp) }
    return true
  }

  private func add(_ copy: Part.RowCopy, in entry: Entry) {
    guard let index = records.index(forKey: copy.hash) else {
      records[copy.hash] = Record(holders: .one(entry), stamp: copy.stamp)
      return
    }
    let record = records.values[index]
    let counts =
      switch record.holders {
      case .one(let first): CopyCounts(first)
      case .many(let counts): counts
      }
    counts.byEntry[entry, default: 0] += 1
    records.values[index] = Record(holders: .many(counts), stamp: max(record.stamp, copy.stamp))
  }

  private func removeCopy(of hash: Int, in entry: Entry) {
    assert(records[hash] != nil, "Every row of an entry's parts is in the index.")
    guard case .many(let counts)? = records[hash]?.holders else {
      records[hash] = nil
      return
    }
    counts.byEntry[entry] = counts.byEntry[entry].flatMap { $0 > 1 ? $0 - 1 : nil }
    if counts.byEntry.count == 1, let (last, count) = counts.byEntry.first, count == 1 {
      records[hash]?.holders = .one(last)
    }
  }
}
