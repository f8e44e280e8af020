/// A change to the entries that a filter picks. Its closures are app code.
final class Edit: Sendable {
  let filter: QueryFilter
  /// The one kind of data that it changes, or nil if it changes a row wherever that is held.
  let kind: AnyValue.Type?
  /// Whether it can change data of this kind.
  let accepts: @Sendable (AnyValue.Type) -> Bool
  /// The changed value, or nil if the value has nothing that it changes.
  let apply: @Sendable (AnyValue) -> AnyValue?

  var isOfRow: Bool { kind == nil }

  init<Value: Sendable>(_ filter: QueryFilter, change: @escaping @Sendable (inout Value) -> Void) {
    self.filter = filter
    kind = Box<Value>.self
    accepts = { $0 == Box<Value>.self }
    apply = { box in
      var value = box.open(Value.self)
      change(&value)
      return Box(value)
    }
  }

  init<Row>(_ filter: QueryFilter, row change: RowChange<Row>) {
    self.filter = filter
    kind = nil
    accepts = { RowChange<Row>.canOccur(in: $0.valueType) }
    apply = { $0.transformed(by: change) }
  }
}
