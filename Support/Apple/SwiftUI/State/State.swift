public protocol DynamicProperty {
  mutating func update()
}

extension DynamicProperty {
  public mutating func update() {}
}

/// A value that expands its node again when it changes.
@MainActor final class Location<Value> {
  /// Another thread reads it only while the main one waits.
  nonisolated(unsafe) private(set) var value: Value
  private let staleness: Staleness

  init(_ value: Value, in node: Node) {
    self.value = value
    staleness = node.staleness
  }

  func set(_ newValue: Value) {
    if staleness.scheduler.reportIfUpdating("State was modified") { return }
    let isSame = TypeLayout.isSame(value, newValue)
    value = newValue
    if !isSame { staleness.set() }
  }

  nonisolated var binding: Binding<Value> {
    Binding(
      get: { self.value },
      set: { newValue in
        let newValue = Handoff(newValue)
        MainActor.assumeIsolated { self.set(newValue.value) }
      })
  }
}

@propertyWrapper public struct State<Value>: DynamicProperty, InstallableProperty {
  nonisolated(unsafe) private let initialValue: Value
  private var location: Location<Value>?

  public init(wrappedValue value: Value) { initialValue = value }
  public init(initialValue value: Value) { initialValue = value }

  public var wrappedValue: Value {
    get { projectedValue.wrappedValue }
    nonmutating set { projectedValue.wrappedValue = newValue }
  }

  public var projectedValue: Binding<Value> { location?.binding ?? .constant(initialValue) }

  @MainActor mutating func install(in node: Node) { location = node.state { Location(initialValue, in: node) } }
}

extension State: Sendable where Value: Sendable {}

extension State where Value: ExpressibleByNilLiteral {
  public init() { self.init(wrappedValue: nil) }
}

@propertyWrapper @dynamicMemberLookup public struct Binding<Value>: DynamicProperty {
  nonisolated(unsafe) private let read: () -> Value
  nonisolated(unsafe) private let write: (Value) -> Void

  /// Apple's closures carry their isolation. Plain ones accept the same calls from a view.
  public init(get: @escaping () -> Value, set: @escaping (Value) -> Void) {
    read = get
    write = set
  }

  public init(projectedValue: Binding<Value>) { self = projectedValue }

  public static func constant(_ value: Value) -> Binding<Value> { Binding(get: { value }, set: { _ in }) }

  public var wrappedValue: Value {
    get { read() }
    nonmutating set { write(newValue) }
  }

  public var projectedValue: Binding<Value> { self }

  public subscript<Subject>(dynamicMember path: WritableKeyPath<Value, Subject>) -> Binding<Subject> {
    Binding<Subject>(get: { wrappedValue[keyPath: path] }, set: { wrappedValue[keyPath: path] = $0 })
  }
}

extension Binding: Sendable where Value: Sendable {}

extension Binding where Value: Hashable {
  var erased: Binding<AnyHashable> {
    Binding<AnyHashable>(get: { wrappedValue }, set: { if let value = $0.base as? Value { wrappedValue = value } })
  }
}
