/// Expands a node again whenever an object announces a change.
@MainActor private final class ObjectSubscription<Object: ObservableObject> {
  private(set) var object: Object?
  private var cancellable: AnyCancellable?

  func follow(_ newObject: Object, for node: Node) {
    guard newObject !== object else { return }
    object = newObject
    cancellable = newObject.objectWillChange.sink { [staleness = node.staleness] _ in
      MainActor.preconditionIsolated("Publishing changes from background threads is not allowed")
      staleness.objectWillChange("A change was published")
    }
  }
}

@MainActor @preconcurrency @propertyWrapper
public struct ObservedObject<ObjectType: ObservableObject>: DynamicProperty, InstallableProperty {
  @MainActor @preconcurrency @dynamicMemberLookup public struct Wrapper {
    fileprivate let object: ObjectType

    public subscript<Subject>(dynamicMember path: ReferenceWritableKeyPath<ObjectType, Subject>) -> Binding<Subject> {
      Binding(get: { object[keyPath: path] }, set: { object[keyPath: path] = $0 })
    }
  }

  public var wrappedValue: ObjectType
  public var projectedValue: Wrapper { Wrapper(object: wrappedValue) }

  public init(wrappedValue: ObjectType) { self.wrappedValue = wrappedValue }
  public init(initialValue: ObjectType) { wrappedValue = initialValue }

  mutating func install(in node: Node) { node.state { ObjectSubscription() }.follow(wrappedValue, for: node) }
}

@MainActor @preconcurrency @propertyWrapper
public struct StateObject<ObjectType: ObservableObject>: DynamicProperty, InstallableProperty {
  nonisolated(unsafe) private var make: (() -> ObjectType)?
  nonisolated(unsafe) private var object: ObjectType?

  nonisolated public init(wrappedValue thunk: @autoclosure @escaping () -> ObjectType) { make = thunk }

  /// Before installation, each read makes a throwaway object.
  public var wrappedValue: ObjectType { object ?? make.unsafelyUnwrapped() }
  public var projectedValue: ObservedObject<ObjectType>.Wrapper { .init(object: wrappedValue) }

  mutating func install(in node: Node) {
    let subscription = node.state { ObjectSubscription<ObjectType>() }
    if subscription.object == nil { subscription.follow(wrappedValue, for: node) }
    (object, make) = (subscription.object, nil)
  }
}

@MainActor @preconcurrency @propertyWrapper
public struct EnvironmentObject<ObjectType: ObservableObject>: DynamicProperty, InstallableProperty {
  private var object: ObjectType?

  public init() {}

  public var wrappedValue: ObjectType {
    guard let object else { fatalError("No ObservableObject of type \(ObjectType.self) found") }
    return object
  }

  public var projectedValue: ObservedObject<ObjectType>.Wrapper { .init(object: wrappedValue) }

  mutating func install(in node: Node) {
    let subscription = node.state { ObjectSubscription<ObjectType>() }
    object = node.read(\.[object: ObjectIdentifier(ObjectType.self)]) as? ObjectType
    if let object { subscription.follow(object, for: node) }
  }
}

extension View {
  nonisolated public func environmentObject<T: ObservableObject>(_ object: T) -> some View {
    environment(\.[object: ObjectIdentifier(T.self)], object)
  }
}
