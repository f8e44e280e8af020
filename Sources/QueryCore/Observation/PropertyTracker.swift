/// Tells views, and other listeners, of an observer's changes. Every kind of observer has one.
@MainActor package final class PropertyTracker {
  /// Called before any property changes, for `objectWillChange`.
  package var willChange: [@MainActor () -> Void] = []

  /// What the view layer keeps with an observer, such as its publisher.
  package var attachment: AnyObject?

  @exclusivity(unchecked) private var listeners: [Listener] = []
  @exclusivity(unchecked) private var registrar: PropertyRegistrar?
  /// Only what has ever been read is reported, which spares most changes the registrar's locks.
  @exclusivity(unchecked) private var read: Properties = []

  private final class Listener: Sendable {
    let call: @MainActor () -> Void
    let isCancelled: Locked<Bool> = Locked(false)

    init(_ call: @escaping @MainActor () -> Void) { self.call = call }
  }

  func access(_ properties: Properties) {
    if registrar == nil { registrar = PropertyRegistrar() }
    read.formUnion(properties)
    registrar?.access(properties)
  }

  /// Announces a change of `properties`, which `mutation` makes.
  @inline(__always)
  func change(_ properties: Properties, _ mutation: () -> Void = {}) {
    guard !properties.isEmpty else { return mutation() }
    for handler in willChange { handler() }
    if !read.isDisjoint(with: properties), let registrar {
      registrar.change(read.intersection(properties), mutation)
    } else {
      mutation()
    }
    for listener in listeners where !listener.isCancelled.withLock({ $0 }) { listener.call() }
  }

  /// Calls `listener` after each change.
  func listen(_ call: @escaping @MainActor () -> Void) -> ListenerToken {
    let listener: Listener = Listener(call)
    listeners.append(listener)
    return ListenerToken { [weak self, isCancelled = listener.isCancelled] in
      isCancelled.withLock { $0 = true }
      guard let self else { return }
      MainQueue.enqueue { self.listeners.removeAll { $0.isCancelled.withLock { $0 } } }
    }
  }
}
