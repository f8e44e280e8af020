/// Collects requests to render, which Observation may make from any thread.
final class Scheduler: @unchecked Sendable {  // `lock` guards every variable.
  private let lock: NSLock = NSLock()
  private var pending: Set<Transaction> = []
  private var updatingThread: Thread?
  private var reported: [String] = []
  private var render: (@MainActor () -> Void)?

  var problems: [String] { lock.withLock { reported } }

  func renders(with render: @escaping @MainActor () -> Void) { lock.withLock { self.render = render } }
  func report(_ problem: String) { lock.withLock { reported.append(problem) } }

  /// Asks for a pass in a later turn of the main actor.
  func request() {
    let transaction = Transaction.current
    let render = lock.withLock {
      defer { pending.insert(transaction) }
      return pending.isEmpty ? self.render : nil
    }
    if let render { Task { @MainActor in render() } }
  }

  /// Renders at once if changes are waiting under another transaction than the current one.
  func flushOtherTransactions() {
    let transaction = Transaction.current
    let render = lock.withLock { pending.contains { $0 != transaction } ? self.render : nil }
    if let render, MainThread.isCurrent { MainActor.assumeIsolated(render) }
  }

  /// The transactions of the changes that wait to be rendered.
  func takePending() -> Set<Transaction> {
    lock.withLock {
      defer { pending = [] }
      return pending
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
  private let usesObservation: Bool
  private let lock: NSLock = NSLock()
  private var isStale: Bool = true
  private var expansion: Int = 0

  init(scheduler: Scheduler, usesObservation: Bool) {
    self.scheduler = scheduler
    self.usesObservation = usesObservation
  }

  /// For a node that the running pass has yet to reach.
  func setWithinPass() { lock.withLock { isStale = true } }

  func set() {
    setWithinPass()
    scheduler.request()
  }

  /// Unlike a write to state, this can evaluate views before it returns, and so before the object has changed.
  func objectWillChange(_ change: String) {
    if !scheduler.reportIfUpdating(change) { scheduler.flushOtherTransactions() }
    set()
  }

  func reset() -> Bool {
    lock.withLock {
      defer { isStale = false }
      return isStale
    }
  }

  /// Runs an expansion, and follows what it reads until the next one.
  func tracking<Result>(_ expand: () -> Result) -> Result {
    guard usesObservation, #available(iOS 17, macOS 14, tvOS 17, watchOS 10, *) else { return expand() }
    let current = lock.withLock {
      expansion += 1
      return expansion
    }
    return withObservationTracking(expand) { [weak self] in
      guard let self, lock.withLock({ expansion == current }) else { return }
      objectWillChange("An observed property changed")
    }
  }
}
