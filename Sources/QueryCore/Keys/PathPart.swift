/// One part of a ``QueryPath``. The common kinds have cases of their own, as they hash far faster than an existential.
package enum PathPart: Hashable, Sendable, CustomStringConvertible {
  case string(String)
  case integer(Int)
  case type(Any.Type)
  indirect case other(any Hashable & Sendable)

  init<Value: Hashable & Sendable>(_ value: Value) {
    if Value.self == String.self {
      self = .string(unsafeBitCast(value, to: String.self))
    } else if Value.self == Int.self {
      self = .integer(unsafeBitCast(value, to: Int.self))
    } else if Value.self is any OptionalValue.Type,
      let wrapped: any Hashable = (value as? any OptionalValue)?.wrapped as? any Hashable
    {
      self.init(storedInKey: wrapped)
    } else if let key = value as? any PathFamily {
      self = key.part
    } else if let integer: Int = (value as? any BinaryInteger).flatMap({ Int(exactly: $0) }) {
      self = .integer(integer)
    } else {
      self = .other(value)
    }
  }

  /// Reflection forgets that what a `Sendable` key stores is `Sendable`, and that marker has no run-time form.
  init(storedInKey value: any Hashable) {
    self.init(unsafeBitCast(value as any Hashable, to: (any Hashable & Sendable).self))
  }

  package var value: Any {
    switch self {
    case .string(let string): string
    case .integer(let integer): integer
    case .type(let type): type
    case .other(let value): value
    }
  }

  package var description: String { String(describing: value) }

  package static func == (lhs: PathPart, rhs: PathPart) -> Bool {
    switch (lhs, rhs) {
    case (.string(let lhs), .string(let rhs)): lhs == rhs
    case (.integer(let lhs), .integer(let rhs)): lhs == rhs
    case (.type(let lhs), .type(let rhs)): lhs == rhs
    case (.other(let lhs), .other(let rhs)): lhs.isEqual(toValue: rhs)
    default: false
    }
  }

  package func hash(into hasher: inout Hasher) {
    switch self {
    case .string(let string): hasher.combine(string)
    case .integer(let integer): hasher.combine(integer)
    case .type(let type): hasher.combine(ObjectIdentifier(type))
    case .other(let value): value.hash(into: &hasher)
    }
  }
}
