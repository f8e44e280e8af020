import Foundation

extension Engine {
  var mutationRunner: MutationRunner { MutationRunner(engine: self) }
}

/// What the outbox knows of a mutation from an earlier launch or another process.
struct MutationOrigin {
  let id: UUID
  let submittedAt: Date
  let isInDoubt: Bool
  let payload: Data?
}

/// The side of mutations that runs the app's code: matching their edits, their tries, and their callbacks.
struct MutationRunner {
  let engine: Engine

  // MARK: Submitting

  /// Queues a mutation, with its edits on screen by the time this returns.
  func submit(
    _ plan: MutationPlan, restoring origin: MutationOrigin? = nil, receiver: (@MainActor (MutationState) -> Void)? = nil
  ) -> Mutation {
    var plan = plan
    plan.options.inherit(from: engine.settings.mutationDefaults.withLock { $0 })
    let caller = engine.currentCall
    let archive = plan.key != nil ? engine.read { $0.journal.archive } : nil
    defer { withExtendedLifetime(archive) {} }
    let isDurable = origin != nil || plan.key.flatMap { archive?.keeps(mutation: $0) } == true
    let id = origin?.id ?? UUID()
    let files =
      isDurable ? archive?.files(of: id, key: origin == nil ? plan.key : nil, parameter: plan.parameter.base) : nil
    let translated = plan.translated(by: engine.ids)
    let registered: (mutation: Mutation, edits: EditSet, awaitsIDs: Bool)? = engine.transition { components in
      guard !translated.isBehind(engine.ids) else { return nil }
      var plan = translated
      // A second tap on one draft shows nothing, and leaves nothing in the outbox.
      let isDuplicate = components.mutations.dependencies.isDuplicate(plan, id: id)
      if isDuplicate { plan.edits = [] }
      let isDurable = isDurable && (origin != nil || !isDuplicate)
      let mutation = Mutation(
        id: id, plan: plan, submittedAt: origin?.submittedAt ?? components.transition.date, isDurable: isDurable,
        payload: isDurable && plan.encodePayload != nil ? Promise() : nil, createdAt: components.transition.stamp(),
        receiver: receiver)
      if isDurable { mutation.files = files }
      mutation.isRestored = origin != nil
      mutation.isInDoubt = origin?.isInDoubt ?? false
      if isDuplicate { mutation.refusal = .duplicateCreate }
      // With its store closed meanwhile, nothing would release it, or else another account's store would.
      let hasLostStore = isDurable && origin == nil && components.journal.archive !== archive
      if components.jobs.mayWrite(caller) && components.mutations.queue[id] == nil && !hasLostStore {
        components.mutations.register(mutation)
      } else {
        components.mutations.refuse(mutation)
      }
      mutation.defersPayload = !mutation.awaitedIDs.isEmpty && origin?.payload == nil
      return (mutation, mutation.edits, !mutation.awaitedIDs.isEmpty)
    }
    guard let (mutation, edits, awaitsIDs) = registered else {
      return submit(plan, restoring: origin, receiver: receiver)
    }
    if let saved = origin?.payload { mutation.payload?.resolve(.success(saved)) }
    let matches = engine.matcher.matches(of: edits)
    let lacksCreates = engine.transition { components in
      if mutation.phase == .queued { components.mutations.enqueue(mutation, editing: matches) }
      mutation.expectsCreates = mutation.awaitedCreates.count < mutation.awaitedIDs.count
      return mutation.expectsCreates
    }
    if lacksCreates {
      engine.spawn { await MainActor.run { engine.transition { $0.mutations.stopExpectingCreates(for: mutation) } } }
    }
    if origin?.payload == nil && !awaitsIDs { encodePayload(of: mutation) }
    return mutation
  }

  private func encodePayload(of mutation: Mutation) {
    guard let payload = mutation.payload, let encode = mutation.plan.encodePayload else { return }
    let context = QueryContext(engine: engine, meta: mutation.plan.options.meta, encoding: mutation.id)
    engine.spawn {
      await mutation.files?.waitForCopies()
      // If this fails, so will the first try, which reports the error.
      payload.resolve(.success(try? await context.run { try await mutation.withFiles(encode) }))
    }
  }

  /// Awaits a mutation. Cancelling the task ends only the wait.
  func value(of mutation: Mutation) async throws -> AnyValue {
    let caller = engine.currentCall
    if caller != nil {
      let wouldHang = engine.transition { components in
        guard !components.waits.begin(caller, awaiting: mutation) else { return false }
        if mutation.phase == .queued { components.mutations.cancel(mutation) }
        return true
      }
      if wouldHang { throw QueryError.awaitsItself }
    }
    defer { if caller != nil { engine.transition { $0.waits.end(caller, awaiting: mutation) } } }
    guard let result = try await mutation.ending.value() else { throw QueryError.cancelled }
    return result
  }

  // MARK: Trying

  /// Starts a try, and asks the system not to suspend the app until it is over.
  func start(_ call: MutationCall) -> Task<Void, Never> {
    // Taken before the task starts, and so before the mutation ahead of this one lets go of its own.
    let hold = engine.environment.backgroundTime.hold()
    return engine.spawn {
      await run(call)
      hold.end()
    }
  }

  private func run(_ call: MutationCall) async {
    if let refusal = call.refusal { return await conclude(call, with: .failure(refusal), isSettled: true) }
    let outcome: Result<AnyValue, any Error>
    do {
      outcome = .success(
        try await QueryContext(engine: engine, call: call).run {
          try await call.mutation.withFiles { try await send(call) }
        })
    } catch {
      guard isFinal(error, of: call) else { return }
      outcome = .failure(error)
    }
    let isOver = engine.transition { components in
      guard call.mutation.call === call else { return components.jobs.close(call) }
      components.mutations.beginConclusion(of: call, error: outcome.error)
      return true
    }
    if isOver { await conclude(call, with: outcome) }
  }

  private func send(_ call: MutationCall) async throws -> AnyValue {
    let (mutation, plan) = (call.mutation, call.mutation.plan)
    func checkWanted() throws {
      guard engine.read({ _ in mutation.call === call }) else { throw QueryError.cancelled }
    }

    try checkWanted()
    if !call.isPrepared {
      try await plan.prepare()
      engine.transition { _ in mutation.isPrepared = true }
      try checkWanted()
    }
    if call.followsDoubt, let result = try await plan.alreadyApplied() { return result }
    if plan.localIDs != nil, engine.read({ _ in mutation.defersPayload }) {
      engine.transition { _ in mutation.defersPayload = false }
      encodePayload(of: mutation)
    }
    let payload = try await mutation.payload?.value()
    do { try await call.archive?.willSend(mutation.id, payload: payload) } catch {
      throw NotSent(underlyingError: error)
    }
    try checkWanted()
    return try await plan.send(engine.environment.interceptor)
  }

  /// Schedules another try if there is to be one.
  private func isFinal(_ error: any Error, of call: MutationCall) -> Bool {
    let (outcome, advice) = (error.sendFailure?.sendOutcome ?? .refused, error.advice)
    let counts = engine.transition { components in
      guard call.mutation.call === call else { return components.jobs.close(call) }
      return !components.mutations.excuse(call, error: error, outcome: outcome, advice: advice)
    }
    guard counts else { return false }
    let options = call.mutation.plan.options
    let policy = RetryPolicy(config: options.retry, delay: options.retryDelay)
    guard let delay = policy.verdict(on: error, failureCount: call.attempt, retriesByDefault: false).delay else {
      return true
    }
    engine.transition { components in
      guard call.mutation.call === call else {
        call.isOpen = false
        return
      }
      components.mutations.retry(call, after: delay, error: error)
    }
    return false
  }

  // MARK: Concluding

  /// The cache, the app-wide callbacks, the key, the observer and the call hear of the outcome, in that order, and
  /// only then whatever waits for the mutation. A `clear` in between ends the sequence.
  func conclude(_ call: MutationCall, with outcome: Result<AnyValue, any Error>, isSettled: Bool = false) async {
    let mutation = call.mutation
    @Sendable func isLive() -> Bool { engine.read { _ in mutation.phase == .concluding } }
    func ifLive(_ body: (Components) -> Void) { engine.transition { if mutation.phase == .concluding { body($0) } } }

    await QueryContext(engine: engine, call: call).run {
      if !isSettled {
        if case .success(let result) = outcome { engine.idResolver.resolve(mutation, to: result) }
        let settlement = SettlementPlanner(engine: engine, mutation: mutation).plan(for: outcome)
        ifLive { $0.mutations.settle(mutation, with: outcome, settlement) }
      }
      ifLive { $0.events.mutationDidEnd(mutation.pending, with: outcome) }
      if isLive() { await mutation.plan.tellKey(outcome) }
      ifLive { $0.mutations.announce(outcome, of: mutation) }
      guard let tellCaller = mutation.plan.tellCaller else { return }
      await MainActor.run { if isLive() { tellCaller(outcome) } }
    }
    engine.transition { components in
      call.isOpen = false
      if mutation.phase == .concluding { components.mutations.finish(mutation, with: outcome) }
    }
  }
}

/// The archive could not prepare for a try.
private struct NotSent: SendFailure {
  let underlyingError: any Error

  var sendOutcome: SendOutcome { .notSent(reason: underlyingError.localizedDescription) }
}

extension Result {
  var error: Failure? {
    if case .failure(let error) = self { error } else { nil }
  }
}
