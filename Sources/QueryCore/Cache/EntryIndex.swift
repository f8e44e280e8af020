/// Every entry of a client, found by key, key type, tag or path at a cost in proportion to the matches.
final class EntryIndex {
  private let transition: Transition
  private let pathTable: EntryTable
  /// By key type. The types of the path family all lead to `pathTable`.
  private var tables: [ObjectIdentifier: EntryTable] = [:]
  /// The last table used, as a list reads many keys of one type in a row.
  private var recent: (keyType: ObjectIdentifier, table: EntryTable)
  private var tagged: [String: Set<Entry>] = [:]
  /// The tags that spell each local id.
  private var localTags: [LocalID: Set<String>] = [:]
  /// Nil until the first filter by prefix.
  private var paths: PathIndex?
  private(set) var count: Int = 0

  /// Nil until an id has been resolved. From then on a key that holds it is filed, and found, under the server's.
  var resolvedIDs: ResolvedIDs?

  init(transition: Transition) {
    self.transition = transition
    pathTable = EntryTable(keyType: QueryPath.self)
    recent = (ObjectIdentifier(QueryPath.self), pathTable)
  }

  // MARK: Finding

  var all: [Entry] { tables.values.filter { $0 !== pathTable }.flatMap(\.entries) + pathTable.entries }

  func entry(for key: some QueryIdentity, kind: AnyValue.Type) -> Entry? { first(for: key) { $0.kind == kind } }

  /// Passes over an entry that was filed under a local id before that was resolved.
  func successor(for key: some QueryIdentity, kind: AnyValue.Type) -> Entry? {
    resolvedIDs?.resolving(.hash) { entry(for: key, kind: kind) }
  }

  /// The key's entries, one for each type of data.
  func entries(for key: some QueryIdentity) -> [Entry] {
    var entries: [Entry] = []
    _ = first(for: key) { entry in
      if !entries.contains(entry) { entries.append(entry) }
      return false
    }
    return entries
  }

  /// The entries in a scope. For a prefix, ``entriesWithoutPaths(for:)`` must be empty.
  func entries(in scope: QueryFilter.Scope) -> [Entry] {
    switch scope {
    case .all: return all
    case .exact(let key): return entries(for: key)
    case .type(let type): return table(for: type).entries
    // The row index answers this one.
    case .row: return []
    case .tag(let tag): return tagged[tag].map(Array.init) ?? []
    case .prefix(let path, let key):
      let own = entries(for: key).filter { $0.path?.starts(with: path) != true }
      return (paths?.entries(under: path) ?? []) + own
    }
  }

  /// The entries whose paths must be worked out, outside the lock, before `scope` can be searched.
  func entriesWithoutPaths(for scope: QueryFilter.Scope) -> [Entry] {
    guard case .prefix = scope else { return [] }
    if paths == nil { paths = PathIndex(expecting: all) }
    return paths?.expected ?? []
  }

  func table(for keyType: any QueryIdentity.Type) -> EntryTable {
    let id = ObjectIdentifier(keyType)
    if recent.keyType == id { return recent.table }
    let table = tables[id] ?? (keyType is any PathFamily.Type ? pathTable : EntryTable(keyType: keyType))
    tables[id] = table
    recent = (id, table)
    return table
  }

  private func first<Key: QueryIdentity>(for key: Key, where isWanted: (Entry) -> Bool) -> Entry? {
    if let entry = firstAsSpelled(for: key, where: isWanted) { return entry }
    return resolvedIDs?.resolving(.hash) { firstAsSpelled(for: key, where: isWanted) }
  }

  private func firstAsSpelled<Key: QueryIdentity>(for key: Key, where isWanted: (Entry) -> Bool) -> Entry? {
    LockRule.assertLocked()
    let table = table(for: Key.self)
    return table === pathTable
      ? table.first(for: key.queryPath, where: isWanted) : table.first(for: key, where: isWanted)
  }

  // MARK: Changing

  /// Adds an entry. Its twin is one that holds another type of data under the same key.
  func insert<Key: QueryIdentity>(_ key: Key, kind: AnyValue.Type) -> (entry: Entry, twin: Entry?) {
    let table = table(for: Key.self)
    func file() -> (entry: Entry, twin: Entry?) {
      table === pathTable ? table.insert(key.queryPath, kind: kind) : table.insert(key, kind: kind)
    }

    let (entry, twin) = resolvedIDs?.resolving(.hash, file) ?? file()
    assert(twin?.kind != kind, "A key has one entry for each type of data.")
    entry.isCached = true
    count += 1
    paths?.expect(entry)
    return (entry, twin)
  }

  func remove(_ entry: Entry) {
    table(for: entry.keyType).remove(entry)
    entry.isCached = false
    count -= 1
    paths?.remove(entry, retire: transition.retire)
    for tag in entry.tags { unlist(entry, under: tag) }
  }

  func remove(_ tags: Set<String>, from entry: Entry) {
    for tag in tags where entry.details.tags.remove(tag) != nil { unlist(entry, under: tag) }
  }

  private func unlist(_ entry: Entry, under tag: String) {
    tagged[tag]?.remove(entry)
    guard tagged[tag]?.isEmpty == true else { return }
    tagged[tag] = nil
    for id in LocalID.spelled(in: tag) {
      localTags[id]?.remove(tag)
      if localTags[id]?.isEmpty == true { localTags[id] = nil }
    }
  }

  func add(_ tags: Set<String>, to entry: Entry) {
    guard !tags.isEmpty else { return }
    let translated = resolvedIDs.map { tags.map($0.translated(name:)) } ?? []
    for tag in tags.union(translated) where entry.details.tags.insert(tag).inserted {
      tagged[tag, default: []].insert(entry)
      for id in LocalID.spelled(in: tag) { localTags[id, default: []].insert(tag) }
    }
  }

  /// For each tag that contains the local id, adds the same tag with the server's id, which is what filters look for.
  func didResolve(_ id: LocalID, in ids: ResolvedIDs) {
    resolvedIDs = ids
    for tag in localTags[id] ?? [] {
      let translated = ids.translated(name: tag)
      for entry in tagged[tag] ?? [] { add([translated], to: entry) }
    }
  }

  func setPath(_ path: QueryPath, of entry: Entry) { paths?.insert(entry, at: path) }
}
