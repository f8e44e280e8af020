/// The entries of one key type, in a hash table with linear probing.
///
/// A `Dictionary` would store each key a second time, and could not hold one key under two types of data.
final class EntryTable {
  private static var minimumCapacity: Int { 8 }

  @exclusivity(unchecked) private var slots: ContiguousArray<Entry?> = ContiguousArray(
    repeating: nil, count: minimumCapacity)
  @exclusivity(unchecked) private var count: Int = 0

  let declaresOptions: Bool

  init(declaresOptions: Bool) { self.declaresOptions = declaresOptions }

  var entries: [Entry] { slots.compactMap { $0 } }

  /// The first entry of `key` that satisfies `isWanted`. `Key` must be the table's type.
  @inline(__always)
  func first<Key: QueryIdentity>(for key: Key, where isWanted: (Entry) -> Bool) -> Entry? {
    first(for: key, hash: key.hashValue, where: isWanted)
  }

  @inline(__always)
  private func first<Key: QueryIdentity>(for key: Key, hash: Int, where isWanted: (Entry) -> Bool) -> Entry? {
    let mask: Int = slots.count - 1
    var index: Int = hash & mask
    while let entry: Entry = slots[index] {
      if entry.keyHash == hash && unsafeDowncast(entry, to: KeyedEntry<Key>.self).typedKey == key && isWanted(entry) {
        return entry
      }
      index = (index + 1) & mask
    }
    return nil
  }

  func insert<Key: QueryIdentity>(_ key: Key, kind: AnyValue.Type) -> (entry: Entry, twin: Entry?) {
    let entry: Entry = KeyedEntry(key: key, kind: kind)
    let twin: Entry? = first(for: key, hash: entry.keyHash) { _ in true }
    count += 1
    if count * 4 > slots.count * 3 { resize(to: slots.count * 2) }
    place(entry)
    return (entry, twin)
  }

  func remove(_ entry: Entry) {
    let mask: Int = slots.count - 1
    var gap: Int = entry.keyHash & mask
    while slots[gap] !== entry { gap = (gap + 1) & mask }
    // Each later entry of the run moves into the gap, unless that would put it before its home.
    var index: Int = (gap + 1) & mask
    while let later: Entry = slots[index] {
      if (index &- later.keyHash) & mask >= (index &- gap) & mask {
        slots[gap] = later
        gap = index
      }
      index = (index + 1) & mask
    }
    slots[gap] = nil
    count -= 1
    if count * 8 < slots.count && slots.count > EntryTable.minimumCapacity { resize(to: slots.count / 2) }
  }

  private func place(_ entry: Entry) {
    let mask: Int = slots.count - 1
    var index: Int = entry.keyHash & mask
    while slots[index] != nil { index = (index + 1) & mask }
    slots[index] = entry
  }

  private func resize(to capacity: Int) {
    let old: ContiguousArray<Entry?> = slots
    slots = ContiguousArray(repeating: nil, count: capacity)
    for case let entry? in old { place(entry) }
  }
}
