/// Data that holds a list of rows, such as a page with a cursor beside them.
///
/// Conforming lets one call edit a row wherever it is cached, and gives ``InfiniteData`` its `rows`. Arrays conform
/// already.
public protocol RowContainer {
  /// One element of the list.
  associatedtype Row: Identifiable

  /// The list.
  var rows: [Row] { get set }
}

extension Array: RowContainer where Element: Identifiable {
  /// The array itself.
  public var rows: [Element] {
    get { self }
    set { self = newValue }
  }
}

/// A change to the row with one id, wherever a value holds it. `change` returns nil to remove the row from lists.
struct RowChange<Row: Identifiable & Sendable>: ValueTransform, Sendable where Row.ID: Sendable {
  let id: Row.ID
  let change: @Sendable (Row) -> Row?

  static func canOccur(in type: Any.Type) -> Bool {
    if type == Row.self { return true }
    if let container = type as? any RowContainer.Type { return container.rowType == Row.self }
    return (type as? any RowCarrier.Type).map { canOccur(in: $0.carriedType) } ?? false
  }

  /// The changed value, or nil if it does not hold the row.
  func applied<Value>(to value: Value) -> Value? {
    if Value.self == Row.self, let row = value as? Row {
      return row.id == id ? (change(row) ?? row) as? Value : nil
    }
    if let carrier = value as? any RowCarrier, Value.self is any RowCarrier.Type {
      return carrier.applying(self).flatMap { $0 as? Value }
    }
    return (value as? any RowContainer).flatMap { applied(toRowsOf: $0) as? Value }
  }

  private func applied<Container: RowContainer>(toRowsOf container: Container) -> Container? {
    guard let rows = container.rows as? [Row], rows.contains(where: { $0.id == id }),
      let changed = rows.compactMap({ $0.id == id ? change($0) : $0 }) as? [Container.Row]
    else { return nil }
    var container = container
    container.rows = changed
    return container
  }
}

extension RowContainer {
  fileprivate static var rowType: Any.Type { Row.self }
}

/// Data that wraps values which may be, or hold, rows.
private protocol RowCarrier {
  static var carriedType: Any.Type { get }
  func applying<Row>(_ change: RowChange<Row>) -> Self?
}

extension Optional: RowCarrier {
  fileprivate static var carriedType: Any.Type { Wrapped.self }

  fileprivate func applying<Row>(_ change: RowChange<Row>) -> Self? {
    guard let changed = flatMap(change.applied) else { return nil }
    return .some(changed)
  }
}

extension InfiniteData: RowCarrier {
  fileprivate static var carriedType: Any.Type { Page.self }

  fileprivate func applying<Row>(_ change: RowChange<Row>) -> Self? {
    let changed = pages.map(change.applied)
    guard changed.contains(where: { $0 != nil }) else { return nil }
    return InfiniteData(pages: zip(changed, pages).map { $0 ?? $1 }, pageParams: pageParams)
  }
}
