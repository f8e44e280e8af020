import Foundation

/// Takes each mutation from its submission to its end.
///
/// Mutations of one scope are sent one at a time, in order. A mutation's edits are on screen from its submission, and
/// its end reaches the cache and the outbox in one transition, so that the disk never has one without the other. When
/// the network returns, refetches wait for the mutations that were paused, or they would show the server as it was before.
final class MutationScheduler {
  let transition: Transition
  private let jobs: JobScheduler
  private let device: DeviceState
  let mailbox: Mailbox
  private let events: EventHub
  private let journal: Journal
  let cache: Cache
  let fetches: FetchScheduler
  private let subscriptions: SubscriptionRegistry
  private let settler: Settler
  private var undelivered: [Mutation] = []
  /// The local ids whose holders have yet to hear of a change. A list, so that a long chain of creates needs no deep stack.
  var changedIDs: [LocalID] = []
  /// Tells live sources, which are in a higher layer, that a local id's state has changed.
  var onLocalIDChange: (LocalID) -> Void = { _ in }

  let recorder: OutboxRecorder
  let dependencies: MutationDependencies
  let queuedEdits: QueuedEdits
  var queue: MutationQueue = MutationQueue()

  init(
    jobs: JobScheduler, device: DeviceState, mailbox: Mailbox, events: EventHub, journal: Journal,
    subscriptions: SubscriptionRegistry, settler: Settler
  ) {
    self.transition = settler.transition
    self.jobs = jobs
    self.device = device
    self.mailbox = mailbox
    self.events = events
    self.journal = journal
    self.cache = settler.cache
    self.fetches = settler.fetches
    self.subscriptions = subscriptions
    self.settler = settler
    recorder = OutboxRecorder(transition: settler.transition, journal: journal, localIDs: settler.cache.localIDs)
    queuedEdits = QueuedEdits(settler: settler)
    dependencies = MutationDependencies(registry: settler.cache.localIDs)
  }

  // MARK: Submitting

  /// The first step of a submission. It comes before the edits are matched, so that an entry made in between gets them.
  func register(_ mutation: Mutation) {
    queue.register(mutation)
    cache.layers.register(mutation.edits)
    dependencies.add(mutation)
  }

  /// Ends a mutation that was never registered.
  func refuse(_ mutation: Mutation) {
    jobs.stop(mutation)
    transition.resolve(mutation.ending, with: .failure(QueryError.cancelled))
  }

  /// The second step: shows its edits, and gives it its place in its scope.
  func enqueue(_ mutation: Mutation, editing matches: LayerMatches) {
    // One that is going to be rejected takes nobody's place.
    let supersedes = mutation.plan.scope.supersedes && mutation.refusal == nil && mutation.files?.areReadable != false
    if mutation.isRestored { queuedEdits.withdraw(mutation.id) }
    cache.layers.add(matches)
    // It takes its place first, so that cancelling the others starts none of them.
    let superseded = supersedes ? queue.members(of: mutation.plan.scope) : []
    queue.enqueue(mutation)
    recorder.recordSubmission(of: mutation, supersedes: supersedes)
    for earlier in superseded.reversed() where earlier.isWaiting && !dependencies.isAwaited(earlier) {
      // One that another process queued is restored late, but is older than one that is only now being saved.
      let isNewer = mutation.isRestored && !earlier.isRestored && earlier.awaitsArchive
      if !isNewer { cancel(earlier) }
    }
    events.report(.submitted, of: mutation.pending)
    mailbox.activityDidChange(.mutations)
    if let id = mutation.createdID { didChange(id) }
    sendIfFirst(mutation)
  }

  /// Lets a durable mutation be sent, when its scope and the network allow.
  func release(_ mutation: Mutation) {
    guard mutation.awaitsArchive else { return }
    mutation.awaitsArchive = false
    mailbox.activityDidChange(.mutations)
    sendIfFirst(mutation)
  }

  /// Lets mutations from the outbox be sent, ahead of the newer ones that still wait to be written there.
  func release(restored: [Mutation]) {
    let unsaved = queue.pending.subtracting(restored).filter { $0.awaitsArchive && $0.isEnqueued }
    for newer in unsaved.sorted(by: { $0.createdAt < $1.createdAt }) {
      queue.dequeue(newer)
      queue.enqueue(newer)
      dependencies.didPutBack(newer)
    }
    restored.forEach(release)
  }

  // MARK: Trying

  /// Starts the next try, or pauses the mutation if that needs the network.
  func attempt(_ mutation: Mutation) {
    assert(queue.leader(aheadOf: mutation) == nil, "Only the first mutation of a scope is sent.")
    guard !jobs.mustPause(mutation, in: mutation.networkMode) else { return pause(mutation, for: .forever) }
    jobs.start(makeCall(of: mutation))
    mutation.sentAt = mutation.sentAt ?? transition.stamp()
    mutation.edits.state = .inFlight
    dependencies.didSend(mutation)
    publish(mutation)
    events.report(.sent, of: mutation.pending)
  }

  /// Deals with a failed try that uses no retry. False if the failure counts.
  func excuse(_ call: MutationCall, error: any Error, outcome: SendOutcome, advice: RetryAdvice) -> Bool {
    let mutation = call.mutation
    if outcome == .unknown { mutation.isInDoubt = true }
    let situation = SendRules.Situation(
      outcome: outcome, advice: advice, isDurable: mutation.isDurable, followsDoubt: call.followsDoubt,
      isOffline: jobs.mustPause(mutation, in: mutation.networkMode),
      wasInterrupted: device.changeCount != call.deviceChangeCount, uncountedFailures: mutation.uncountedFailures)
    let step = SendRules.step(after: situation)
    if case .count = step { return false }
    _ = jobs.close(call)
    mutation.uncountedFailures += 1
    recorder.recordTry(of: mutation, outcome: outcome)
    if case .pause(let longest) = step { pause(mutation, for: longest) }
    if case .retry(let delay) = step { retry(mutation, after: delay, error: error) }
    return true
  }

  /// Counts a failed try, and waits for the next.
  func retry(_ call: MutationCall, after delay: Interval, error: any Error) {
    _ = jobs.close(call)
    jobs.countFailure(of: call.mutation, error: error)
    call.mutation.uncountedFailures = 0
    recorder.recordTry(of: call.mutation, outcome: .refused)
    retry(call.mutation, after: delay, error: error)
  }

  private func retry(_ mutation: Mutation, after delay: Interval, error: any Error) {
    jobs.suspend(mutation, in: .waitingToRetry, for: delay)
    publish(mutation)
    events.report(.retrying, of: mutation.pending, error: error)
  }

  private func pause(_ mutation: Mutation, for longest: Interval) {
    jobs.suspend(mutation, in: .paused, for: longest)
    if mutation.sentAt != nil { mutation.edits.state = .paused }
    publish(mutation)
    events.report(.paused, of: mutation.pending)
    for entry in mutation.edits.entries { fetches.reconsider(entry) }
  }

  func sendIfFirst(_ mutation: Mutation) {
    guard mutation.phase == .queued, mutation.isEnqueued, !mutation.awaitsArchive else { return }
    if let error = dependencies.refusal(of: mutation) {
      failUnsent(mutation, with: error)
    } else if mutation.awaitedIDs.isEmpty && queue.leader(aheadOf: mutation) == nil {
      attempt(mutation)
    } else if dependencies.isOutOfOrder {
      sendHeldUpCreates()
    }
  }

  func makeCall(of mutation: Mutation) -> MutationCall {
    MutationCall(
      of: mutation, session: jobs.session, deviceChangeCount: device.changeCount,
      archive: mutation.isDurable ? journal.archive : nil)
  }

  // MARK: The network and the foreground

  func networkDidReturn() {
    let waiting = queue.inOrder.filter { $0.isPaused && !$0.awaitsArchive }
    for mutation in waiting where mutation.phase == .paused { attempt(mutation) }
    guard !waiting.isEmpty else { return didCatchUp() }
    queue.addBarrier(waiting)
    // A first load has nothing to lose, and what a job awaits may be what the queue is waiting for.
    fetches.resumePaused { $0.entry.value == nil || ($0.queuedPages + [$0]).contains(where: \.waiters.includesJob) }
  }

  /// The user may have come from Settings, with mobile data switched on, so nothing waits out its backoff.
  func appDidReturn() {
    for mutation in queue.inOrder where mutation.phase == .paused && mutation.deadline != .never { attempt(mutation) }
  }

  /// The network is back, and the mutations that waited for it have finished.
  private func didCatchUp() {
    if device.isOnline { fetches.resumePaused { _ in true } }
    subscriptions.trigger(\.refetchOnReconnect, cause: .reconnect)
  }

  // MARK: Ending

  /// Ends a mutation's tries. The call stays open, as the mutation's callbacks run in it.
  func beginConclusion(of call: MutationCall, error: (any Error)?) {
    if let error { jobs.countFailure(of: call.mutation, error: error) }
    call.mutation.call = nil
    call.mutation.phase = .concluding
  }

  /// Fails a durable mutation that this process cannot send. Returns the call in which to conclude it.
  func reject(_ mutation: Mutation, keepingEdits: Bool) -> MutationCall? {
    guard mutation.awaitsArchive, mutation.phase == .queued else { return nil }
    if keepingEdits {
      queuedEdits.adopt(from: mutation)
      // If it is a create, its id is still to be waited for.
      dependencies.remove(mutation)
    }
    mutation.awaitsArchive = false
    mutation.phase = .concluding
    return makeCall(of: mutation)
  }

  /// Brings the outcome to the cache, the outbox and whatever waits for the id that it creates.
  func settle(_ mutation: Mutation, with outcome: Result<AnyValue, any Error>, _ settlement: Settlement) {
    let createdID = dependencies.remove(mutation)
    switch outcome {
    case .success:
      // For the entries that have been made since the id was resolved.
      if createdID != nil { showRenames(of: mutation) }
      settler.confirm(mutation, with: settlement)
      recorder.recordEnd(of: mutation, .succeeded)
      createdID.map(recorder.recordResolution)
      createdID.map(didResolve)
    case .failure(let error):
      settler.withdraw(mutation, isInDoubt: mutation.isInDoubt, with: settlement)
      // Kept as failed, it could be retried, and undo the newer one.
      recorder.recordEnd(
        of: mutation, isSuperseded(mutation) ? .cancelled : .failed(error, isInDoubt: mutation.isInDoubt))
      guard let createdID else { return }
      didFail(toResolve: createdID, by: mutation, reason: settlement.reason ?? mutation.refusal?.description ?? "")
    }
  }

  /// Whether a newer mutation in its scope has taken its place. A create's place is never taken by what may need its id.
  func isSuperseded(_ mutation: Mutation) -> Bool {
    mutation.plan.localIDs?.created == nil
      && queue.members(of: mutation.plan.scope).drop { $0 !== mutation }.dropFirst()
        .contains { $0.plan.scope.supersedes }
  }

  /// Shows the outcome to the mutation's observer and the cache's listeners.
  func announce(_ outcome: Result<AnyValue, any Error>, of mutation: Mutation) {
    mutation.outcome = outcome
    queue.didAnnounce(mutation)
    publish(mutation)
    switch outcome {
    case .success: events.report(.succeeded, of: mutation.pending)
    case .failure(let error): events.report(.failed, of: mutation.pending, error: error)
    }
  }

  /// Ends a mutation without an outcome, and all that waits for the id that it creates. A try that is running is stopped,
  /// and leaves it in doubt.
  func cancel(_ mutation: Mutation) {
    guard mutation.phase != .finished else { return }
    if let id = mutation.createdID { cancel(together: dependencies.dependents(of: id).filter { $0 !== mutation }) }
    cancelAlone(mutation)
  }

  func cancel(together dependents: [Mutation]) {
    // All are stopped first, or the end of one would fail the next.
    for dependent in dependents { dependent.phase = .concluding }
    cache.layers.willWithdraw(dependents.map(\.edits))
    dependents.reversed().forEach(cancelAlone)
  }

  private func cancelAlone(_ mutation: Mutation) {
    let createdID = dependencies.remove(mutation)
    if mutation.isInDoubt || mutation.phase == .calling {
      for filter in mutation.plan.invalidates { transition.afterUnlock(.invalidate(filter)) }
      for edit in mutation.plan.edits where journal.archive != nil { transition.afterUnlock(.markSavedRows(edit)) }
    }
    settler.withdraw(mutation, isInDoubt: mutation.isInDoubt || mutation.sentAt != nil)
    recorder.recordEnd(of: mutation, .cancelled)
    events.report(.cancelled, of: mutation.pending)
    finish(mutation, with: .failure(QueryError.cancelled))
    guard let createdID else { return }
    cache.localIDs.creates[createdID] = nil
    didChange(createdID)
  }

  /// Lets go of a mutation, and of whatever was waiting for it.
  func finish(_ mutation: Mutation, with outcome: Result<AnyValue, any Error>) {
    assert(mutation.edits.entries.isEmpty, "A mutation's edits are settled before it finishes.")
    jobs.stop(mutation)
    publish(mutation)
    transition.resolve(mutation.ending, with: outcome.map { $0 })
    leaveScope(mutation)
    if queue.remove(mutation) { didCatchUp() }
  }

  /// Lets the next mutation of its scope go.
  func leaveScope(_ mutation: Mutation) {
    if let next = queue.dequeue(mutation) { sendIfFirst(next) }
  }

  /// Ends every mutation but `survivor` without an effect: nothing is sent, refetched or called back.
  func discardAll(sparing survivor: Mutation?) {
    let mutations = queue.inOrder
    cache.layers.willWithdraw(mutations.map(\.edits))
    for mutation in mutations {
      if mutation.edits.state != .confirmed { _ = cache.layers.settle(mutation.edits, as: .withdrawn) }
      guard mutation !== survivor else { continue }
      jobs.stop(mutation)
      publish(mutation)
      events.report(.cancelled, of: mutation.pending)
      transition.resolve(mutation.ending, with: .failure(QueryError.cancelled))
    }
    queuedEdits.withdrawAll()
    dependencies.removeAll()
    queue = MutationQueue()
    if let survivor { queue.register(survivor) }
    mailbox.activityDidChange(.mutations)
  }

  // MARK: Observers

  func takeNews() -> [(mutation: Mutation, state: MutationState)] {
    defer { undelivered = [] }
    return undelivered.map { mutation in
      mutation.awaitsDelivery = false
      return (mutation, MutationState(mutation, stamp: transition.stamp()))
    }
  }

  private func publish(_ mutation: Mutation) {
    mailbox.activityDidChange(.mutations)
    tellObserver(of: mutation)
  }

  /// For news that no list of mutations shows, such as progress.
  func tellObserver(of mutation: Mutation) {
    guard mutation.receiver != nil else { return }
    mailbox.hasNews = true
    if !mutation.awaitsDelivery { undelivered.append(mutation) }
    mutation.awaitsDelivery = true
  }
}
