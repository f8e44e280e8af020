/// The entries of one key type, in a hash table with linear probing.
///
/// A `Dictionary` would store each key a second time, and could not hold one key under two types of data.
final class EntryTable {
  /// The hash is beside the entry, so that probing and growing touch no other entry's memory.
  private struct Slot {
    var hash: Int = 0
    var entry: Entry?
  }

  private static var minimumCapacity: Int { 8 }

  /// Whether its keys are ``QueryKey``s, which can have options of their own.
  let declaresOptions: Bool
  /// The kind of data that its keys fetch, if they fetch themselves.
  let declaredKind: AnyValue.Type?

  @exclusivity(unchecked) private var slots: ContiguousArray<Slot> = ContiguousArray(
    repeating: Slot(), count: minimumCapacity)
  @exclusivity(unchecked) private var count: Int = 0

  init(keyType: any QueryIdentity.Type) {
    declaresOptions = keyType is any QueryKey.Type
    declaredKind = (keyType as? any InfiniteQueryKey.Type)?.pagesKind ?? (keyType as? any QueryKey.Type)?.outputKind
  }

  var entries: [Entry] { slots.compactMap(\.entry) }

  /// The first entry of `key` that satisfies `isWanted`. `Key` must be the table's type.
  @inline(__always)
  func first<Key: QueryIdentity>(for key: Key, where isWanted: (Entry) -> Bool) -> Entry? {
    first(for: key, hash: key.hashValue, where: isWanted)
  }

  func insert<Key: QueryIdentity>(_ key: Key, kind: AnyValue.Type) -> (entry: Entry, twin: Entry?) {
    let entry: Entry = KeyedEntry(key: key, kind: kind)
    let twin: Entry? = first(for: key, hash: entry.keyHash) { _ in true }
    count += 1
    if count * 4 > slots.count * 3 { resize(to: slots.count * 2) }
    slots[vacancy(for: entry.keyHash)] = Slot(hash: entry.keyHash, entry: entry)
    return (entry, twin)
  }

  func remove(_ entry: Entry) {
    let mask: Int = slots.count - 1
    var gap: Int = entry.keyHash & mask
    while slots[gap].entry !== entry { gap = (gap + 1) & mask }
    slots[gap].entry = nil
    // Each later entry of the run moves into the gap, unless that would put it before its home.
    var index: Int = (gap + 1) & mask
    while slots[index].entry != nil {
      if (index &- slots[index].hash) & mask >= (index &- gap) & mask {
        slots.swapAt(gap, index)
        gap = index
      }
      index = (index + 1) & mask
    }
    count -= 1
    if count * 8 < slots.count && slots.count > EntryTable.minimumCapacity { resize(to: slots.count / 2) }
  }

  @inline(__always)
  private func first<Key: QueryIdentity>(for key: Key, hash: Int, where isWanted: (Entry) -> Bool) -> Entry? {
    let mask: Int = slots.count - 1
    var index: Int = hash & mask
    while slots[index].entry != nil {
      if slots[index].hash == hash, let entry: Entry = slots[index].entry,
        unsafeDowncast(entry, to: KeyedEntry<Key>.self).typedKey == key && isWanted(entry)
      {
        return entry
      }
      index = (index + 1) & mask
    }
    return nil
  }

  private func vacancy(for hash: Int) -> Int {
    let mask: Int = slots.count - 1
    var index: Int = hash & mask
    while slots[index].entry != nil { index = (index + 1) & mask }
    return index
  }

  private func resize(to capacity: Int) {
    var old: ContiguousArray<Slot> = ContiguousArray(repeating: Slot(), count: capacity)
    swap(&old, &slots)
    // Swapping moves an entry without counting a reference.
    for index in old.indices where old[index].entry != nil {
      let target: Int = vacancy(for: old[index].hash)
      swap(&old[index], &slots[target])
    }
  }
}
