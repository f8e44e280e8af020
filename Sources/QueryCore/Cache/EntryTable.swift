/// The entries of one key type, in a hash table with linear probing.
///
/// A `Dictionary` by key would store each key twice, could not hold one key under two types of data, and would trap on a
/// key whose `==` and `hash` disagree. One by hash has to hash twice, which measures a quarter slower for a read.
final class EntryTable {
  /// Whether its keys are ``QueryKey``s, which can have options of their own.
  let declaresOptions: Bool
  /// The kind of data that its keys fetch, if they fetch themselves.
  let declaredKind: AnyValue.Type?
  /// Whether its keys are ``BatchedQueryKey``s.
  let isBatched: Bool
  /// False once its keys are known to have no options that depend on the data.
  var mayChooseOptions: Bool

  private var slots: Slots = Slots()

  init(keyType: any QueryIdentity.Type) {
    declaresOptions = keyType is any QueryKey.Type
    declaredKind = (keyType as? any QueryKey.Type)?.declaredKind
    isBatched = keyType is any BatchedQueryKey.Type
    mayChooseOptions = declaredKind != nil
  }

  var entries: [Entry] { slots.entries }

  /// The first entry of `key` that satisfies `isWanted`. `Key` must be the table's type.
  func first<Key: QueryIdentity>(for key: Key, where isWanted: (Entry) -> Bool) -> Entry? {
    slots.first(for: key, hash: key.hashValue, where: isWanted)
  }

  /// Adds an entry. Its twin is one that holds another type of data under the same key.
  func insert<Key: QueryIdentity>(_ key: Key, kind: AnyValue.Type) -> (entry: Entry, twin: Entry?) {
    let entry = KeyedEntry(key: key, kind: kind)
    let twin = slots.first(for: key, hash: entry.keyHash) { _ in true }
    slots.insert(entry)
    return (entry, twin)
  }

  func remove(_ entry: Entry) { slots.remove(entry) }
}

/// The hash table itself. As a struct, it costs one exclusivity check for each call, and not one for each slot.
private struct Slots {
  /// The hash is beside the entry, so that probing and growing touch no other entry's memory.
  private struct Slot {
    var hash: Int = 0
    var entry: Entry?
  }

  private static var minimumCapacity: Int { 8 }

  /// Their number is a power of two, and at least a quarter of them are empty.
  private var slots: ContiguousArray<Slot> = ContiguousArray(repeating: Slot(), count: minimumCapacity)
  private var count: Int = 0

  var entries: [Entry] { slots.compactMap(\.entry) }

  mutating func insert(_ entry: Entry) {
    count += 1
    if count * 4 > slots.count * 3 { resize(to: slots.count * 2) }
    var slot = Slot(hash: entry.keyHash, entry: entry)
    place(&slot)
  }

  mutating func remove(_ entry: Entry) {
    var gap = wrap(entry.keyHash)
    while slots[gap].entry !== entry {
      guard slots[gap].entry != nil else { return }
      gap = wrap(gap + 1)
    }
    var removed = Slot()
    swap(&slots[gap], &removed)
    // Each later entry of the run moves into the gap, unless that would put it before its home.
    var index = wrap(gap + 1)
    while slots[index].entry != nil {
      if wrap(index &- slots[index].hash) >= wrap(index - gap) {
        slots.swapAt(gap, index)
        gap = index
      }
      index = wrap(index + 1)
    }
    count -= 1
    if count * 8 < slots.count && slots.count > Self.minimumCapacity { resize(to: slots.count / 2) }
  }

  func first<Key: QueryIdentity>(for key: Key, hash: Int, where isWanted: (Entry) -> Bool) -> Entry? {
    var index = wrap(hash)
    while slots[index].entry != nil {
      if slots[index].hash == hash, let entry = slots[index].entry,
        unsafeDowncast(entry, to: KeyedEntry<Key>.self).typedKey == key && isWanted(entry)
      {
        return entry
      }
      index = wrap(index + 1)
    }
    return nil
  }

  private func wrap(_ index: Int) -> Int { index & (slots.count - 1) }

  /// Moves an entry into the first empty slot from its home on.
  private mutating func place(_ slot: inout Slot) {
    var index = wrap(slot.hash)
    while slots[index].entry != nil { index = wrap(index + 1) }
    swap(&slots[index], &slot)
  }

  private mutating func resize(to capacity: Int) {
    var old = ContiguousArray(repeating: Slot(), count: capacity)
    swap(&old, &slots)
    for index in old.indices where old[index].entry != nil { place(&old[index]) }
  }
}
