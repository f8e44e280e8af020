/// Picks entries out of the cache.
///
/// Finding entries by key, prefix, type or tag costs in proportion to the matches, not to the cache. Conditions on
/// their state narrow such a filter:
///
/// ```swift
/// await client.refetchQueries(filter: .tag("books").active().stale())
/// ```
public struct QueryFilter: Sendable, CustomStringConvertible {
  /// The part of a filter that an index answers.
  package enum Scope: Sendable {
    case all
    case exact(any QueryIdentity)
    /// The key comes along because equal keys can reflect differently, and a key always matches itself.
    case prefix(QueryPath, key: any QueryIdentity)
    case type(any QueryIdentity.Type)
    case tag(String)
    /// The entries in memory that may hold a row.
    case row(RowKey)
  }

  package let scope: Scope
  /// The part of a filter that is app code, or depends on an entry's state.
  package private(set) var condition: (@Sendable (CachedQuery) -> Bool)?
  /// Set by ``translated(by:)``, for keys that could not be.
  private var resolvedIDs: ResolvedIDs?

  private init(scope: Scope, condition: (@Sendable (CachedQuery) -> Bool)? = nil) {
    self.scope = scope
    self.condition = condition
  }

  /// Every entry.
  public static var all: Self { Self(scope: .all) }

  /// The entries whose paths start with that of `key`, or with `exact` only those of `key` itself.
  public static func key(_ key: some QueryIdentity, exact: Bool = false) -> Self {
    Self(scope: exact ? .exact(key) : .prefix(key.queryPath, key: key))
  }

  /// The entries whose keys are of one type and, if given, satisfy a condition.
  public static func type<Key: QueryIdentity>(_ type: Key.Type, where: (@Sendable (Key) -> Bool)? = nil) -> Self {
    let filter = Self(scope: .type(type))
    guard `where` != nil || type is any PathFamily.Type else { return filter }
    return filter.where { $0.typedKey(as: type).map { `where`?($0) ?? true } ?? false }
  }

  /// The entries that have been given a tag.
  public static func tag(_ tag: String) -> Self { Self(scope: .tag(tag)) }

  /// The entries in memory that show a copy of an entity, at any depth.
  ///
  /// An entry that is only on disk cannot be searched, so it is made stale if its type could hold such an entity.
  public static func holding<Entity: QueryEntity>(_ type: Entity.Type, id: Entity.ID) -> Self {
    holding(RowKey(type, id: id))
  }

  package static func holding(_ key: RowKey) -> Self {
    Self(scope: .row(key)) { query in
      let names = ResolvedIDs.scope.map { key.translated(by: $0.ids).names } ?? [key]
      return names.contains { query.state.data.resolveRevision()?.rows(for: [$0]).isEmpty == false }
    }
  }

  /// The entries that satisfy a condition. This one looks at every entry.
  public static func `where`(_ isIncluded: @escaping @Sendable (CachedQuery) -> Bool) -> Self { all.where(isIncluded) }

  /// Those of this filter's entries that also satisfy a condition.
  public func `where`(_ isIncluded: @escaping @Sendable (CachedQuery) -> Bool) -> Self {
    var filter = self
    filter.condition = { [condition] in condition?($0) != false && isIncluded($0) }
    return filter
  }

  /// Those of this filter's entries that have, or with `false` lack, an enabled and visible observer.
  public func active(_ isActive: Bool = true) -> Self { self.where { $0.isActive == isActive } }

  /// Those of this filter's entries that are stale, or with `false` fresh.
  public func stale(_ isStale: Bool = true) -> Self { self.where { $0.isStale == isStale } }

  /// Whether the filter picks `query`.
  public func matches(_ query: CachedQuery) -> Bool {
    LockRule.assertUnlocked()
    let isInScope = resolvedIDs?.resolving(.equality) { scopeIncludes(query) } ?? scopeIncludes(query)
    return isInScope && condition?(query) != false
  }

  /// What the filter picks, for logs.
  public var description: String {
    let name: String =
      switch scope {
      case .all: "all"
      case .exact(let key): "key \(key.canonical)"
      case .prefix(let path, _): "prefix \(path)"
      case .type(let type): "type \(type)"
      case .tag(let tag): "tag \(tag)"
      case .row(let key): "holders of \(key)"
      }
    if case .row = scope { return name }
    return condition == nil ? name : "\(name) with a condition"
  }

  var picksAll: Bool { if case .all = scope { condition == nil } else { false } }

  var namesKey: Bool {
    switch scope {
    case .exact, .prefix: true
    case .all, .type, .tag, .row: false
    }
  }

  /// Exactly one entry, even if its key is used with other types of data too.
  package static func entry(_ query: CachedQuery) -> Self { entry(query.key, kind: query.kind) }

  package static func entry(_ key: any QueryIdentity, kind: AnyValue.Type) -> Self {
    self.key(key, exact: true).where { $0.kind == kind }
  }

  /// A prefix in which empty strings at the end stand for "any".
  static func wildcard(_ key: some QueryIdentity) -> Self {
    Self(scope: .prefix(key.queryPath.droppingWildcards, key: key))
  }

  /// The same filter, for which a resolved id and the server's are one. Calls app code.
  func translated(by ids: ResolvedIDs) -> Self {
    guard resolvedIDs == nil, !ids.isEmpty else { return self }
    func translate(_ key: some QueryIdentity) -> any QueryIdentity { ids.translated(key: key) }
    let scope: Scope =
      switch scope {
      case .exact(let key): .exact(translate(key))
      case .prefix(let path, let key): .prefix(path.translated(by: ids), key: translate(key))
      case .row(let key): .row(key.translated(by: ids))
      case .tag(let tag): .tag(ids.translated(name: tag))
      case .all, .type: scope
      }
    var filter = Self(scope: scope)
    filter.resolvedIDs = ids
    if let condition { filter.condition = { query in ids.resolving(.equality) { condition(query) } } }
    return filter
  }

  private func scopeIncludes(_ query: CachedQuery) -> Bool {
    switch scope {
    case .all, .row: true
    case .exact(let key): key.isSameKey(as: query.key)
    case .prefix(let path, let key): key.isSameKey(as: query.key) || query.key.queryPath.starts(with: path)
    case .type(let type): Swift.type(of: query.key) == (type is any PathFamily.Type ? QueryPath.self : type)
    case .tag(let tag):
      query.tags.contains(tag) || resolvedIDs.map { query.tags.map($0.translated(name:)).contains(tag) } == true
    }
  }
}

/// Which invalidated entries are refetched at once. The others fetch when next observed.
public struct RefetchType: Sendable, Hashable {
  /// Those with an enabled and visible observer.
  public static var active: Self { Self(includesActive: true, includesInactive: false) }
  /// Those without one.
  public static var inactive: Self { Self(includesActive: false, includesInactive: true) }
  /// Both.
  public static var all: Self { Self(includesActive: true, includesInactive: true) }
  /// Neither.
  public static var none: Self { Self(includesActive: false, includesInactive: false) }

  let includesActive: Bool
  let includesInactive: Bool
}
