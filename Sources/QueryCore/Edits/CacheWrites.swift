/// What the server has said about cached data: in a mutation's reply, or in a push that is given to `QueryClient.write`.
///
/// The changes are made in order, beneath any pending optimistic edits. Only `set` creates an entry or changes its age.
///
/// A reply takes the place of its mutation's edits, so that no refetch is needed. Where another mutation of the same entry
/// overlapped, it may be out of date. It is then not written there, and the entry is refetched instead.
public struct CacheWrites {
  enum Operation: Sendable {
    case set(any QueryIdentity, AnyValue)
    case edit(Edit)
    case invalidate(QueryFilter)

    var edit: Edit? { if case .edit(let edit) = self { edit } else { nil } }

    /// Keys and filters are translated as they are looked up, which leaves only edits.
    func translated(by ids: ResolvedIDs) -> Operation { edit.map { .edit($0.translated(by: ids)) } ?? self }
  }

  private(set) var operations: [Operation] = []

  package init() {}

  /// Stores the data of a key that fetches itself, as if it had just been fetched.
  public mutating func set<Key: QueryKey>(_ key: Key, to data: Key.Output) { operations.append(.set(key, Box(data))) }

  /// Stores data under any key, as if it had just been fetched.
  public mutating func set<Value: Sendable>(key: some QueryIdentity, to data: Value) {
    operations.append(.set(key, Box(data)))
  }

  /// Changes the cached data of a key that fetches itself, if there is any. Its age stays.
  public mutating func edit<Key: QueryKey>(_ key: Key, _ change: @escaping @Sendable (inout Key.Output) -> Void) {
    add { $0.edit(key, change) }
  }

  /// Changes the cached pages of a key that declares its paging, if there are any. Their age stays.
  public mutating func edit<Key: InfiniteQueryKey>(
    _ key: Key, _ change: @escaping @Sendable (inout InfiniteData<Key.Page, Key.PageParam>) -> Void
  ) {
    add { $0.edit(key, change) }
  }

  /// Changes each entry that a filter picks and that holds a `Value`. Its age stays.
  public mutating func edit<Value: Sendable>(
    _ filter: QueryFilter, as type: Value.Type, _ change: @escaping @Sendable (inout Value) -> Void
  ) {
    add { $0.edit(filter, as: type, change) }
  }

  /// Changes the row with an id wherever the filter's entries hold it. Every copy of an entity follows.
  ///
  /// Prefer ``replaceRow(_:in:)`` where the server sends the row: unlike a closure, that cannot count twice.
  public mutating func editRow<Row: Identifiable & Sendable>(
    _ type: Row.Type, id: Row.ID, in filter: QueryFilter = .all, _ change: @escaping @Sendable (inout Row) -> Void
  ) where Row.ID: Sendable {
    add { $0.editRow(type, id: id, in: filter, change) }
  }

  /// Replaces the row with the same id wherever the filter's entries hold it. An entity is replaced everywhere.
  public mutating func replaceRow<Row: Identifiable & Sendable>(_ row: Row, in filter: QueryFilter = .all)
  where Row.ID: Sendable {
    let change = RowChange(RowKey(of: row), .replace(row))
    operations.append(.edit(Edit(change.isOfEntity ? .all : filter, row: change)))
  }

  /// Takes the row with an id out of each list that the filter's entries hold.
  public mutating func removeRow<Row: Identifiable & Sendable>(
    _ type: Row.Type, id: Row.ID, in filter: QueryFilter = .all
  ) where Row.ID: Sendable {
    add { $0.removeRow(type, id: id, in: filter) }
  }

  /// Adds a row at one end of each of the filter's lists. In a list that has a row with its id, it replaces that.
  public mutating func insertRow<Row: Identifiable & Sendable>(_ row: Row, into filter: QueryFilter, at end: ListEnd)
  where Row.ID: Sendable {
    add { $0.insertRow(row, into: filter, at: end) }
  }

  /// Invalidates the entries that a filter picks, and refetches the active ones.
  ///
  /// In a push it restarts no fetch: one that is running lands, still stale, and one more follows.
  public mutating func invalidate(_ filter: QueryFilter) { operations.append(.invalidate(filter)) }

  private mutating func add(_ make: (inout OptimisticEdits) -> Void) {
    var edits = OptimisticEdits()
    make(&edits)
    operations += edits.edits.map(Operation.edit)
  }
}
