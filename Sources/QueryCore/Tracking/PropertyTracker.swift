/// Tells views, and other listeners, of an observer's changes. Every kind of observer has one.
@MainActor package final class PropertyTracker {
  /// Called before any property changes, for `objectWillChange`.
  package var willChange: (@MainActor () -> Void)?

  /// Called before a change that some view may be showing, so that it can redraw without Observation.
  package var willChangeWhatWasRead: (@MainActor () -> Void)?

  /// The observer's `objectWillChange`, whose type this module does not know.
  package var publisher: AnyObject?

  /// The observer's `publisher`, likewise.
  package var statePublisher: Any?

  /// What else the view layer keeps with the observer.
  package var attachment: AnyObject?

  private(set) var announcementCount: Int = 0
  private var dataChangeCount: Int = 0
  /// The oldest listener is nearly always the only one, and then needs no array.
  private var firstListener: Listener?
  private var laterListeners: [Listener]?
  private var registrar: PropertyRegistrar?
  /// Only what has ever been read is reported, which spares most changes the registrar's locks.
  private var read: Properties = []

  @MainActor private final class Listener {
    /// Nil once it is cancelled.
    var call: (@MainActor () -> Void)?

    init(_ call: @escaping @MainActor () -> Void) { self.call = call }

    nonisolated func stop() { MainQueue.run { self.call = nil } }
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

  func tellListeners() {
    announcementCount &+= 1
    // One that is added meanwhile hears only of later changes.
    let later = laterListeners
    firstListener?.call?()
    guard let later else { return }
    for listener in later { listener.call?() }
  }

  /// Calls `listener` after each change.
  package func listen(_ call: @escaping @MainActor () -> Void) -> ListenerToken {
    let listener = Listener(call)
    if firstListener?.call == nil && laterListeners == nil {
      firstListener = listener
    } else {
      var later = laterListeners.take() ?? []
      later.removeAll { $0.call == nil }
      later.append(listener)
      laterListeners = later
    }
    // Held weakly, or a token that outlives its observer would keep whatever the listener captures.
    return ListenerToken { [weak listener] in listener?.stop() }
  }
}
