/// What a mutation's reply says about cached data, written in place of its optimistic edits so that no refetch is
/// needed.
///
/// Where another mutation of the same entry overlapped this one, the reply may be out of date. It is then not
/// written there, and the entry is refetched instead.
public struct CacheWrites {
  private(set) var values: [(key: any QueryIdentity, value: AnyValue)] = []
  private var changes: OptimisticEdits = OptimisticEdits()

  var edits: [Edit] { changes.edits }

  init() {}

  /// Stores the data of a key that fetches itself, as if it had just been fetched.
  public mutating func set<Key: QueryKey>(_ key: Key, to data: Key.Output) { values.append((key, Box(data))) }

  /// Stores data under any key, as if it had just been fetched.
  public mutating func set<Value: Sendable>(key: some QueryIdentity, to data: Value) { values.append((key, Box(data))) }

  /// Changes the cached data of a key that fetches itself, if there is any. Its age stays.
  public mutating func edit<Key: QueryKey>(_ key: Key, _ change: @escaping @Sendable (inout Key.Output) -> Void) {
    changes.edit(key, change)
  }

  /// Changes the cached pages of a key that declares its paging, if there are any. Their age stays.
  public mutating func edit<Key: InfiniteQueryKey>(
    _ key: Key, _ change: @escaping @Sendable (inout InfiniteData<Key.Page, Key.PageParam>) -> Void
  ) {
    changes.edit(key, change)
  }

  /// Changes each entry that a filter picks and that holds a `Value`. Its age stays.
  public mutating func edit<Value: Sendable>(
    _ filter: QueryFilter, as type: Value.Type, _ change: @escaping @Sendable (inout Value) -> Void
  ) {
    changes.edit(filter, as: type, change)
  }

  /// Replaces the row with the same id wherever the filter's entries hold it.
  public mutating func replaceRow<Row: Identifiable & Sendable>(_ row: Row, in filter: QueryFilter = .all)
  where Row.ID: Sendable {
    changes.editRow(Row.self, id: row.id, in: filter) { $0 = row }
  }

  /// Takes the row with an id out of each list that the filter's entries hold.
  public mutating func removeRow<Row: Identifiable & Sendable>(
    _ type: Row.Type, id: Row.ID, in filter: QueryFilter = .all
  ) where Row.ID: Sendable {
    changes.removeRow(type, id: id, in: filter)
  }
}
