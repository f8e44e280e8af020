import Foundation

extension Engine {
  /// Queues a mutation, with its edits on screen by the time this returns.
  func submit(
    _ plan: MutationPlan, restoring origin: (id: UUID, date: Date)? = nil,
    receiver: (@MainActor (MutationState) -> Void)?
  ) -> Mutation {
    let caller: Job? = currentJob
    let archive: (any Archive)? = origin == nil && plan.key != nil ? read { $0.archive } : nil
    let isDurable: Bool = origin != nil || plan.key.flatMap { archive?.keeps(mutation: $0) } == true
    defer { withExtendedLifetime(archive) {} }
    let id: UUID = origin?.id ?? UUID()
    // It is registered before its matches are found, so that an entry made in between gets its edits too.
    let mutation: Mutation = transition { state in
      let mutation: Mutation = Mutation(
        id: id, plan: plan, submittedAt: origin?.date ?? state.time.date, isDurable: isDurable, at: state.tick(),
        receiver: receiver)
      // With its store closed meanwhile, nothing would release it, or else another account's store would.
      let hasLostStore: Bool = isDurable && origin == nil && state.archive !== archive
      if state.isShutDown || state.isDisowned(caller) || state.mutations[id] != nil || hasLostStore {
        state.stop(mutation)
        state.effects.resolve(mutation.ending, with: .failure(QueryError.cancelled))
      } else {
        state.mutations.register(mutation)
        if !plan.edits.isEmpty { state.admissionEpoch += 1 }
      }
      return mutation
    }
    let matches: [(layer: Layer, entries: [Entry])] = mutation.layers.map { ($0, entries(editableBy: $0.edit)) }
    transition { state in
      guard mutation.phase == .queued else { return }
      if isDurable && origin == nil { state.archive?.record(.mutationQueued(PendingMutation(mutation))) }
      state.enqueue(mutation, editing: matches, isRestored: origin != nil)
    }
    return mutation
  }

  /// Awaits a mutation. Cancelling the task ends only the wait.
  func value(of mutation: Mutation) async throws -> AnyValue {
    if let caller: Mutation = currentJob as? Mutation {
      let wouldHang: Bool = transition { state in
        guard mutation.phase == .queued, state.mutations.members(of: mutation.plan.scope).first === caller else {
          return false
        }
        // From a callback, the caller has been answered and need not hold its scope any longer.
        if caller.phase == .concluding { state.leaveScope(caller) }
        if caller.phase == .calling { state.cancel(mutation) }
        return caller.phase == .calling
      }
      if wouldHang { throw QueryError.awaitsItself }
    }
    guard let result: AnyValue = try await mutation.ending.value() else { throw QueryError.cancelled }
    return result
  }

  /// One try of a mutation.
  func run(_ mutation: Mutation) async {
    let start: (attempt: Int, isPrepared: Bool)? = read { _ in
      guard mutation.phase == .calling else { return nil }
      mutation.openCallCount += 1
      return (mutation.failureCount + 1, mutation.isPrepared)
    }
    guard let (attempt, isPrepared) = start else { return }
    let outcome: Result<AnyValue, any Error> = await within(mutation, attempt: attempt) {
      if !isPrepared { try await mutation.plan.prepare() }
      let isWanted: Bool = read { _ in
        mutation.isPrepared = true
        return mutation.phase == .calling
      }
      guard isWanted else { throw QueryError.cancelled }
      return try await mutation.plan.send(environment.interceptor)
    }

    var delay: Interval? = nil
    if case .failure(let error) = outcome {
      if waitsForNetwork(mutation, after: error) { return }
      let policy: RetryPolicy = RetryPolicy(
        config: mutation.plan.options.retry, delay: mutation.plan.options.retryDelay)
      delay = policy.verdict(on: error, failureCount: attempt, retriesByDefault: false).delay
    }
    let isOver: Bool = transition { state in
      if mutation.phase == .calling, case .failure(let error) = outcome {
        if let delay {
          state.retry(mutation, after: delay, error: error)
        } else {
          state.countFailure(of: mutation, error: error)
        }
      }
      guard mutation.phase == .calling else {
        mutation.openCallCount -= 1
        return false
      }
      mutation.phase = .concluding
      return true
    }
    if isOver { await conclude(mutation, with: outcome, attempt: attempt) }
  }

  /// The cache, the app-wide callbacks, the key, the observer and the call hear of the outcome, in that order, and
  /// only then whatever waits for the mutation. A `clear` in between ends the sequence.
  func conclude(_ mutation: Mutation, with outcome: Result<AnyValue, any Error>, attempt: Int) async {
    var isLive: Bool { read { _ in mutation.phase == .concluding } }

    _ = await within(mutation, attempt: attempt) {
      switch outcome {
      case .success(let result): settleSuccess(of: mutation, reply: mutation.plan.writes(result))
      case .failure: transition { if mutation.phase == .concluding { $0.rollBack(mutation, isInDoubt: false) } }
      }
      transition { if mutation.phase == .concluding { $0.report(outcome, of: mutation) } }
      if isLive { await mutation.plan.tellKey(outcome) }
      transition { if mutation.phase == .concluding { $0.announce(outcome, of: mutation) } }
      guard let tellCaller = mutation.plan.tellCaller else { return }
      await MainActor.run { [self] in
        if read({ _ in mutation.phase == .concluding }) { tellCaller(outcome) }
      }
    }
    transition { state in
      mutation.openCallCount -= 1
      if mutation.phase == .concluding { state.finish(mutation, with: outcome) }
    }
  }

  /// Runs app code on a mutation's behalf.
  private func within<Value>(_ mutation: Mutation, attempt: Int, _ body: () async throws -> Value) async -> Result<
    Value, any Error
  > {
    let context: QueryContext = QueryContext(
      engine: self, job: mutation, attempt: attempt, meta: mutation.plan.options.meta)
    do {
      return .success(try await QueryContext.$storage.withValue(context, operation: body))
    } catch {
      return .failure(error)
    }
  }
}

extension EngineState {
  /// Tells the disk and the app-wide callbacks how a mutation ended.
  fileprivate mutating func report(_ outcome: Result<AnyValue, any Error>, of mutation: Mutation) {
    let pending: PendingMutation = PendingMutation(mutation)
    let ending: ArchiveChange.Ending
    switch outcome {
    case .success(let result):
      ending = .succeeded
      if let callback = reporting.onMutationSuccess { effects.run { callback(result.base, pending) } }
    case .failure(let error):
      ending = .failed(error)
      if let callback = reporting.onMutationError { effects.run { callback(error, pending) } }
    }
    if mutation.isDurable { archive?.record(.mutationEnded(mutation.id, ending)) }
  }
}
