/// The entries of one key type.
///
/// They are filed under their key's hash rather than the key. That stores each key once, lets one key hold two types of
/// data, and cannot trap on a key whose `==` and `hash` disagree.
final class EntryTable {
  /// Whether its keys are ``QueryKey``s, which can have options of their own.
  let declaresOptions: Bool
  /// The kind of data that its keys fetch, if they fetch themselves.
  let declaredKind: AnyValue.Type?
  /// Whether its keys are ``BatchedQueryKey``s.
  let isBatched: Bool
  /// False once its keys are known to have no options that depend on the data.
  var mayChooseOptions: Bool

  /// The first entry with each hash. The rest follow through `nextInTable`.
  private var byHash: [Int: Entry] = [:]

  init(keyType: any QueryIdentity.Type) {
    declaresOptions = keyType is any QueryKey.Type
    declaredKind = (keyType as? any QueryKey.Type)?.declaredKind
    isBatched = keyType is any BatchedQueryKey.Type
    mayChooseOptions = declaredKind != nil
  }

  var entries: [Entry] { byHash.values.flatMap { sequence(first: $0, next: \.nextInTable) } }

  /// The first entry of `key` that satisfies `isWanted`. `Key` must be the table's type.
  func first<Key: QueryIdentity>(for key: Key, where isWanted: (Entry) -> Bool) -> Entry? {
    Self.first(from: byHash[key.hashValue], for: key, where: isWanted)
  }

  /// Adds an entry. Its twin is one that holds another type of data under the same key.
  func insert<Key: QueryIdentity>(_ key: Key, kind: AnyValue.Type) -> (entry: Entry, twin: Entry?) {
    let entry = KeyedEntry(key: key, kind: kind)
    entry.nextInTable = byHash.updateValue(entry, forKey: entry.keyHash)
    return (entry, Self.first(from: entry.nextInTable, for: key) { _ in true })
  }

  func remove(_ entry: Entry) {
    guard let head = byHash[entry.keyHash] else { return }
    if head === entry {
      byHash[entry.keyHash] = entry.nextInTable
    } else {
      sequence(first: head, next: \.nextInTable).first { $0.nextInTable === entry }?.nextInTable = entry.nextInTable
    }
    entry.nextInTable = nil
    // A dictionary keeps its capacity, which would outlast a cache that was once large.
    if byHash.capacity > 64 && byHash.count * 8 < byHash.capacity { byHash = byHash.filter { _ in true } }
  }

  private static func first<Key: QueryIdentity>(from head: Entry?, for key: Key, where isWanted: (Entry) -> Bool)
    -> Entry?
  {
    var next = head
    while let entry = next {
      if unsafeDowncast(entry, to: KeyedEntry<Key>.self).typedKey == key && isWanted(entry) { return entry }
      next = entry.nextInTable
    }
    return nil
  }
}
