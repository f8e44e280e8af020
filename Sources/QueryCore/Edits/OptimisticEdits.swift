/// The changes that a mutation shows at once, before the server has answered.
///
/// Each is a layer over the server's value. A failure removes only its own layers, so there is no rollback to
/// write. An edit runs again whenever the value beneath it changes, so it must have no side effects. An entry
/// without data is edited once it has some, unless an edit has a default.
public struct OptimisticEdits {
  private(set) var edits: [Edit] = []

  init() {}

  /// Edits the data of a key that fetches itself.
  public mutating func edit<Key: QueryKey>(_ key: Key, _ change: @escaping @Sendable (inout Key.Output) -> Void) {
    edit(.key(key, exact: true), as: Key.Output.self, change)
  }

  /// Edits the pages of a key that declares its paging.
  public mutating func edit<Key: InfiniteQueryKey>(
    _ key: Key, _ change: @escaping @Sendable (inout InfiniteData<Key.Page, Key.PageParam>) -> Void
  ) {
    edit(.key(key, exact: true), as: InfiniteData<Key.Page, Key.PageParam>.self, change)
  }

  /// Edits the data of a key that fetches itself, or while it has none, a default.
  ///
  /// Observers show the edited default as placeholder data. It is never cached, and the entry still loads.
  public mutating func edit<Key: QueryKey>(
    _ key: Key, default value: Key.Output, _ change: @escaping @Sendable (inout Key.Output) -> Void
  ) {
    edits.append(Edit(.key(key, exact: true), defaultValue: Box(value), change: change))
  }

  /// Edits the pages of a key that declares its paging, or while it has none, a default.
  public mutating func edit<Key: InfiniteQueryKey>(
    _ key: Key, default value: InfiniteData<Key.Page, Key.PageParam>,
    _ change: @escaping @Sendable (inout InfiniteData<Key.Page, Key.PageParam>) -> Void
  ) {
    edits.append(Edit(.key(key, exact: true), defaultValue: Box(value), change: change))
  }

  /// Edits each entry that a filter picks and that holds a `Value`.
  public mutating func edit<Value: Sendable>(
    _ filter: QueryFilter, as type: Value.Type, _ change: @escaping @Sendable (inout Value) -> Void
  ) {
    edits.append(Edit(filter, change: change))
  }

  /// Edits the row with an id wherever the filter's entries hold it: alone, in an array, in a ``RowContainer``, or in
  /// pages of those. A ``QueryEntity`` is reached at any depth.
  public mutating func editRow<Row: Identifiable & Sendable>(
    _ type: Row.Type, id: Row.ID, in filter: QueryFilter = .all, _ change: @escaping @Sendable (inout Row) -> Void
  ) where Row.ID: Sendable {
    edits.append(Edit(filter, row: type, id: id, change: change))
  }

  /// Takes the row with an id out of each list that the filter's entries hold.
  public mutating func removeRow<Row: Identifiable & Sendable>(
    _ type: Row.Type, id: Row.ID, in filter: QueryFilter = .all
  ) where Row.ID: Sendable {
    edits.append(Edit(filter, row: RowChange(RowKey(type, id: id), .remove)))
  }

  /// Adds a row at one end of each of the filter's lists. In a list that has a row with its id, it replaces that.
  public mutating func insertRow<Row: Identifiable & Sendable>(_ row: Row, into filter: QueryFilter, at end: ListEnd)
  where Row.ID: Sendable {
    edits.append(Edit(filter, row: RowChange(RowKey(of: row), .insert(row, end))))
  }
}
