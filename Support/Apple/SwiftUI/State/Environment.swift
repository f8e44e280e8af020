public protocol EnvironmentKey {
  associatedtype Value
  static var defaultValue: Value { get }
}

public struct EnvironmentValues {
  private final class Storage {
    let values: [ObjectIdentifier: Any]
    init(_ values: [ObjectIdentifier: Any]) { self.values = values }
  }

  private var storage: Storage = Storage([:])

  public init() {}

  public subscript<K: EnvironmentKey>(key: K.Type) -> K.Value {
    get { storage.values[ObjectIdentifier(key)].flatMap { $0 as? K.Value } ?? K.defaultValue }
    set { set(newValue, for: ObjectIdentifier(key)) }
  }

  subscript(object type: ObjectIdentifier) -> AnyObject? {
    get { storage.values[type].map { $0 as AnyObject } }
    set { if let newValue { set(newValue, for: type) } }
  }

  func isIdentical(to other: EnvironmentValues) -> Bool { storage === other.storage }

  private mutating func set(_ value: Any, for key: ObjectIdentifier) {
    storage = Storage(storage.values.merging([key: value]) { _, new in new })
  }
}

@propertyWrapper public struct Environment<Value>: DynamicProperty, InstallableProperty {
  @usableFromInline nonisolated(unsafe) let path: KeyPath<EnvironmentValues, Value>
  @usableFromInline nonisolated(unsafe) var value: Value?

  public init(_ keyPath: KeyPath<EnvironmentValues, Value>) { path = keyPath }

  /// Before installation, this is the default value.
  @inlinable public var wrappedValue: Value { value ?? EnvironmentValues()[keyPath: path] }

  @MainActor mutating func install(in node: Node) { value = .some(node.read(path)) }
}

extension Environment: Sendable where Value: Sendable {}

extension View {
  nonisolated public func environment<V>(_ keyPath: WritableKeyPath<EnvironmentValues, V>, _ value: V) -> some View {
    transformEnvironment(keyPath) { $0 = value }
  }

  nonisolated public func transformEnvironment<V>(
    _ keyPath: WritableKeyPath<EnvironmentValues, V>, transform: @escaping (inout V) -> Void
  ) -> some View {
    configured(with: (keyPath, transform)) { edit, node in
      node.editEnvironment = { edit.1(&$0[keyPath: edit.0]) }
      node.isSameEdit = { TypeLayout.isSame($0[keyPath: edit.0], $1[keyPath: edit.0]) }
    }
  }

  nonisolated public func disabled(_ disabled: Bool) -> some View {
    transformEnvironment(\.isEnabled) { $0 = $0 && !disabled }
  }
}

@MainActor @preconcurrency public struct DismissAction {
  let action: (@MainActor () -> Void)?
  public func callAsFunction() { action?() }
}

extension EnvironmentValues {
  private enum IsEnabledKey: EnvironmentKey {
    static let defaultValue: Bool = true
  }

  private enum ScenePhaseKey: EnvironmentKey {
    static let defaultValue: ScenePhase = .active
  }

  private enum DismissKey: EnvironmentKey {
    static let defaultValue: DismissAction = DismissAction(action: nil)
  }

  public var isEnabled: Bool {
    get { self[IsEnabledKey.self] }
    set { self[IsEnabledKey.self] = newValue }
  }

  public var scenePhase: ScenePhase {
    get { self[ScenePhaseKey.self] }
    set { self[ScenePhaseKey.self] = newValue }
  }

  public internal(set) var dismiss: DismissAction {
    get { self[DismissKey.self] }
    set { self[DismissKey.self] = newValue }
  }
}
