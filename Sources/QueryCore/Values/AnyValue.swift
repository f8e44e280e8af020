/// Cached data of any type. The box's identity is the data's version: the same box means nothing has changed.
///
/// Its class, called a kind, stands for the data's type.
@usableFromInline
package class AnyValue: @unchecked Sendable {  // Immutable, so it needs no lock.
  /// The type of the data in boxes of this kind.
  package class var valueType: Any.Type { Never.self }

  /// A box of this kind around `value`, if that is of the right type.
  package class func boxing(_ value: Any) -> AnyValue? { nil }

  /// The data's `==`, if it has one. Finding it costs a conformance look-up, so hot paths keep it.
  static var comparator: (any ComparableKind.Type)? { self as? any ComparableKind.Type }

  package var base: any Sendable { () }

  final func isOf(_ kind: AnyValue.Type) -> Bool { type(of: self) == kind }

  /// The data. Entries are found by kind, so callers know its type. They spell it out, because inference
  /// could pick an Optional of it.
  final func open<Value>(_ type: Value.Type) -> Value { unsafeDowncast(self, to: Box<Value>.self).value }
}

@usableFromInline
final class Box<Value>: AnyValue, @unchecked Sendable {  // No lock: immutable, around `Sendable` data.
  let value: Value

  @usableFromInline init(_ value: Value) where Value: Sendable { self.value = value }

  /// For a value of the same type as one that was in a box.
  init(ofSendableType value: Value) { self.value = value }

  override class var valueType: Any.Type { Value.self }

  override class func boxing(_ value: Any) -> AnyValue? { (value as? Value).map(Box.init(ofSendableType:)) }

  override var base: any Sendable { sendable(value) }
}

/// Cached data, or a part of it, under its static type again. `Sendable` has no run-time form, so `Any` and `any Sendable`
/// have one layout.
func sendable(_ data: Any) -> any Sendable { unsafeBitCast(data as Any, to: (any Sendable).self) }

/// A kind whose data is `Equatable`.
protocol ComparableKind {
  /// Both boxes must be of this kind. Calls app code.
  static func isEqual(_ first: AnyValue, _ second: AnyValue) -> Bool
}

extension Box: ComparableKind where Value: Equatable {
  static func isEqual(_ first: AnyValue, _ second: AnyValue) -> Bool {
    LockRule.assertUnlocked()
    return unsafeDowncast(first, to: Box.self).value == unsafeDowncast(second, to: Box.self).value
  }
}
