/// Collects requests to render, which Observation may make from any thread.
final class Scheduler: @unchecked Sendable {  // `lock` guards every variable.
  private let lock: NSLock = NSLock()
  private var isRequested: Bool = false
  private var updatingThread: Thread?
  private var reported: [String] = []
  private var render: (@MainActor () -> Void)?

  var problems: [String] { lock.withLock { reported } }

  func renders(with render: @escaping @MainActor () -> Void) { lock.withLock { self.render = render } }
  func report(_ problem: String) { lock.withLock { reported.append(problem) } }

  /// Asks for a pass in a later turn of the main actor.
  func request() {
    let render = lock.withLock {
      defer { isRequested = true }
      return isRequested ? nil : self.render
    }
    if let render { Task { @MainActor in render() } }
  }

  func takeRequest() -> Bool {
    lock.withLock {
      defer { isRequested = false }
      return isRequested
    }
  }

  func updating(_ pass: () -> Void) {
    lock.withLock { updatingThread = Thread.current }
    pass()
    lock.withLock { updatingThread = nil }
  }

  /// Reports a change that a view's own update makes. Returns whether it was one.
  @discardableResult func reportIfUpdating(_ change: String) -> Bool {
    guard lock.withLock({ updatingThread === Thread.current }) else { return false }
    report("\(change) during a view update")
    return true
  }
}

/// Whether a node must be expanded again.
final class Staleness: @unchecked Sendable {  // `lock` guards `isStale` and `expansion`.
  let scheduler: Scheduler
  private let lock: NSLock = NSLock()
  private var isStale: Bool = true
  private var expansion: Int = 0

  init(scheduler: Scheduler) { self.scheduler = scheduler }

  /// For a node that the running pass has yet to reach.
  func setWithinPass() { lock.withLock { isStale = true } }

  func set(because change: String) {
    scheduler.reportIfUpdating(change)
    setWithinPass()
    scheduler.request()
  }

  func reset() -> Bool {
    lock.withLock {
      defer { isStale = false }
      return isStale
    }
  }

  /// A callback for what the coming expansion reads. The one after that voids it.
  func observationCallback() -> @Sendable () -> Void {
    let current = lock.withLock {
      expansion += 1
      return expansion
    }
    return { [weak self] in
      guard let self, lock.withLock({ expansion == current }) else { return }
      set(because: "An observed property changed")
    }
  }
}
