/// Tells views of a signal's changes through a framework that this module does not import.
package protocol ChangeAnnouncer: AnyObject, Sendable {
  @MainActor func announce()
}

/// A flag that any thread can set, that clients follow and that views can observe.
package final class Signal: Sendable {
  private let flag: Locked<Bool>
  private let followers: Locked<[ObjectIdentifier: Follower]> = Locked([:])
  private let announcer: Locked<(any ChangeAnnouncer)?> = Locked(nil)
  private let registrar: PropertyRegistrar = PropertyRegistrar()

  private final class Follower: Sendable {
    let didChange: @Sendable (Signal) -> Void

    init(_ didChange: @escaping @Sendable (Signal) -> Void) { self.didChange = didChange }
  }

  init(_ value: Bool) { flag = Locked(value) }

  var untrackedValue: Bool { flag.withLock { $0 } }

  var value: Bool {
    get {
      registrar.access(.data)
      return untrackedValue
    }
    set {
      guard newValue != untrackedValue else { return }
      registrar.change(.data) { flag.withLock { $0 = newValue } }
      if let announcer = announcer.withLock({ $0 }) { MainQueue.run { announcer.announce() } }
      for follower in followers.withLock({ Array($0.values) }) { follower.didChange(self) }
    }
  }

  /// The signal's one announcer, made on first need.
  package func announcer<Announcer: ChangeAnnouncer>(orMake make: () -> Announcer) -> Announcer {
    announcer.withLock { kept in
      let announcer = kept as? Announcer ?? make()
      kept = announcer
      return announcer
    }
  }

  /// Calls `didChange` now, and after each change on the thread that made it.
  func follow(_ didChange: @escaping @Sendable (Signal) -> Void) -> ListenerToken {
    let follower = Follower(didChange)
    followers.withLock { $0[ObjectIdentifier(follower)] = follower }
    didChange(self)
    return ListenerToken { [followers] in followers.withLock { $0[ObjectIdentifier(follower)] = nil } }
  }
}
