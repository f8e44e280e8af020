import Foundation
import QueryCore

/// Decides when a store writes and when it closes its files, and runs both on its queue, off the main actor.
///
/// Scheduling runs no work on the caller's thread, so it is safe under the engine's lock.
final class WriteScheduler: Sendable {
  /// How long changes are gathered before a write.
  private static let writeDelay: Interval = Interval(.milliseconds(250))
  /// The same, after a write has failed.
  private static let backoff: Interval = Interval(.seconds(5))
  /// How long idle files stay open.
  private static let closeDelay: Interval = Interval(.seconds(1))

  /// One queue for each location, so that a store that opens waits for one that is closing.
  private static let queues: Locked<[String: DispatchQueue]> = Locked([:])

  private struct State {
    var write: (@Sendable () -> Void)?
    var writeAlarm: (any Alarm)?
    var closeAlarm: (any Alarm)?
    var isWriteDue: Bool = false
    var isWriteQueued: Bool = false
    var isCloseQueued: Bool = false
    var isFailing: Bool = false
    var mayBeSuspended: Bool = false
  }

  private let state: Locked<State> = Locked(State())
  private let storage: any Storage
  private let queue: DispatchQueue
  private let time: any TimeSource
  private let backgroundTime: BackgroundTime
  private let ledger: WorkLedger?

  init(storage: any Storage, environment: ClientEnvironment) {
    self.storage = storage
    time = environment.time
    backgroundTime = environment.backgroundTime
    ledger = environment.ledger
    queue = Self.queues.withLock { queues in
      let queue = queues[storage.location] ?? DispatchQueue(label: "SwiftUIQuery.store")
      queues[storage.location] = queue
      return queue
    }
  }

  func start(write: @escaping @Sendable () -> Void) {
    let writeAlarm = time.makeAlarm { [weak self] in self?.writeNow() }
    let closeAlarm = time.makeAlarm { [weak self] in self?.closeFilesNow() }
    state.withLock { ($0.write, $0.writeAlarm, $0.closeAlarm) = (write, writeAlarm, closeAlarm) }
  }

  /// In the background, and in an extension, nothing is put off: the process may be suspended at any moment.
  func setMayBeSuspended(_ mayBeSuspended: Bool) { state.withLock { $0.mayBeSuspended = mayBeSuspended } }

  /// Writes after a short delay, so that changes share a commit. `isOverdue` skips the delay.
  func writeSoon(isOverdue: Bool = false) {
    let mayWait = state.withLock { state in
      guard state.isFailing || !(state.mayBeSuspended || isOverdue) else { return false }
      if !state.isWriteDue { state.writeAlarm?.set(to: time.now + (state.isFailing ? Self.backoff : Self.writeDelay)) }
      state.isWriteDue = true
      return true
    }
    if !mayWait { writeNow() }
  }

  func writeNow() {
    guard !state.exchange(\.isWriteQueued, with: true) else { return }
    runWrite { [self] in
      let write = state.withLock { state in
        state.isWriteQueued = false
        return state.write
      }
      write?()
    }
  }

  /// Runs `write` on the queue, and closes the files when they have been idle.
  func runWrite(_ write: @escaping @Sendable () -> Void) {
    // The system ends a process that it suspends in the middle of a write to a shared container.
    let hold = state.withLock { $0.mayBeSuspended } ? backgroundTime.hold() : nil
    run { [self] in
      write()
      if state.withLock({ $0.mayBeSuspended }) { closeFiles() } else { closeFilesSoon() }
      hold?.end()
    }
  }

  /// Call before taking a batch: later changes need a write of their own.
  func willWrite() {
    state.withLock { state in
      state.isWriteDue = false
      state.writeAlarm?.set(to: .never)
    }
  }

  func didWrite(failed: Bool) { state.withLock { $0.isFailing = failed } }

  /// Closes the files once they have been idle for a moment.
  func closeFilesSoon() {
    let mayWait = state.withLock { state in
      state.closeAlarm?.set(to: state.mayBeSuspended ? .never : time.now + Self.closeDelay)
      return !state.mayBeSuspended
    }
    if !mayWait { closeFilesNow() }
  }

  /// Call on the queue.
  func closeFiles() {
    state.withLock { $0.closeAlarm?.set(to: .never) }
    storage.closeFiles()
  }

  /// Runs `job` on the queue. A test's `settle()` waits for it.
  func run(_ job: @escaping @Sendable () -> Void) {
    let work = ledger?.begin()
    queue.async {
      job()
      work?.end()
    }
  }

  /// Starts a task that a test's `settle()` waits for.
  func spawn(_ body: @escaping @Sendable () async -> Void) {
    let work = ledger?.begin()
    Task.detached { if let work { await work.perform(body) } else { await body() } }
  }

  func runAndWait(_ job: () -> Void) { queue.sync(execute: job) }

  private func closeFilesNow() {
    guard !state.exchange(\.isCloseQueued, with: true) else { return }
    run { [self] in
      state.exchange(\.isCloseQueued, with: false)
      closeFiles()
    }
  }
}
