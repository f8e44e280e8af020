import Foundation

/// A mutation from the outbox, ready to be submitted again.
package struct RestoredMutation: Sendable {
  package let id: UUID
  let submittedAt: Date
  let plan: @Sendable () -> MutationPlan

  package init<Key: MutationKey>(_ key: Key, parameter: Key.Parameter, id: UUID, submittedAt: Date) {
    self.id = id
    self.submittedAt = submittedAt
    plan = { MutationRequest(key).plan(for: parameter, callbacks: nil) }
  }
}

extension ArchiveLink {
  /// Submits mutations in order, with their optimistic edits, ahead of the newer ones that are still held.
  ///
  /// If the client has been cleared since `era`, they are somebody else's, and none is sent.
  package func restore(_ restored: [RestoredMutation], in era: Era) {
    guard let engine, self.era == era else { return }
    var submitted: [Mutation] = []
    for mutation in restored {
      if let earlier: Mutation = engine.read({ $0.mutations[mutation.id] }) {
        // It was retried while the callbacks of its failure are still running.
        engine.spawn { [self] in
          _ = await earlier.ending.outcomeIgnoringCancellation()
          restore([mutation], in: era)
        }
      } else {
        submitted.append(engine.submit(mutation.plan(), restoring: (mutation.id, mutation.submittedAt), receiver: nil))
      }
    }
    engine.transition { state in
      guard state.clearedAt == era else {
        for mutation in submitted where mutation.phase == .queued { state.cancel(mutation) }
        return
      }
      let older: Set<Mutation> = Set(submitted)
      for newer in state.mutations.inOrder where newer.isHeld && newer.isEnqueued && !older.contains(newer) {
        _ = state.mutations.dequeue(newer)
        state.mutations.enqueue(newer)
      }
      for mutation in submitted { state.release(mutation) }
    }
  }

  /// Lets held mutations be sent, when their scopes and the network allow.
  package func release(_ ids: [UUID]) {
    ifAttached { state in
      for id in ids {
        if let mutation: Mutation = state.mutations[id] { state.release(mutation) }
      }
    }
  }

  /// Fails a held mutation without sending it.
  package func reject(_ id: UUID, error: any Error) {
    let mutation: Mutation?? = ifAttached { state in
      guard let mutation: Mutation = state.mutations[id], mutation.isHeld else { return nil }
      mutation.isHeld = false
      mutation.phase = .concluding
      mutation.openCallCount += 1
      return mutation
    }
    guard let engine, let mutation: Mutation = mutation ?? nil else { return }
    engine.spawn { await engine.conclude(mutation, with: .failure(error), attempt: 1) }
  }

  /// Cancels a mutation, unless it is being sent.
  package func cancel(_ id: UUID) {
    ifAttached { state in
      if let mutation: Mutation = state.mutations[id], mutation.isCancellable { state.cancel(mutation) }
    }
  }
}

extension EngineState {
  fileprivate mutating func release(_ mutation: Mutation) {
    guard mutation.isHeld else { return }
    mutation.isHeld = false
    advance(mutation)
  }
}
