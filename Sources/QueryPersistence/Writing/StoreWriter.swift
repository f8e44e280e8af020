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
    let batch = backlog.withLock { backlog in
      defer { backlog.retired = [] }
      return backlog
    }
    guard !batch.isEmpty else { return }
    defer { withExtendedLifetime(batch) {} }
    let events = batch.outboxEvents.map(\.event)
    var valuesError: StoreError?
    do {
      if batch.wipeTick != nil {
        outbox.forgetAll()
        try storage.wipe()
        backlog.withLock { $0.didWipe(for: batch) }
      }
      try outbox.write(events) { mutations in
        valuesError = try problems.retryingAfterDamage {
          do {
            return try write(try encoder.changes(for: batch, reusesPages: true), and: mutations, limits: limits)
          } catch is PageChanges.Conflict {
            return try write(try encoder.changes(for: batch, reusesPages: false), and: mutations, limits: limits)
          }
        }
        backlog.withLock { $0.didWrite(batch) }
      }
    } catch {
      backlog.withLock { $0.didFail(batch) }
      problems.report(error)
      outbox.didFail(events, with: error)
      throw error
    }
    if let valuesError { throw valuesError }
  }

  /// On a full disk, writes everything except the entries' values, and returns the error instead of throwing it.
  private func write(_ entries: [StorageChange], and mutations: [StorageChange], limits: StorageLimits) throws
    -> StoreError?
  {
    guard !(entries.isEmpty && mutations.isEmpty) else { return nil }
    do {
      try storage.write(entries + mutations, limits: limits)
      problems.didWrite()
      return nil
    } catch let error as StoreError where error.kind == .diskFull && entries.contains(where: \.addsRow) {
      // Values can be fetched again, so the room that is left goes to removals and the outbox.
      let withoutValues: [StorageChange] = entries.map { change in
        if case .save(let entry, _) = change { .invalidate(.entry(entry.id)) } else { change }
      }
      try storage.write(withoutValues + mutations, limits: limits)
      problems.report(error)
      return error
    }
  }
}
