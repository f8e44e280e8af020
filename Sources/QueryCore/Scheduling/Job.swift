/// Work that is tried, retried and paused: a fetch, a mutation or a live source. It owns a task only while it is calling.
///
/// Its timer is the start of its next try.
class Job: Timed, @unchecked Sendable {  // Guarded by the engine's lock.
  enum Phase {
    /// Its turn has not come.
    case queued
    case debouncing
    /// A try is running the app's code.
    case calling
    case waitingToRetry
    /// It waits for the network.
    case paused
    /// Its last try is over, and the outcome is being dealt with.
    case concluding
    case finished
  }

  final let createdAt: Stamp
  final var phase: Phase = .queued
  /// The try that is running, while it is calling.
  final var call: Call?
  final var failureCount: Int = 0
  final var failureReason: (any Error)?
  /// The value in the making that its try has reported. A final failure leaves it.
  final var partial: AnyValue?
  /// How much of its latest try is done, if that has said.
  final var fractionDone: Double?
  /// A `clear` later than this takes away its right to write. A mutation that itself clears the client moves it on.
  final var validSince: Stamp

  init(createdAt: Stamp) {
    self.createdAt = createdAt
    validSince = createdAt
  }

  /// Whether what it works for has been removed since it started.
  var isOrphaned: Bool { false }
}

/// One try of a job: the task in which the app's code runs.
class Call: @unchecked Sendable {  // `isOpen` is guarded by the engine's lock, and `state` by its own.
  private struct State {
    var task: Task<Void, Never>?
    var isCancelled: Bool = false
    var onPriorityRise: (@Sendable () -> Void)?
  }

  final let job: Job
  /// The number of this try, from 1.
  final let attempt: Int
  final let meta: QueryMeta?
  final let session: Session
  /// Whether it has yet to return. A cancelled call stays open for as long as the app's code ignores that.
  final var isOpen: Bool = true

  private let state: Locked<State> = Locked(State())

  init(of job: Job, meta: QueryMeta?, session: Session) {
    self.job = job
    self.attempt = job.failureCount + 1
    self.meta = meta
    self.session = session
  }

  final var isCancelled: Bool { state.withLock { $0.isCancelled } }

  /// Takes the task that runs it, which starts after the lock is released and so may already be unwanted.
  final func adopt(_ task: Task<Void, Never>) {
    let isCancelled = state.withLock { state in
      state.task = task
      return state.isCancelled
    }
    if isCancelled { task.cancel() }
  }

  final func cancel() {
    LockRule.assertUnlocked()
    let task = state.withLock { state in
      state.isCancelled = true
      return state.task
    }
    task?.cancel()
  }

  /// Called, outside the lock, when somebody new wants the call's result.
  final var onPriorityRise: (@Sendable () -> Void)? {
    get { state.withLock { $0.onPriorityRise } }
    set { state.exchange(\.onPriorityRise, with: newValue) }
  }
}
