/// Whether the device is online and the app in the foreground, as the engine last heard.
final class DeviceState {
  var isOnline: Bool = true { didSet { changeCount += 1 } }
  var isForeground: Bool = true { didSet { changeCount += 1 } }
  /// By which a try can tell that either changed while it was running.
  private(set) var changeCount: Int = 0
}

/// Moves fetches and mutations between their phases, and says whose work may still write.
///
/// It guarantees that a job has a task only while it is calling, and a timer only while it waits. A job that is stopped
/// has its task cancelled, but app code can ignore that, so ``mayWrite(_:)`` is what keeps a late call from bringing
/// back data that was removed or cleared.
final class JobScheduler {
  private let transition: Transition
  private let timers: TimerQueue
  private let device: DeviceState

  private(set) var session: Session = Session()
  private(set) var clearedAt: Stamp = 0
  /// The client has been released.
  private(set) var isShutDown: Bool = false

  init(transition: Transition, timers: TimerQueue, device: DeviceState) {
    self.transition = transition
    self.timers = timers
    self.device = device
  }

  // MARK: Phases

  /// Whether the job's next try has to wait for the network.
  func mustPause(_ job: Job, in mode: NetworkMode) -> Bool {
    !device.isOnline && mode.needsNetwork(afterFailures: job.failureCount)
  }

  /// Starts a try, once the lock is released.
  func start(_ call: Call) {
    assert(call.job.call == nil && call.job.phase != .finished, "A job has one try at a time, and none once finished.")
    timers.cancel(call.job)
    call.job.phase = .calling
    call.job.call = call
    call.job.fractionDone = nil
    transition.afterUnlock(.launch(call))
  }

  /// Notes that a call has returned. False if its job has moved on without it, so that its outcome means nothing.
  func close(_ call: Call) -> Bool {
    call.isOpen = false
    guard call.job.call === call else { return false }
    call.job.call = nil
    return true
  }

  /// Puts a job in a phase without a task. Its timer fires after `delay`.
  func suspend(_ job: Job, in phase: Job.Phase, for delay: Interval = .forever) {
    assert(job.call == nil, "A job that waits has no try running.")
    job.phase = phase
    transition.retire(job.partial.take())
    timers.schedule(job, at: transition.now + delay)
  }

  func countFailure(of job: Job, error: any Error) {
    if let earlier = job.failureReason { transition.retire(value: earlier) }
    job.failureCount += 1
    job.failureReason = error
  }

  /// Ends a job, and cancels its try if one is running.
  func stop(_ job: Job) {
    if let call = job.call.take() { transition.cancel(call) }
    job.phase = .finished
    timers.cancel(job)
    transition.retire(job)
  }

  // MARK: The right to write

  /// False for a call that is still running from before its entry was removed or the client cleared, and for everyone
  /// once the client has been released. `caller` is nil for code that runs outside any call.
  func mayWrite(_ caller: Call?) -> Bool {
    guard let caller, caller.isOpen else { return !isShutDown }
    return !isShutDown && !caller.job.isOrphaned && caller.job.validSince >= clearedAt
  }

  /// Takes the right to write from all jobs so far, except `survivor`.
  func didClear(sparing survivor: Job?) {
    clearedAt = transition.stamp()
    survivor?.validSince = clearedAt
  }

  func startSession(account: String?, wiping: Bool) {
    let (attachments, endedAccount) = (session.end(), session.account)
    transition.afterUnlock {
      for attachment in attachments { attachment.sessionDidEnd(account: endedAccount, wasWiped: wiping) }
    }
    session = Session(account: account)
  }

  func shutDown() { isShutDown = true }
}
