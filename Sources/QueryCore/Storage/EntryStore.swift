/// Every entry of a client, found by key, key type, tag or path without a scan.
struct EntryStore {
  private let pathTable: EntryTable
  /// By key type. The types of the path family all lead to `pathTable`.
  private var tables: [ObjectIdentifier: EntryTable] = [:]
  /// The last table used, as a list reads many keys of one type in a row.
  private var recent: (keyType: ObjectIdentifier, table: EntryTable)
  private var tagged: [String: Set<Entry>] = [:]
  /// Nil until the first filter by prefix.
  private(set) var pathIndex: PathIndex?

  init() {
    pathTable = EntryTable(keyType: QueryPath.self)
    recent = (ObjectIdentifier(QueryPath.self), pathTable)
  }

  var all: [Entry] { tables.values.filter { $0 !== pathTable }.flatMap(\.entries) + pathTable.entries }

  mutating func entry(for key: some QueryIdentity, kind: AnyValue.Type) -> Entry? {
    first(for: key) { $0.kind == kind }
  }

  /// The key's entries, one for each type of data.
  mutating func entries(for key: some QueryIdentity) -> [Entry] {
    var entries: [Entry] = []
    _ = first(for: key) { entry in
      entries.append(entry)
      return false
    }
    return entries
  }

  mutating func entries(ofType keyType: any QueryIdentity.Type) -> [Entry] { table(for: keyType).entries }

  func entries(tagged tag: String) -> [Entry] { tagged[tag].map(Array.init) ?? [] }

  /// Adds an entry. Its twin is one that holds another type of data under the same key.
  mutating func insert<Key: QueryIdentity>(_ key: Key, kind: AnyValue.Type) -> (entry: Entry, twin: Entry?) {
    let table: EntryTable = table(for: Key.self)
    let (entry, twin): (Entry, Entry?) =
      table === pathTable ? table.insert(key.queryPath, kind: kind) : table.insert(key, kind: kind)
    entry.isStored = true
    pathIndex?.expect(entry)
    return (entry, twin)
  }

  mutating func remove(_ entry: Entry, effects: inout Effects) {
    table(for: entry.keyType).remove(entry)
    entry.isStored = false
    pathIndex?.remove(entry, effects: &effects)
    for tag in entry.existingDetails?.tags ?? [] {
      tagged[tag]?.remove(entry)
      if tagged[tag]?.isEmpty == true { tagged[tag] = nil }
    }
  }

  mutating func add(_ tags: Set<String>, to entry: Entry) {
    for tag in tags where entry.details.tags.insert(tag).inserted { tagged[tag, default: []].insert(entry) }
  }

  /// The entries whose paths the index has yet to be given.
  mutating func unindexedEntries() -> [Entry] {
    if pathIndex == nil { pathIndex = PathIndex(expecting: all) }
    return pathIndex?.expected ?? []
  }

  @inline(__always)
  private mutating func first<Key: QueryIdentity>(for key: Key, where isWanted: (Entry) -> Bool) -> Entry? {
    let table: EntryTable = table(for: Key.self)
    return table === pathTable
      ? table.first(for: key.queryPath, where: isWanted) : table.first(for: key, where: isWanted)
  }

  @inline(__always)
  mutating func table(for keyType: any QueryIdentity.Type) -> EntryTable {
    if recent.keyType != ObjectIdentifier(keyType) { switchTable(to: keyType) }
    return recent.table
  }

  private mutating func switchTable(to keyType: any QueryIdentity.Type) {
    let id: ObjectIdentifier = ObjectIdentifier(keyType)
    if let table: EntryTable = tables[id] {
      recent = (id, table)
    } else {
      recent = (
        id, keyType is any PathFamily.Type ? pathTable : EntryTable(keyType: keyType)
      )
      tables[id] = recent.table
    }
  }
}
