/// Tells the archive what happens to mutations, as far as that concerns its outbox.
struct OutboxRecorder {
  let transition: Transition
  let journal: Journal
  let localIDs: LocalIDRegistry

  /// Call as a mutation takes its place in its scope.
  func recordSubmission(of mutation: Mutation, supersedes: Bool) {
    if mutation.isDurable && !mutation.isRestored {
      // The disk may have let go of ids that were resolved long ago, or before it was attached.
      mutation.plan.localIDs?.needed.filter(localIDs.isReady).forEach(recordResolution)
      journal.record(.mutationQueued(mutation.pending))
    } else if supersedes && !mutation.isDurable {
      journal.record(.scopeSuperseded(mutation.plan.scope))
    }
    if mutation.isRestored && !mutation.awaitedIDs.isEmpty { recordWait(of: mutation) }
    guard let id = mutation.createdID, mutation.replacesFailedCreate else { return }
    if mutation.isInDoubt { recordTry(of: mutation, outcome: .unknown) }
    journal.record(.createReplaced(id, by: mutation.isDurable ? mutation.id : nil))
  }

  func recordWait(of mutation: Mutation) {
    guard mutation.isDurable, mutation.isEnqueued else { return }
    journal.record(.mutationWaits(mutation.id, for: mutation.wait?.creates ?? [], scope: mutation.plan.scope))
  }

  func recordTry(of mutation: Mutation, outcome: SendOutcome) {
    guard mutation.isDurable else { return }
    let reason: String? = if case .notSent(let reason) = outcome { reason } else { nil }
    journal.record(.mutationTried(mutation.id, isInDoubt: mutation.isInDoubt, waitReason: reason))
  }

  func recordEnd(of mutation: Mutation, _ ending: ArchiveChange.Ending) {
    if mutation.isDurable { journal.record(.mutationEnded(mutation.id, ending)) }
  }

  func recordResolution(of id: LocalID) {
    if let json = localIDs.resolved.json(for: id) { journal.record(.idResolved(id, json, transition.date)) }
  }
}
