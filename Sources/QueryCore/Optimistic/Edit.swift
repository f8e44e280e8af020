/// A change to the entries that a filter picks. Its closures are app code.
final class Edit: Sendable {
  let filter: QueryFilter
  /// Whether it changes only the values that hold one row.
  let isOfRow: Bool
  /// Whether it can change data of this kind.
  let accepts: @Sendable (AnyValue.Type) -> Bool
  /// The changed value, or nil if the value has nothing that it changes.
  let apply: @Sendable (AnyValue) -> AnyValue?

  init<Value: Sendable>(_ filter: QueryFilter, change: @escaping @Sendable (inout Value) -> Void) {
    self.filter = filter
    isOfRow = false
    accepts = { $0 == Box<Value>.self }
    apply = { box in
      var value: Value = box.open(Value.self)
      change(&value)
      return Box(value)
    }
  }

  init<Row>(_ filter: QueryFilter, row change: RowChange<Row>) {
    self.filter = filter
    isOfRow = true
    accepts = { RowChange<Row>.canOccur(in: $0.valueType) }
    apply = { $0.transformed(by: change) }
  }
}

extension Engine {
  /// The entries that an edit's filter picks, and whose kind of data it can change.
  func entries(editableBy edit: Edit) -> [Entry] {
    let matches: [Entry] = entries(matching: edit.filter)
    // Asking takes conformance look-ups, and a cache has few kinds.
    var verdicts: [ObjectIdentifier: Bool] = [:]
    let editable: [Entry] = matches.filter { entry in
      let verdict: Bool = verdicts[ObjectIdentifier(entry.kind)] ?? edit.accepts(entry.kind)
      verdicts[ObjectIdentifier(entry.kind)] = verdict
      return verdict
    }
    if editable.isEmpty, !edit.isOfRow, edit.filter.namesKey, let other: Any.Type = matches.first?.kind.valueType {
      environment.warn("An edit of \(edit.filter) changes nothing, as it is not for \(other), the type cached there.")
    }
    return editable
  }
}

/// An edit on one entry.
struct Layer: Sendable {
  let edit: Edit
  /// Its place among the entry's layers.
  let order: Tick
  /// Nil once the server has confirmed it. It then stays until fresher data replaces it.
  var mutation: Mutation?
  /// The value is initial data from a screen that already showed this edit.
  var isInValue: Bool = false

  /// Whether the server may have applied it without having said so. Read under the lock.
  var isInFlight: Bool { mutation?.isInFlight ?? false }
}

extension Sequence<Layer> {
  func applied(to value: AnyValue) -> AnyValue { reduce(value) { $1.isInValue ? $0 : $1.edit.apply($0) ?? $0 } }
}

/// A value under its edits. The engine makes one under its lock; the first reader runs the edits, outside it.
final class Overlay: Sendable {
  private let base: AnyValue
  private let edits: [Edit]
  private let result: Locked<AnyValue?> = Locked(nil)

  init(base: AnyValue, edits: [Edit]) {
    self.base = base
    self.edits = edits
  }

  /// With one more edit on top, which need not run the others again.
  func appending(_ edit: Edit) -> Overlay {
    guard let value: AnyValue = result.withLock({ $0 }) else { return Overlay(base: base, edits: edits + [edit]) }
    return Overlay(base: value, edits: [edit])
  }

  func resolve() -> AnyValue {
    if let value: AnyValue = result.withLock({ $0 }) { return value }
    let value: AnyValue = edits.reduce(base) { $1.apply($0) ?? $0 }
    // Of racing readers the first wins, so that all see one box.
    return result.withLock { result in
      result = result ?? value
      return result ?? value
    }
  }
}

/// What observers see of an entry.
struct ShownValue: Sendable {
  let base: AnyValue?
  let overlay: Overlay?

  /// May run edits, so never under the lock.
  @inline(__always)
  func resolve() -> AnyValue? { overlay?.resolve() ?? base }
}
