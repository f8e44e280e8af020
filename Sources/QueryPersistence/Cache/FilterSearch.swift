import QueryCore

/// Finds the saved rows that a filter picks, through an index where it can and by decoding keys where it must.
struct FilterSearch {
  let storage: any Storage
  let catalog: KeyCatalog

  /// `unwritten` are the entries that will be saved just before the selections are used.
  func selections(for filter: QueryFilter, unwritten: [StoredEntry.ID: CachedQuery]) throws -> [StoredEntry.Selection] {
    try candidates(for: filter.scope).flatMap { candidates -> [StoredEntry.Selection] in
      if candidates.allMatch && filter.condition == nil { return [candidates.selection] }
      let written = try storage.tags(of: candidates.selection).compactMap { id, tags in
        unwritten[id] == nil && picks(id, tags: tags, with: filter) ? id : nil
      }
      return (written + unwritten.filter { filter.matches($0.value) }.keys).map { .entry($0) }
    }
  }

  private typealias Candidates = (selection: StoredEntry.Selection, allMatch: Bool)

  private func candidates(for scope: QueryFilter.Scope) -> [Candidates] {
    switch scope {
    case .all: [(.all, true)]
    // The client marks the rows that could hold an entity by its type.
    case .row: []
    case .tag(let tag): [(.tag(tag), true)]
    case .exact(let key): row(of: key)
    case .type(let type): rows(of: type, allMatch: true)
    case .prefix(let path, let key): row(of: key) + rows(under: path, from: key)
    }
  }

  private func rows(under path: QueryPath, from key: any QueryIdentity) -> [Candidates] {
    guard let first = path.parts.first else { return [(.all, true)] }
    let saved = SavedPath(path)
    let declared: [Candidates] = [(.path(saved.text), saved.isExact)]
    guard case .type(let root) = first else { return declared }
    // A filter such as `.key(BookQuery(id: 1))` can match only that key, so the type's other rows need no scan.
    if root == type(of: key), Self.path(path, holdsAllOf: key) { return declared }
    return declared + rows(of: root, allMatch: false)
  }

  private func row(of key: any QueryIdentity) -> [Candidates] {
    guard let key = key as? any PersistentQueryKey,
      let id = try? catalog.id(of: key)
    else { return [] }
    return [(.entry(id), true)]
  }

  private func rows(of type: Any.Type, allMatch: Bool) -> [Candidates] {
    guard let type = type as? any PersistentQueryKey.Type,
      let name = try? catalog.name(of: type)
    else { return [] }
    return [(.named(name), allMatch)]
  }

  private func picks(_ id: StoredEntry.ID, tags: Set<String>, with filter: QueryFilter) -> Bool {
    if let key = catalog.key(for: id) {
      return filter.matches(key.standIn(tags: tags))
    }
    // This launch has not met the key's type, so only the filter's condition can still rule the row out.
    return filter.condition?(CachedQuery(absent: QueryPath(), tags: tags)) ?? true
  }

  /// Whether `path` is the whole default path of `key`, and that leaves out none of its values.
  private static func path(_ path: QueryPath, holdsAllOf key: any QueryIdentity) -> Bool {
    let mirror = Mirror(reflecting: key)
    var values = mirror.children
    if mirror.displayStyle == .enum, let payload = values.first.map({ Mirror(reflecting: $0.value) }),
      payload.displayStyle == .tuple
    {
      values = payload.children
    }
    return mirror.displayStyle != .class && path == key.queryPath && values.allSatisfy { $0.value is any Hashable }
  }
}

extension PersistentQueryKey {
  /// What a filter sees of the key's saved row.
  func standIn(tags: Set<String>) -> CachedQuery {
    guard let type = persistentDataType else { return CachedQuery(absent: self, tags: tags) }
    return CachedQuery(saved: self, holding: type, tags: tags)
  }
}
