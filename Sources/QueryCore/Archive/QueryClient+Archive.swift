import Foundation

// What an archive asks of its client. None of it may be called from `Archive.record`.
extension QueryClient {
  /// Saves the entries that are made, and the durable mutations that are submitted, from now on.
  package func attach(_ archive: (any Archive)?) {
    engine.transition { state in
      state.effects.retire(state.archive)
      state.archive = archive
      state.admissionEpoch += 1
    }
  }

  /// Submits a mutation from the outbox, held until `releaseMutation`, with its optimistic edits in place.
  package func restoreMutation<Key: MutationKey>(_ key: Key, parameter: Key.Parameter, id: UUID, submittedAt: Date) {
    let plan: MutationPlan = MutationRequest(key).plan(for: parameter, callbacks: nil)
    _ = engine.submit(plan, restoring: (id, submittedAt), receiver: nil)
  }

  /// Lets a durable mutation be sent, when its scope and the network allow.
  package func releaseMutation(_ id: UUID) {
    engine.transition { state in
      guard let mutation: Mutation = state.mutations[id], mutation.isHeld else { return }
      mutation.isHeld = false
      state.advance(mutation)
    }
  }

  /// Fails a held mutation without sending it.
  package func rejectMutation(_ id: UUID, error: any Error) {
    let mutation: Mutation? = engine.transition { state in
      guard let mutation: Mutation = state.mutations[id], mutation.isHeld else { return nil }
      mutation.isHeld = false
      mutation.phase = .concluding
      mutation.openCallCount += 1
      return mutation
    }
    guard let mutation else { return }
    engine.spawn { [engine] in await engine.conclude(mutation, with: .failure(error), attempt: 1) }
  }
}
