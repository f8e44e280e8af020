extension EngineState {
  /// Gives a registered mutation its edits and its place in the queue.
  mutating func enqueue(_ mutation: Mutation, editing matches: [(layer: Layer, entries: [Entry])], isRestored: Bool) {
    for (layer, entries) in matches {
      for entry in entries where entry.isStored { add(layer, to: entry) }
    }
    // It takes its place first, so that cancelling the others starts none of them.
    let superseded: [Mutation] = mutation.plan.scope.supersedes ? mutations.members(of: mutation.plan.scope) : []
    mutations.enqueue(mutation)
    for earlier in superseded.reversed() where earlier.isCancellable {
      // One that another process queued is restored late, and is the older intent.
      if !(isRestored && earlier.isHeld && earlier.submittedAt > mutation.submittedAt) { cancel(earlier) }
    }
    report(.submitted, mutation)
    publishActivity()
    advance(mutation)
  }

  /// Sends a queued mutation if nothing is ahead of it.
  mutating func advance(_ mutation: Mutation) {
    let leader: Mutation = mutations.members(of: mutation.plan.scope).first ?? mutation
    if mutation.phase == .queued && mutation.isEnqueued && !mutation.isHeld && leader === mutation { attempt(mutation) }
  }

  mutating func didChangePhase(of mutation: Mutation) {
    publish(mutation)
    switch mutation.phase {
    case .calling:
      if mutation.sentAt == nil { mutation.sentAt = tick() }
      mutation.progress = nil
      report(.sent, mutation)
    case .waitingToRetry:
      report(.retrying, mutation, error: mutation.failureReason)
    case .paused:
      report(.paused, mutation)
      for entry in mutation.editedEntries { reconsider(entry) }
    default:
      break
    }
  }

  mutating func setProgress(_ fraction: Double, of mutation: Mutation) {
    guard mutation.phase == .calling else { return }
    mutation.progress = fraction
    publish(mutation)
  }

  /// Stops a mutation's edits from reaching new entries, and returns those that have them.
  mutating func withdrawEdits(of mutation: Mutation) -> Set<Entry> {
    if mutations.endEdits(of: mutation) { admissionEpoch += 1 }
    defer { mutation.editedEntries = [] }
    effects.retire(value: mutation.editedEntries)
    return mutation.editedEntries
  }

  /// Removes a mutation's edits. `isInDoubt` if the server may have applied it all the same.
  mutating func rollBack(_ mutation: Mutation, isInDoubt: Bool) {
    for entry in withdrawEdits(of: mutation) {
      dropLayers(of: entry) { $0.mutation === mutation }
      if isInDoubt && entry.isStored { outdate(entry) }
      reconsider(entry)
    }
  }

  /// Shows a mutation's outcome to its observer and the cache's listeners.
  mutating func announce(_ outcome: Result<AnyValue, any Error>, of mutation: Mutation) {
    mutation.outcome = outcome
    publish(mutation)
    publishActivity()
    switch outcome {
    case .success: report(.succeeded, mutation)
    case .failure(let error): report(.failed, mutation, error: error)
    }
  }

  mutating func cancel(_ mutation: Mutation) {
    rollBack(mutation, isInDoubt: mutation.sentAt != nil)
    if mutation.isDurable { archive?.record(.mutationEnded(mutation.id, .cancelled)) }
    report(.cancelled, mutation)
    finish(mutation, with: .failure(QueryError.cancelled))
  }

  /// Lets go of a mutation, and of whatever was waiting for it.
  mutating func finish(_ mutation: Mutation, with outcome: Result<AnyValue, any Error>) {
    stop(mutation)
    publish(mutation)
    publishActivity()
    effects.resolve(mutation.ending, with: outcome.map { $0 })
    leaveScope(mutation)
    if mutations.remove(mutation) { didCatchUp() }
  }

  mutating func leaveScope(_ mutation: Mutation) {
    if let next: Mutation = mutations.dequeue(mutation) { advance(next) }
  }

  /// Ends every mutation without an effect: nothing is sent, refetched or called back.
  mutating func discardMutations(sparing survivor: Mutation?) {
    for mutation in mutations.inOrder where mutation !== survivor {
      for entry in withdrawEdits(of: mutation) { dropLayers(of: entry) { $0.mutation != nil } }
      stop(mutation)
      publish(mutation)
      report(.cancelled, mutation)
      effects.resolve(mutation.ending, with: .failure(QueryError.cancelled))
    }
    mutations = MutationQueue()
    if let survivor {
      mutations.register(survivor)
      // Its edits are of what has been cleared, and nothing would withdraw them a second time.
      _ = mutations.endEdits(of: survivor)
    }
    publishActivity()
  }
}
