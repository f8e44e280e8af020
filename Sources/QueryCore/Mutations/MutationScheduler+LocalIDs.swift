import Foundation

// What the outcome of a create means for the mutations and queries that hold its local id.
extension MutationScheduler {
  /// Fails a mutation if the create of an id that it holds has still not been submitted.
  func stopExpectingCreates(for mutation: Mutation) {
    mutation.expectsCreates = false
    sendIfFirst(mutation)
  }

  /// Gives a waiting mutation the plan, edits and scope that follow from newly resolved ids.
  func replan(_ mutation: Mutation, as plan: MutationPlan, edits: EditSet, editing matches: LayerMatches) {
    guard mutation.phase == .queued, plan.resolvedCount > mutation.plan.resolvedCount else { return }
    cache.layers.replace(mutation.edits, with: edits, on: matches)
    transition.retire(value: mutation.plan)
    let changesScope = mutation.isEnqueued && plan.scope.name != mutation.plan.scope.name
    let next = changesScope ? queue.dequeue(mutation) : nil
    (mutation.plan, mutation.edits) = (plan, edits)
    guard changesScope else { return }
    queue.insert(mutation)
    if isSuperseded(mutation) { cancel(mutation) }
    next.map(sendIfFirst)
  }

  /// Gives a create's row the server's id, wherever its edits or the app have put it.
  func showRenames(of create: Mutation) {
    let edited = Array(create.edits.entries)
    cache.layers.add(
      create.renames.map { ($0, edited + ($0.edit.row.map { cache.rows.holders(of: $0.key.hash) } ?? [])) })
  }

  /// Lets what waits for a resolved id go.
  func didResolve(_ id: LocalID) {
    cache.localIDs.creates[id] = nil
    didChange(id)
  }

  /// Fails what waits for the id of a create that has failed for good.
  func didFail(toResolve id: LocalID, by create: Mutation, reason: String) {
    guard let name = cache.localIDs.creates[id]?.name else { return }
    cache.localIDs.creates[id] = CreateStatus(
      mutationID: create.id, name: name, failure: QueryError.cause(ofFailedCreate: name, reason: reason),
      isInDoubt: create.isInDoubt)
    didChange(id)
  }

  /// Takes the outbox's word for a create that is not with this client. Nil means that it was discarded.
  func didLearn(of id: LocalID, status: CreateStatus?, mutationID: UUID) {
    guard dependencies.describe(id, as: status, of: mutationID) else { return }
    if status == nil { cancel(together: dependencies.dependents(of: id)) }
    didChange(id)
  }

  /// Rechecks the mutations, fetches and live sources that hold an id.
  func didChange(_ id: LocalID) {
    changedIDs.append(id)
    guard changedIDs.count == 1 else { return }
    var index = 0
    while index < changedIDs.count {
      for waiter in dependencies.waiters(for: changedIDs[index]) where waiter.phase == .queued {
        dependencies.update(waiter)
        mailbox.activityDidChange(.mutations)
        sendIfFirst(waiter)
        recorder.recordWait(of: waiter)
      }
      cache.localIDs.entries(holding: changedIDs[index]).forEach(fetches.localIDDidChange)
      onLocalIDChange(changedIDs[index])
      index += 1
    }
    changedIDs = []
  }

  /// Settles it in this transition, so that the failures of a chain are saved together. Only its callbacks need a task.
  func failUnsent(_ mutation: Mutation, with error: QueryError) {
    (mutation.phase, mutation.refusal) = (.concluding, error)
    transition.afterUnlock(.launch(makeCall(of: mutation)))
    settle(mutation, with: .failure(error), Settlement())
  }

  /// A mutation that waits holds up its scope, but never a create without which it would wait for ever.
  func sendHeldUpCreates() {
    for leader in queue.waitingLeaders {
      guard let create = dependencies.create(heldUpBy: leader, in: queue), create.phase == .queued else { continue }
      queue.moveToFront(create)
      sendIfFirst(create)
    }
  }
}
