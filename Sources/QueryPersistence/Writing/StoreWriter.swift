import Foundation
import QueryCore

/// Takes the backlog to storage, one transaction at a time. Call it on the scheduler's queue only.
struct StoreWriter: Sendable {
  let storage: any Storage
  let backlog: Locked<Backlog>
  let encoder: BatchEncoder
  let outbox: Outbox
  let problems: ProblemLog

  /// What cannot be written stays in the backlog, except new mutations, which fail.
  func write(limits: StorageLimits) throws {
    let batch: Backlog = backlog.withLock { backlog in
      defer { backlog.retired = [] }
      return backlog
    }
    guard !batch.isEmpty else { return }
    defer { withExtendedLifetime(batch) {} }
    let events: [OutboxEvent] = batch.outboxEvents.map(\.event)
    let shortfall: StoreError?
    do {
      if batch.wipeTick != nil {
        outbox.forgetAll()
        try storage.wipe()
        backlog.withLock { $0.didWipe(for: batch) }
      }
      let plan: Outbox.Plan = outbox.plan(for: events)
      shortfall = try problems.survivingDamage {
        try write(try encoder.changes(for: batch), and: plan.changes, limits: limits)
      }
      backlog.withLock { $0.didWrite(batch) }
      outbox.didWrite(plan)
    } catch {
      backlog.withLock { $0.didFail(batch) }
      problems.report(error)
      outbox.didFail(events, with: error)
      throw error
    }
    if let shortfall { throw shortfall }
  }

  /// Returns an error if all but the entries' values was written.
  private func write(_ entries: [StorageChange], and mutations: [StorageChange], limits: StorageLimits) throws
    -> StoreError?
  {
    guard !(entries.isEmpty && mutations.isEmpty) else { return nil }
    do {
      try storage.write(entries + mutations, limits: limits)
      problems.didWrite()
      return nil
    } catch let error as StoreError where error.kind == .diskFull && entries.contains(where: \.addsRow) {
      // Values can be fetched again, so they must not keep removals and the outbox from what room there is.
      let withoutValues: [StorageChange] = entries.map { change in
        if case .save(let entry) = change { .invalidate(.entry(entry.id)) } else { change }
      }
      try storage.write(withoutValues + mutations, limits: limits)
      problems.report(error)
      return error
    }
  }
}
