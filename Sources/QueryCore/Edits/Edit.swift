/// A change to the entries that a filter picks. Its closures are app code.
final class Edit: Sendable {
  /// Changes nothing. As a layer, it only makes an entry's answers wait for a mutation.
  static let none: Edit = Edit(.all, kind: nil, change: .whole { $0 })

  let filter: QueryFilter
  /// The one kind of data that it changes, or nil if it changes a row wherever that is held.
  let kind: AnyValue.Type?
  let change: ValueChange
  /// What an entry's edits are shown over while it has no data.
  let defaultValue: AnyValue?

  private init(_ filter: QueryFilter, kind: AnyValue.Type?, change: ValueChange, defaultValue: AnyValue? = nil) {
    self.defaultValue = defaultValue
    self.filter = filter
    self.kind = kind
    self.change = change
  }

  convenience init<Value: Sendable>(
    _ filter: QueryFilter, defaultValue: Box<Value>? = nil, change: @escaping @Sendable (inout Value) -> Void
  ) {
    let makeValue: @Sendable (AnyValue) -> AnyValue = { box in
      var value = box.open(Value.self)
      change(&value)
      return Box(value)
    }
    self.init(filter, kind: Box<Value>.self, change: .whole(makeValue), defaultValue: defaultValue)
  }

  convenience init(_ filter: QueryFilter, row: RowChange) { self.init(filter, kind: nil, change: .row(row)) }

  convenience init<Row: Identifiable>(
    _ filter: QueryFilter, row type: Row.Type, id: Row.ID, change: @escaping @Sendable (inout Row) -> Void
  ) where Row: Sendable {
    let edit: @Sendable (Any) -> Any = { old in
      guard var row = old as? Row else { return old }
      change(&row)
      return row
    }
    self.init(filter, row: RowChange(RowKey(type, id: id), .edit(edit)))
  }

  var row: RowChange? { change.row }

  /// The row, if it changes only the values that hold that row already. Those are found by the row index.
  var heldRow: RowKey? { row.flatMap { $0.isInsertion ? nil : $0.key } }

  /// Whether it can change data of this kind.
  func accepts(_ kind: AnyValue.Type) -> Bool { row?.canChange(kind) ?? (kind == self.kind) }

  /// The same edit, for which a resolved id and the server's are one. Calls app code.
  func translated(by ids: ResolvedIDs) -> Edit {
    guard !ids.isEmpty else { return self }
    let translated: ValueChange =
      switch change {
      case .whole(let makeValue): .whole { value in ids.resolving(.equality) { makeValue(value) } }
      case .row(let row): .row(row.translated(by: ids))
      }
    return Edit(filter.translated(by: ids), kind: kind, change: translated, defaultValue: defaultValue)
  }

  func changes(_ revision: Revision) -> Bool { revision.applying([change]).value !== revision.value }
}
