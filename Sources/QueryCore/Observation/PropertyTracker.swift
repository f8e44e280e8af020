/// Tells views, and other listeners, of an observer's changes. Every kind of observer has one.
@MainActor package final class PropertyTracker {
  /// Called before any property changes, for `objectWillChange`.
  @exclusivity(unchecked) package var willChange: (@MainActor () -> Void)?

  /// Called before a change that some view may be showing, so that it can redraw without Observation.
  @exclusivity(unchecked) package var willChangeWhatWasRead: (@MainActor () -> Void)?

  /// The observer's `objectWillChange`, whose type this module does not know.
  package var publisher: AnyObject?

  /// What else the view layer keeps with the observer.
  package var attachment: AnyObject?

  @exclusivity(unchecked) private(set) var announcementCount: Int = 0
  @exclusivity(unchecked) private var dataChangeCount: Int = 0
  @exclusivity(unchecked) private var listeners: [Listener] = []
  @exclusivity(unchecked) private var registrar: PropertyRegistrar?
  /// Only what has ever been read is reported, which spares most changes the registrar's locks.
  @exclusivity(unchecked) private var read: Properties = []

  @MainActor private final class Listener {
    /// Nil once it is cancelled.
    @exclusivity(unchecked) var call: (@MainActor () -> Void)?

    init(_ call: @escaping @MainActor () -> Void) { self.call = call }
  }

  /// A number that changes whenever the data does. Reading it counts as reading the data.
  package var dataRevision: Int {
    access(.data)
    return dataChangeCount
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
    willChange?()
    if properties.contains(.data) { dataChangeCount &+= 1 }
    if !read.isDisjoint(with: properties), let registrar {
      willChangeWhatWasRead?()
      registrar.change(read.intersection(properties), mutation)
    } else {
      mutation()
    }
    tellListeners()
  }

  @inline(__always)
  func tellListeners() {
    announcementCount &+= 1
    for listener in listeners { listener.call?() }
  }

  /// Calls `listener` after each change.
  package func listen(_ call: @escaping @MainActor () -> Void) -> ListenerToken {
    let listener: Listener = Listener(call)
    if !listeners.isEmpty { listeners.removeAll { $0.call == nil } }
    listeners.append(listener)
    return ListenerToken { MainQueue.run { listener.call = nil } }
  }
}
