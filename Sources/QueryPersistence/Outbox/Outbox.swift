import Foundation
import QueryCore

enum OutboxEvent: Sendable {
  case submitted(PendingMutation)
  case ended(UUID, ArchiveChange.Ending)
  case retried(UUID)
  case discarded(UUID)

  var isSubmission: Bool { if case .submitted = self { true } else { false } }
}

/// Keeps the durable mutations on disk and those in the client in step.
///
/// A process claims the right to send when it has something to send, and gives it up when it has not.
final class Outbox: @unchecked Sendable {  // Guarded by the scheduler's queue, `list` aside.
  /// What some events mean, to take effect once `changes` are on disk.
  struct Plan {
    var changes: [StorageChange] = []
    var submitted: [UUID] = []
    var ended: Set<UUID> = []
    var needsReload: Bool = false
  }

  let list: OutboxList = OutboxList()

  private let storage: any Storage
  private let catalog: MutationCatalog
  private let problems: ProblemLog
  private let link: ArchiveLink
  private let backlog: Locked<Backlog>
  private var maySend: Bool
  private var claim: (any OutboxClaim)?
  /// The mutations that the client has been left to send, until their end is on disk.
  private var active: Set<UUID> = []
  /// The mutations that were left for another process. The client will report them as failed, which they are not.
  private var leftForSender: Set<UUID> = []

  init(
    storage: any Storage, catalog: MutationCatalog, problems: ProblemLog, link: ArchiveLink, backlog: Locked<Backlog>,
    maySend: Bool
  ) {
    self.storage = storage
    self.catalog = catalog
    self.problems = problems
    self.link = link
    self.backlog = backlog
    self.maySend = maySend
  }

  // MARK: From the client to the disk

  func plan(for events: [OutboxEvent]) throws -> Plan {
    try recoverFromDeletion()
    var plan = Plan()
    var new: Set<UUID> = []
    func isActive(_ id: UUID) -> Bool { (active.contains(id) || new.contains(id)) && !plan.ended.contains(id) }

    for event in events {
      switch event {
      case .submitted(let mutation):
        guard let row = row(for: mutation) else { continue }
        plan.changes.append(.enqueue(row))
        plan.submitted.append(row.id)
        new.insert(row.id)
      case .ended(let id, _) where leftForSender.contains(id):
        leftForSender.remove(id)
      case .ended(let id, let ending) where isActive(id):
        plan.ended.insert(id)
        plan.changes.append(ending.failure.map { .setFailure(id, $0) } ?? .dequeue(id))
      case .retried(let id) where !isActive(id):
        plan.changes.append(.setFailure(id, nil))
        plan.needsReload = true
      case .discarded(let id) where !isActive(id):
        plan.changes.append(.dequeue(id))
      case .ended, .retried, .discarded:
        break
      }
    }
    plan.submitted = plan.submitted.filter(isActive)
    // Claimed before the write, or another process might send a new row before this one does.
    if !plan.submitted.isEmpty && claim == nil && takeClaim() { plan.needsReload = true }
    return plan
  }

  func didWrite(_ plan: Plan) {
    guard !plan.changes.isEmpty else { return }
    list.apply(plan.changes)
    active.subtract(plan.ended)
    guard claim != nil else {
      let error = StoreError(.leftForSender, "The mutation is saved, and another process will send it.")
      leftForSender.formUnion(plan.submitted)
      for id in plan.submitted { link.reject(id, error: error) }
      return reload()
    }
    active.formUnion(plan.submitted)
    // What is already on disk is older, and goes first.
    if plan.needsReload || active.isEmpty { reload() }
    link.release(plan.submitted)
  }

  func didFail(_ events: [OutboxEvent], with error: any Error) {
    for case .submitted(let mutation) in events { link.reject(mutation.id, error: error) }
    if active.isEmpty { claim = nil }
  }

  func forgetAll() {
    (active, claim) = ([], nil)
    list.update { $0 = [] }
  }

  func close() {
    problems.reporting(recoverFromDeletion)
    (active, claim, maySend) = ([], nil, false)
    list.finish()
  }

  // MARK: From the disk to the client

  /// Lists what is on disk, and gives the client whatever waits to be sent, if this process may send it.
  func reload() {
    // In this order, a wipe either shows in the backlog or makes the client refuse what is read.
    let era = link.era
    guard backlog.withLock({ $0.wipeTick == nil }) else { return }
    guard problems.reporting(recoverFromDeletion) != nil else { return }
    // Given up before looking, so that a row which another process adds meanwhile is found by one of the two.
    if active.isEmpty { claim = nil }
    var waiting = read()
    guard let era, !waiting.isEmpty else { return }
    if claim == nil {
      guard takeClaim() else { return }
      // The last sender may have finished some of them just before it let go.
      waiting = read()
    }
    active.formUnion(waiting.map(\.id))
    link.restore(waiting, in: era)
    if active.isEmpty { claim = nil }
  }

  /// Updates the list, and returns what waits to be sent and is not with the client.
  private func read() -> [RestoredMutation] {
    guard let rows = problems.reporting({ try problems.retryingAfterDamage(storage.outbox) })
    else { return [] }
    let known = list.items
    let reported = Set(known.filter { $0.problem != nil }.map(\.id))
    var waiting: [RestoredMutation] = []
    let items = rows.map { row in
      guard !active.contains(row.id) else { return OutboxItem(row: row) }
      do {
        let mutation = try catalog.mutation(from: row)
        if row.failure == nil { waiting.append(mutation) }
        return OutboxItem(row: row)
      } catch {
        if !reported.contains(row.id) { problems.report(error) }
        return OutboxItem(row: row, problem: "\(error)")
      }
    }
    if items != known { list.update { $0 = items } }
    return waiting
  }

  /// Saves the listed mutations again if the store's folder was deleted under them.
  ///
  /// Only the sender can tell that from a wipe by another process, which must not be undone. Others report the loss.
  private func recoverFromDeletion() throws {
    let rows = list.items.map(\.row)
    guard !rows.isEmpty else { return }
    if claim?.wasDeleted == true {
      try storage.write(rows.map { .enqueue($0) }, limits: .unlimited)
      claim = storage.claimOutbox()
      problems.report(StoreError(.damaged, "The store at \(storage.location) was deleted. Its outbox was saved again."))
    } else if !storage.exists {
      list.update { $0 = [] }
      problems.report(
        StoreError(.damaged, "The store at \(storage.location) was deleted, with \(rows.count) in its outbox."))
    }
  }

  private func takeClaim() -> Bool {
    if maySend { claim = storage.claimOutbox() }
    return claim != nil
  }

  private func row(for mutation: PendingMutation) -> StoredMutation? {
    guard let key = mutation.key as? any DurableMutationKey else { return nil }
    do {
      return try catalog.row(for: mutation, key: key)
    } catch {
      problems.report(error)
      link.reject(mutation.id, error: error)
      return nil
    }
  }
}

extension ArchiveChange.Ending {
  /// What to keep of the error, if it failed.
  fileprivate var failure: StoredMutation.Failure? {
    guard case .failed(let error, _) = self else { return nil }
    return StoredMutation.Failure(reason: (error as? any LocalizedError)?.errorDescription ?? "\(error)")
  }
}
