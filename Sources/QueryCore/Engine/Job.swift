/// Work that is tried, retried and paused: a fetch or a mutation. It owns a task only while it is calling.
class Job: Timed, @unchecked Sendable {  // Guarded by the engine's lock.
  enum Phase {
    /// Its turn has not come.
    case queued
    case debouncing
    case calling
    case waitingToRetry
    case paused
    /// Its last try is over, and the outcome is being dealt with.
    case concluding
    case finished
  }

  final let createdAt: Tick
  @exclusivity(unchecked) final var phase: Phase = .queued
  @exclusivity(unchecked) final var call: Task<Void, Never>?
  /// Tries whose tasks are in app code, which a cancelled one can be for any time.
  @exclusivity(unchecked) final var openCallCount: Int = 0
  @exclusivity(unchecked) final var failureCount: Int = 0
  final var failureReason: (any Error)?
  /// The fetches that its calls await, by which a cycle is found.
  final var awaited: [Entry] = []
  /// The last `clear` that it is not earlier work to.
  final var survivesClearAt: Tick

  init(createdAt: Tick) {
    self.createdAt = createdAt
    survivesClearAt = createdAt
  }

  var networkMode: NetworkMode { .online }

  /// Whether its entry has been removed since it started.
  var isOrphaned: Bool { false }

  /// Reports a change of phase.
  func didChangePhase(in state: inout EngineState) {}

  /// Called as a try falls due. It may end the job instead, and return false.
  func willCall(in state: inout EngineState) -> Bool { true }

  /// Makes one try, in the job's task, and deals with its outcome.
  func run(on engine: Engine) async {}

  override final func fire(in state: inout EngineState) { state.attempt(self) }
}

extension EngineState {
  /// Starts the job's next try, or pauses it if that needs the network.
  mutating func attempt(_ job: Job) {
    timers.cancel(job)
    if !isOnline && job.networkMode.needsNetwork(afterFailures: job.failureCount) {
      job.phase = .paused
    } else {
      guard job.willCall(in: &self) else { return }
      job.phase = .calling
      effects.append(.launch(job, failureCount: job.failureCount))
    }
    job.didChangePhase(in: &self)
  }

  /// Counts a failed try, and starts the wait for the next.
  mutating func retry(_ job: Job, after delay: Interval, error: any Error) {
    countFailure(of: job, error: error)
    job.phase = .waitingToRetry
    timers.schedule(job, at: now + delay)
    job.didChangePhase(in: &self)
  }

  mutating func countFailure(of job: Job, error: any Error) {
    if let earlier: any Error = job.failureReason { effects.retire(value: earlier) }
    job.failureCount += 1
    job.failureReason = error
    job.call = nil
  }

  /// Ends a job, cancelling its call if it is in one. Whatever that call still returns is ignored.
  mutating func stop(_ job: Job) {
    if job.phase == .calling, let call: Task<Void, Never> = job.call { effects.cancel(call) }
    job.call = nil
    job.phase = .finished
    timers.cancel(job)
    effects.retire(job)
  }

  /// Whether a job is still running from before its entry was removed or the client cleared, and so may not write.
  @inline(__always)
  func isDisowned(_ job: Job?) -> Bool {
    guard let job else { return false }
    return job.openCallCount > 0 && (job.isOrphaned || job.survivesClearAt < clearedAt)
  }
}

extension Engine {
  func launch(_ job: Job, after failureCount: Int) {
    let call: Task<Void, Never> = spawn { await job.run(on: self) }
    let wasStopped: Bool = read { _ in
      if job.phase == .calling && job.failureCount == failureCount { job.call = call }
      return job.phase == .finished
    }
    // It was stopped before anyone had its task to cancel.
    if wasStopped { call.cancel() }
  }
}
