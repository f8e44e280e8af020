import Foundation
import QueryCore

/// Keeps the durable mutations on disk and those in the client in step.
///
/// A mutation is sent only once it is on disk, and leaves the disk only once the client is done with it. Of all the
/// processes that share a store, one sends: it claims that right when it has something to send, and gives it up when it
/// has not. The others show the edits of what is waiting.
final class Outbox: @unchecked Sendable {  // Guarded by `WriteScheduler`'s queue; `list` has its own lock.
  let list: OutboxList = OutboxList()
  let folder: OutboxFolder

  private let storage: any Storage
  private let catalog: MutationCatalog
  private let problems: ProblemLog
  private let link: ArchiveLink
  private let backlog: Locked<Backlog>
  private var maySend: Bool
  private var claim: (any OutboxClaim)?
  /// What is on disk, as this process last saw it. `list` has their order.
  private var records: [UUID: OutboxRecord] = [:]
  /// The mutations that the client has been left to send, until their end is on disk.
  private var active: Set<UUID> = []
  /// The mutations whose edits the client shows, for another process to send.
  private var shown: Set<UUID> = []
  /// The mutations that were left for another process. The client will report them as failed, which they are not.
  private var leftForSender: Set<UUID> = []
  private var savedIDs: SavedIDs

  init(
    storage: any Storage, catalog: MutationCatalog, problems: ProblemLog, link: ArchiveLink, backlog: Locked<Backlog>,
    maySend: Bool
  ) {
    self.storage = storage
    folder = OutboxFolder(of: storage)
    self.catalog = catalog
    self.problems = problems
    self.link = link
    self.backlog = backlog
    self.maySend = maySend
    savedIDs = SavedIDs(storage: storage, link: link)
  }

  func contains(_ id: UUID) -> Bool { records[id] != nil }

  /// Whether the disk has what must precede a try: the mark of doubt, and any payload.
  func isReadyToSend(_ id: UUID, withPayload: Bool) -> Bool {
    records[id].map { $0.row.isInDoubt && ($0.row.payload != nil || !withPayload) } ?? false
  }

  // MARK: From the client to the disk

  /// Has `write` commit the changes that `events` call for, and then lets them take effect.
  func write(_ events: [OutboxEvent], using write: ([StorageChange]) throws -> Void) throws {
    try recoverFromDeletion()
    func save() throws -> OutboxPlan {
      var plan = plan(for: events)
      // Claimed before the write, or another process might send a new row before this one does.
      if !plan.submitted.isEmpty && claim == nil && takeClaim() { plan.needsReload = true }
      try write(plan.changes)
      return plan
    }
    commit(try events.contains(where: \.addsFiles) ? folder.whileAdding(save) : save())
  }

  func didFail(_ events: [OutboxEvent], with error: any Error) {
    for case .submitted(let mutation) in events {
      mutation.submittedFiles?.abandon()
      link.reject(mutation.id, error: error)
    }
    if active.isEmpty { claim = nil }
  }

  func forgetAll() {
    (active, shown, claim) = ([], [], nil)
    savedIDs.forgetAll()
    replaceRecords(with: [])
  }

  func close() {
    problems.reporting(recoverFromDeletion)
    (active, claim, maySend) = ([], nil, false)
    list.finish()
  }

  /// Deletes the resolutions that have long been of no use.
  func pruneResolutions(now: Date) { problems.reporting { try savedIDs.prune(now: now) } }

  private func plan(for events: [OutboxEvent]) -> OutboxPlan {
    var planner = OutboxPlanner(records: records, order: self.list.items.map(\.id), active: active)
    for event in events {
      switch event {
      case .submitted(let mutation):
        if let row = row(for: mutation) { planner.add(row, for: mutation) }
      case .ended(let id, _) where leftForSender.contains(id):
        leftForSender.remove(id)
      default:
        planner.apply(event)
      }
    }
    return planner.plan
  }

  private func row(for mutation: PendingMutation) -> StoredMutation? {
    guard let key = mutation.key as? any DurableMutationKey else { return nil }
    do {
      var row = try catalog.row(for: mutation, key: key)
      row.folder = folder[row.id]
      try mutation.submittedFiles?.save()
      if let mismatch = row.mismatch {
        let consequence = mutation.payload == nil ? "it cannot be sent" : "only its body is as it was made"
        let message = "In \(type(of: key)), \(mismatch) decodes to another value than was encoded."
        problems.report(StoreError(.notEncodable, "\(message) After a relaunch \(consequence)."))
      }
      return row
    } catch {
      mutation.submittedFiles?.abandon()
      // A missing file says nothing about the store.
      if !(QueryFileError.Kind.notReadable ~= error) { problems.report(error) }
      link.reject(mutation.id, error: error)
      return nil
    }
  }

  private func commit(_ plan: OutboxPlan) {
    for case .dequeue(let id) in plan.changes { folder[id].remove() }
    for case .resolve(let resolution) in plan.changes { savedIDs.didSave(resolution) }
    updateRecords(by: plan)
    active.subtract(plan.ended)
    plan.interrupted.forEach(link.cancel)
    guard plan.changes.contains(where: { !$0.isResolution }) else { return }
    guard claim != nil else {
      let error = StoreError(.leftForSender, "The mutation is saved, and another process will send it.")
      leftForSender.formUnion(plan.submitted)
      shown.formUnion(plan.submitted)
      for id in plan.submitted { link.reject(id, error: error, keepingEdits: true) }
      return reload(isAfterOwnWrite: true)
    }
    active.formUnion(plan.submitted)
    // What is already on disk is older, and goes first.
    if plan.needsReload || active.isEmpty { reload(isAfterOwnWrite: true) }
    link.release(plan.submitted)
  }

  /// Tells the list's followers only if an item changes, which marking a try as in doubt does not do.
  private func updateRecords(by plan: OutboxPlan) {
    var changed: [UUID: OutboxItem?] = [:]
    for (id, record) in plan.updates {
      let item = record.map(OutboxItem.init)
      if let old = records[id], OutboxItem(old) != item { changed.updateValue(item, forKey: id) }
      records[id] = record
    }
    let added = plan.added.compactMap { records[$0].map(OutboxItem.init) }
    guard !(changed.isEmpty && added.isEmpty) else { return }
    list.update { items in
      // In one pass, which ends with the last of them. Most are at the front.
      var (start, end) = ([OutboxItem](), 0)
      while !changed.isEmpty && end < items.count {
        if let item = changed.removeValue(forKey: items[end].id) ?? .some(items[end]) { start.append(item) }
        end += 1
      }
      items.replaceSubrange(..<end, with: start)
      items += added
    }
  }

  // MARK: From the disk to the client

  /// Lists what is on disk, and gives the client whatever waits there: to send if it may, and otherwise to show.
  ///
  /// After its own write it reads the resolutions only if the rows show that another process has been at work.
  func reload(isAfterOwnWrite: Bool = false) {
    // In this order, a wipe either shows in the backlog or makes the client refuse what is read.
    let era = link.era
    guard backlog.withLock({ $0.wipeTick == nil }) else { return }
    guard problems.reporting(recoverFromDeletion) != nil else { return }
    // Given up before looking, so that a row which another process adds meanwhile is found by one of the two.
    if active.isEmpty { claim = nil }
    let token = try? storage.changeToken()
    guard var waiting = problems.reporting({ try read(in: era, withResolutions: !isAfterOwnWrite) }), let era else {
      return
    }
    // The last sender may have finished some of them between that read and this claim.
    if !waiting.isEmpty && claim == nil && takeClaim() && (token == nil || token != (try? storage.changeToken())) {
      waiting = problems.reporting { try read(in: era, withResolutions: true) } ?? []
    }
    savedIDs.describeCreates(in: records.values, except: active, era: era)
    let ids = Set(waiting.map(\.id))
    if !shown.isEmpty { link.hideEdits(of: shown.subtracting(ids)) }
    if claim == nil {
      link.showEdits(of: waiting.filter { !shown.contains($0.id) }, in: era)
      shown = ids
    } else if !waiting.isEmpty {
      active.formUnion(ids)
      shown = []
      link.restore(waiting, in: era)
    }
    if active.isEmpty { claim = nil }
  }

  /// Updates the records, and returns what waits to be sent and is not with the client.
  private func read(in era: ArchiveLink.Era?, withResolutions: Bool) throws -> [RestoredMutation] {
    var waiting: [RestoredMutation] = []
    let rows = try problems.retryingAfterDamage(storage.outbox)
    // After the rows, so that a create which has left them is found among the resolutions.
    let isChangedByOthers = rows.count != records.count || rows.contains { records[$0.id] == nil }
    if let era, withResolutions || isChangedByOthers, try savedIDs.loadResolutions(era: era) {
      // The edits that are shown were worked out with the local ids.
      link.hideEdits(of: shown)
      shown = []
    }
    var found = rows.map { row in
      var row = row
      row.folder = folder[row.id]
      let known = records[row.id]
      guard !active.contains(row.id) else {
        var record = known ?? OutboxRecord(row: row)
        record.row = row
        return record
      }
      do {
        let mutation = try link.withResolvedIDs { try catalog.mutation(from: row) }
        if row.failure == nil { waiting.append(mutation) }
        return OutboxRecord(row: row, scope: mutation.scope, localIDs: mutation.localIDs)
      } catch {
        if known?.problem == nil { problems.report(error) }
        return OutboxRecord(row: row, scope: known?.scope, problem: "\(error)")
      }
    }
    SavedIDs.noteWaits(in: &found, except: active)
    replaceRecords(with: try removingSupersededFailures(from: found))
    try folder.removeOrphans(besides: records.keys, read: storage.outbox)
    return waiting
  }

  /// A process that submits in a `.latest` scope removes the failures that it knows of. Another's may have come since.
  private func removingSupersededFailures(from found: [OutboxRecord]) throws -> [OutboxRecord] {
    var laterScopes: Set<String?> = []
    var superseded: Set<UUID> = []
    for record in found.reversed() {
      guard let scope = record.scope else { continue }
      if record.isSupersedable && laterScopes.contains(scope.name) { superseded.insert(record.row.id) }
      if scope.supersedes { laterScopes.insert(scope.name) }
    }
    if !superseded.isEmpty { try storage.write(superseded.map { .dequeue($0) }, limits: .unlimited) }
    return found.filter { !superseded.contains($0.row.id) }
  }

  private func replaceRecords(with found: [OutboxRecord]) {
    records = Dictionary(found.map { ($0.row.id, $0) }, uniquingKeysWith: { first, _ in first })
    let items = found.map(OutboxItem.init)
    if items != list.items { list.update { $0 = items } }
  }

  /// Saves the known mutations again if the store's folder was deleted under them.
  ///
  /// Only the sender can tell that from a wipe by another process, which must not be undone. Others report the loss.
  private func recoverFromDeletion() throws {
    guard !records.isEmpty else { return }
    if claim?.wasDeleted == true {
      let rows: [StorageChange] = list.items.compactMap { records[$0.id] }.map { .enqueue($0.row) }
      try storage.write(rows + savedIDs.resolutions.values.map { .resolve($0) }, limits: .unlimited)
      claim = storage.claimOutbox()
      problems.report(StoreError(.damaged, "The store at \(storage.location) was deleted. Its outbox was saved again."))
    } else if !storage.exists {
      problems.report(
        StoreError(.damaged, "The store at \(storage.location) was deleted, with \(records.count) in its outbox."))
      replaceRecords(with: [])
    }
  }

  private func takeClaim() -> Bool {
    if maySend { claim = storage.claimOutbox() }
    return claim != nil
  }
}
