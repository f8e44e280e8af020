import Foundation
import QueryCore

/// Something that happened to the durable mutations, and has yet to reach the disk.
enum OutboxEvent: Sendable {
  case submitted(PendingMutation)
  /// Its payload is ready, a moment after its submission.
  case encoded(UUID, payload: Data)
  /// A try is about to start.
  case sending(UUID)
  /// A try failed, and another will follow.
  case tried(UUID, isInDoubt: Bool, waitReason: String?)
  case ended(UUID, ArchiveChange.Ending)
  case retried(UUID)
  case discarded(UUID)
  /// A mutation that is not durable was submitted in a `.latest` scope.
  case superseded(MutationScope)
  case waits(UUID, for: [CreateStatus], scope: MutationScope)
  case resolved(StoredResolution)
  /// A new create has taken the place of the one that failed to resolve this id. `by` is nil unless it is durable.
  case createReplaced(LocalID, by: UUID?)

  var isSubmission: Bool { if case .submitted = self { true } else { false } }
  var addsFiles: Bool { if case .submitted(let new) = self { new.submittedFiles?.count ?? 0 > 0 } else { false } }
}

/// A row of the outbox, with what this process knows besides.
struct OutboxRecord {
  var row: StoredMutation
  /// Nil if it cannot be read.
  var scope: MutationScope?
  /// Why it cannot be read.
  var problem: String?
  /// Why its last try did not reach the server.
  var waitReason: String?
  /// Nil if it holds no local id.
  var localIDs: LocalIDUse?
  var awaitedCreates: [CreateStatus] = []
}

extension OutboxRecord {
  /// Whether a newer mutation in a `.latest` scope removes it. A failed create stays, as others may need its id.
  var isSupersedable: Bool { row.failure != nil && localIDs?.created == nil }

  /// What it means for those that wait for it, if it is a create.
  var createStatus: CreateStatus {
    let cause = row.failure.map { QueryError.cause(ofFailedCreate: row.name, reason: $0.reason) }
    return CreateStatus(mutationID: row.id, name: row.name, failure: cause, isInDoubt: row.isInDoubt)
  }
}

/// What a batch of events does to the outbox. Nothing takes effect until `changes` are on disk.
struct OutboxPlan {
  var changes: [StorageChange] = []
  /// The records that change. Nil for one that goes.
  var updates: [UUID: OutboxRecord?] = [:]
  /// The new rows, in order.
  var added: [UUID] = []
  /// The mutations that the client is done with.
  var ended: Set<UUID> = []
  /// Those that were discarded while the client still had them.
  var interrupted: [UUID] = []
  /// There may be rows on disk for the client to send.
  var needsReload: Bool = false

  /// The new mutations that the client still holds.
  var submitted: [UUID] { added.filter { !ended.contains($0) } }
}

/// Turns events into a plan, each as the earlier ones leave the outbox.
struct OutboxPlanner {
  private static let longestReply: Int = 1_000_000

  private(set) var plan: OutboxPlan = OutboxPlan()

  private let records: [UUID: OutboxRecord]
  private let order: () -> [UUID]
  private let active: Set<UUID>
  private var new: Set<UUID> = []
  private lazy var failed: Set<UUID> = Set(records.values.lazy.filter { $0.row.failure != nil }.map(\.row.id))
  private lazy var byLocalID: [LocalID: [UUID]] = indexByLocalID()

  /// `active` are the mutations that the client has been left to send.
  init(records: [UUID: OutboxRecord], order: @escaping @autoclosure () -> [UUID], active: Set<UUID>) {
    self.order = order
    self.records = records
    self.active = active
  }

  mutating func add(_ row: StoredMutation, for mutation: PendingMutation) {
    if mutation.scope.supersedes { supersedeFailures(in: mutation.scope) }
    plan.changes.append(.enqueue(row))
    plan.updates[row.id] = OutboxRecord(
      row: row, scope: mutation.scope, localIDs: mutation.localIDs, awaitedCreates: named(mutation.wait?.creates ?? []))
    plan.added.append(row.id)
    new.insert(row.id)
  }

  /// Submissions come through ``add(_:for:)``, once they have been encoded.
  mutating func apply(_ event: OutboxEvent) {
    switch event {
    case .encoded(let id, let payload):
      setPayload(payload, of: id)
    case .sending(let id) where isActive(id):
      // Should the process be killed during the try, this is what the next launch finds.
      setInDoubt(true, id)
    case .tried(let id, let isInDoubt, let waitReason) where isActive(id):
      setInDoubt(isInDoubt, id)
      update(id) { $0.waitReason = waitReason }
    case .ended(let id, .failed(let error, _)) where isActive(id) && QueryError.duplicateCreate ~= error:
      // Kept as failed, discarding it would take along what waits for the other create.
      plan.ended.insert(id)
      remove(id)
    case .ended(let id, .failed(let error, let isInDoubt)) where isActive(id):
      plan.ended.insert(id)
      setInDoubt(isInDoubt, id)
      setFailure(Self.failure(for: error), of: id)
    case .ended(let id, let ending) where isActive(id):
      plan.ended.insert(id)
      if case .cancelled = ending { discard(id) } else { remove(id) }
    case .retried(let id) where !isActive(id):
      setFailure(nil, of: id)
      record(id)?.localIDs?.created.map { reviveDependents(of: $0) }
      plan.needsReload = true
    case .discarded(let id):
      discard(id)
    case .waits(let id, let creates, let scope) where isActive(id):
      let awaited = named(creates)
      update(id) { ($0.awaitedCreates, $0.scope) = (awaited, scope) }
    case .resolved(let resolution):
      plan.changes.append(.resolve(resolution))
    case .createReplaced(let localID, let new) where new.map(isActive) != false:
      reviveDependents(of: localID)
      for id in holders(of: localID) where record(id)?.localIDs?.created == localID && !isActive(id) { remove(id) }
    case .superseded(let scope):
      supersedeFailures(in: scope)
    case .submitted, .sending, .tried, .ended, .retried, .waits, .createReplaced:
      break
    }
  }

  private func isActive(_ id: UUID) -> Bool { (active.contains(id) || new.contains(id)) && !plan.ended.contains(id) }

  private func record(_ id: UUID) -> OutboxRecord? { plan.updates[id] ?? records[id] }

  private mutating func update(_ id: UUID, _ change: (inout OutboxRecord) -> Void) {
    guard var record = record(id) else { return }
    change(&record)
    plan.updates[id] = record
  }

  private mutating func remove(_ id: UUID) {
    plan.changes.append(.dequeue(id))
    plan.updates.updateValue(nil, forKey: id)
  }

  private mutating func setInDoubt(_ isInDoubt: Bool, _ id: UUID) {
    guard record(id)?.row.isInDoubt == !isInDoubt else { return }
    plan.changes.append(.setInDoubt(id, isInDoubt))
    update(id) { $0.row.isInDoubt = isInDoubt }
  }

  private mutating func setFailure(_ failure: StoredMutation.Failure?, of id: UUID) {
    plan.changes.append(.setFailure(id, failure))
    update(id) { ($0.row.failure, $0.waitReason, $0.awaitedCreates) = (failure, nil, []) }
    if failure != nil { failed.insert(id) }
  }

  private mutating func setPayload(_ payload: Data, of id: UUID) {
    guard var row = record(id)?.row, row.payload == nil else { return }
    row.payload = payload
    let checksum = row.contentChecksum
    row.checksum = checksum
    plan.changes.append(.setPayload(id, payload, checksum: checksum))
    update(id) { $0.row = row }
  }

  /// Retrying one of these later would undo the newer mutation.
  private mutating func supersedeFailures(in scope: MutationScope) {
    for id in failed {
      if let record = record(id), record.isSupersedable, record.scope?.name == scope.name { remove(id) }
    }
  }

  // MARK: Chains of creates

  /// Removes a mutation, and all that waits for the id that it creates.
  private mutating func discard(_ id: UUID) {
    let created = record(id)?.localIDs?.created
    if created != nil { plan.needsReload = true }
    for id in [id] + (created.map { dependents(of: $0) } ?? []) {
      if isActive(id) { plan.interrupted.append(id) }
      plan.ended.insert(id)
      remove(id)
    }
  }

  /// None of these can have been sent, as the id is not resolved.
  private mutating func reviveDependents(of localID: LocalID) {
    for id in dependents(of: localID) where record(id)?.row.failure != nil {
      setFailure(nil, of: id)
      plan.needsReload = true
    }
  }

  /// What needs an id, directly or through other creates, in the outbox's order.
  private mutating func dependents(of localID: LocalID) -> [UUID] {
    var found: Set<UUID> = []
    var unvisited = [localID]
    while let next = unvisited.popLast() {
      for id in holders(of: next) {
        guard let use = record(id)?.localIDs, use.needed.contains(next), found.insert(id).inserted else { continue }
        if let created = use.created { unvisited.append(created) }
      }
    }
    return found.isEmpty ? [] : (order() + plan.added).filter(found.contains)
  }

  private mutating func holders(of localID: LocalID) -> [UUID] { byLocalID[localID] ?? [] }

  /// A row that is added later in the batch is still with the client, which sees to it.
  private func indexByLocalID() -> [LocalID: [UUID]] {
    var index: [LocalID: [UUID]] = [:]
    for id in Array(records.keys) + plan.added {
      guard let use = record(id)?.localIDs else { continue }
      for localID in use.needed.union(use.created.map { [$0] } ?? []) { index[localID, default: []].append(id) }
    }
    return index
  }

  /// The outbox calls a create by its name on disk.
  private func named(_ creates: [CreateStatus]) -> [CreateStatus] {
    creates.map { record($0.mutationID)?.createStatus ?? $0 }
  }

  /// What to keep of an error.
  private static func failure(for error: any Error) -> StoredMutation.Failure {
    let reply = error.sendFailure?.serverReply
    return StoredMutation.Failure(
      reason: error.reasonText, status: reply?.status,
      body: reply.map { Data($0.body.prefix(longestReply)) })
  }
}
