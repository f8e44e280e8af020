/// Keeps one connection running for each live source that is followed.
///
/// A run starts when its source is first followed, and again after each break. Offline and in the background it is
/// cancelled. Only the current run's channel can write, so pushes from two runs never interleave.
final class LiveScheduler {
  /// How long a connection outlasts its last follower, so that moving between screens does not break it.
  private static let lingerTime: Interval = Interval(.seconds(5))
  /// A connection that has lasted this long starts its backoff anew. Connecting alone does not, or a server that accepts
  /// and hangs up would be called at the fastest pace for ever.
  private static let stableTime: Interval = Interval(.seconds(10))

  private let transition: Transition
  private let timers: TimerQueue
  private let jobs: JobScheduler
  private let device: DeviceState
  private let mailbox: Mailbox
  private let cache: Cache
  private let fetches: FetchScheduler
  private var connections: [AnyHashable: SharedConnection] = [:]

  init(
    transition: Transition, timers: TimerQueue, jobs: JobScheduler, device: DeviceState, mailbox: Mailbox, cache: Cache,
    fetches: FetchScheduler
  ) {
    self.transition = transition
    self.timers = timers
    self.jobs = jobs
    self.device = device
    self.mailbox = mailbox
    self.cache = cache
    self.fetches = fetches
  }

  /// Oldest first.
  var all: [SharedConnection] { connections.values.sorted { $0.job.createdAt < $1.job.createdAt } }

  // MARK: Following

  func follow(
    _ source: any LiveSource, holding localIDs: Set<LocalID>, as id: Stamp, didChange: @escaping Mailbox.Callback
  ) -> SharedConnection {
    // A source that holds a NaN equals nothing, and would never be found again.
    let name = AnyHashable(source) == AnyHashable(source) ? AnyHashable(source) : AnyHashable(id)
    let connection =
      connections[name]
      ?? SharedConnection(source: source, name: name, localIDs: localIDs, createdAt: transition.stamp())
    connections[name] = connection
    timers.cancel(connection)
    if connection.job.phase == .queued { attempt(connection.job) }
    connection.followers[id] = didChange
    return connection
  }

  func unfollow(_ connection: SharedConnection, as id: Stamp) {
    connection.followers[id] = nil
    if connection.followers.isEmpty { timers.schedule(connection, at: transition.now + Self.lingerTime) }
  }

  func close(_ connection: SharedConnection) {
    assert(connection.followers.isEmpty, "A connection stays while it is followed.")
    jobs.stop(connection.job)
    timers.cancel(connection)
    connections[connection.job.name] = nil
    transition.retire(connection)
  }

  func takeState(of connection: SharedConnection) -> LiveState {
    connection.awaitsDelivery = false
    return connection.state
  }

  // MARK: Running

  /// Starts the next run, or pauses or waits if it may not start yet.
  func attempt(_ job: LiveJob) {
    let verdict = cache.localIDs.verdict(on: job.localIDs)
    if case .fail(let error) = verdict {
      jobs.suspend(job, in: .concluding)
      setError(error, of: job)
    } else if verdict == .wait || !device.isOnline || !device.isForeground {
      jobs.suspend(job, in: .paused)
    } else if transition.now < job.quietUntil {
      jobs.suspend(job, in: .waitingToRetry, for: job.quietUntil.interval(since: transition.now))
    } else {
      job.connectedAt = nil
      jobs.start(LiveCall(of: job, session: jobs.session))
    }
    publish(job)
  }

  /// Ends the current run, if there is one, and starts another without a backoff.
  func restart(_ job: LiveJob) {
    if let call = job.call.take() { transition.cancel(call) }
    job.failureCount = 0
    attempt(job)
  }

  func didConnect(_ job: LiveJob) {
    job.connectedAt = job.connectedAt ?? transition.now
    setError(nil, of: job)
  }

  /// Makes stale what was asked for before `stamp`. A fetch that is running lands, still stale, and one more follows.
  func catchUp(_ entry: Entry, asOf stamp: Stamp) {
    cache.markStale(entry)
    entry.existingDetails?.missesPushesUntil = stamp
    guard entry.isObserved, entry.details.quietUntil <= transition.now else { return }
    entry.details.needsRefetch = true
    if !entry.hasFetch { fetches.reconsider(entry, cause: .catchUp) }
  }

  func setError(_ error: (any Error)?, of job: LiveJob) {
    transition.retire(job.error)
    job.error = error.map(Box.init)
    publish(job)
  }

  /// How many runs in a row will have ended early, once the current one has.
  func failureCountAtEnd(of job: LiveJob) -> Int {
    let wasStable = job.connectedAt.map { $0 + Self.stableTime <= transition.now } ?? false
    return wasStable ? 1 : job.failureCount + 1
  }

  /// Deals with a run that has ended by itself: waits for the next, or fails the connection.
  func didEnd(_ job: LiveJob, error: (any Error)?, verdict: RetryPolicy.Verdict) {
    job.failureCount = failureCountAtEnd(of: job)
    job.call = nil
    job.quietUntil = transition.now + verdict.quietPeriod
    jobs.suspend(job, in: verdict.delay == nil ? .concluding : .waitingToRetry, for: verdict.delay ?? .forever)
    setError(error, of: job)
  }

  // MARK: The device and the account

  /// The network or the foreground has come or gone.
  func deviceDidChange() {
    let mayRun = device.isOnline && device.isForeground
    for job in all.map(\.job) where !job.hasFailed && (mayRun || job.phase != .queued) { restart(job) }
  }

  /// The create of an id has come, ended or gone.
  func localIDDidChange(_ id: LocalID) {
    for job in connections.values.map(\.job) where job.localIDs.contains(id) && (job.phase == .paused || job.hasFailed)
    {
      setError(nil, of: job)
      restart(job)
    }
  }

  /// Ends every run. What is still followed waits for a sign that the app has an account again.
  func didClear() {
    for connection in all {
      guard !connection.followers.isEmpty else {
        close(connection)
        continue
      }
      jobs.stop(connection.job)
      connection.job = LiveJob(
        source: connection.source, name: connection.job.name, localIDs: connection.job.localIDs,
        createdAt: transition.stamp())
      publish(connection.job)
    }
  }

  /// Connects what the last account left waiting, or what failed for want of one.
  func accountDidOpen() {
    for job in all.map(\.job) where job.phase == .queued || job.hasFailed { restart(job) }
  }

  private func publish(_ job: LiveJob) {
    guard let connection = connections[job.name], !connection.awaitsDelivery else { return }
    let followers = Array(connection.followers.values)
    guard !followers.isEmpty else { return }
    connection.awaitsDelivery = true
    mailbox.post { for follower in followers { follower() } }
  }
}
