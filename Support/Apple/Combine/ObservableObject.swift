public protocol ObservableObject: AnyObject {
  associatedtype ObjectWillChangePublisher: Publisher = ObservableObjectPublisher
  where ObjectWillChangePublisher.Failure == Never
  var objectWillChange: ObjectWillChangePublisher { get }
}

extension ObservableObject where ObjectWillChangePublisher == ObservableObjectPublisher {
  /// The publisher lives in the `@Published` properties, so an object without one must declare its own.
  public var objectWillChange: ObservableObjectPublisher {
    let properties = sequence(first: Mirror(reflecting: self), next: \.superclassMirror)
      .flatMap(\.children).compactMap { $0.value as? any PublishedProperty }
    let publisher = properties.first?.owner ?? ObservableObjectPublisher()
    for property in properties { property.owner = publisher }
    return publisher
  }
}

public final class ObservableObjectPublisher: Publisher {
  public typealias Output = Void
  public typealias Failure = Never

  private let broadcast: Broadcast<Void> = Broadcast()

  public init() {}
  public func send() { broadcast.send(()) }

  public func receive<S: Subscriber>(subscriber: S) where S.Failure == Never, S.Input == Void {
    broadcast.add(subscriber)
  }
}

private protocol PublishedProperty {
  var owner: ObservableObjectPublisher? { get nonmutating set }
}

@propertyWrapper public struct Published<Value>: PublishedProperty {
  public struct Publisher: Combine.Publisher {
    public typealias Output = Value
    public typealias Failure = Never

    fileprivate let storage: Storage

    public func receive<S: Subscriber>(subscriber: S) where S.Failure == Never, S.Input == Value {
      storage.broadcast.add(subscriber)
      _ = subscriber.receive(storage.value)
    }
  }

  fileprivate final class Storage {
    var value: Value
    var owner: ObservableObjectPublisher?
    let broadcast: Broadcast<Value> = Broadcast()

    init(_ value: Value) { self.value = value }
  }

  private let storage: Storage

  public init(wrappedValue: Value) { storage = Storage(wrappedValue) }
  public init(initialValue: Value) { storage = Storage(initialValue) }

  public var projectedValue: Publisher { Publisher(storage: storage) }

  @available(*, unavailable, message: "@Published is only available on properties of classes")
  public var wrappedValue: Value {
    get { storage.value }
    set { storage.value = newValue }
  }

  public static subscript<Owner: AnyObject>(
    _enclosingInstance object: Owner, wrapped wrapped: ReferenceWritableKeyPath<Owner, Value>,
    storage path: ReferenceWritableKeyPath<Owner, Published<Value>>
  ) -> Value {
    get { object[keyPath: path].storage.value }
    set {
      let storage = object[keyPath: path].storage
      storage.owner?.send()
      storage.broadcast.send(newValue)
      storage.value = newValue
    }
  }

  fileprivate var owner: ObservableObjectPublisher? {
    get { storage.owner }
    nonmutating set { storage.owner = newValue }
  }
}
