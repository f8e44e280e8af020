import Foundation

/// Which of a client's mutations create a local id, and which wait for one.
///
/// A create is nearly always submitted before what waits for it, and then nothing can wait in a circle. So the searches
/// for one run only after a create has come late.
final class MutationDependencies {
  private let registry: LocalIDRegistry
  private var creators: [LocalID: Mutation] = [:]
  private var waiters: [LocalID: Set<Mutation>] = [:]

  /// A create may be behind a mutation that waits for it.
  private(set) var isOutOfOrder: Bool = false

  init(registry: LocalIDRegistry) { self.registry = registry }

  // MARK: Asking

  func creator(of id: LocalID) -> Mutation? { creators[id] }

  /// Oldest first.
  func waiters(for id: LocalID) -> [Mutation] { waiters[id]?.sorted { $0.createdAt < $1.createdAt } ?? [] }

  /// The creates that a mutation waits for.
  func prerequisites(of mutation: Mutation) -> [Mutation] { mutation.awaitedIDs.compactMap { creators[$0] } }

  func isAwaited(_ mutation: Mutation) -> Bool { mutation.createdID.flatMap { waiters[$0] } != nil }

  /// What waits for an id, directly or through other creates.
  func dependents(of id: LocalID) -> [Mutation] {
    Self.reachable(from: waiters(for: id)) { $0.createdID.map(waiters(for:)) ?? [] }.filter { $0.phase == .queued }
  }

  /// Whether another create has resolved the plan's id, or may yet.
  func isDuplicate(_ plan: MutationPlan, id mutationID: UUID) -> Bool {
    guard let id = plan.localIDs?.created else { return false }
    return registry.resolved.contains(id)
      || registry.creates[id].map { $0.mutationID != mutationID && $0.failure == nil } == true
  }

  /// Why a mutation can never be sent, if so.
  func refusal(of mutation: Mutation) -> QueryError? {
    guard mutation.refusal == nil, !mutation.awaitedIDs.isEmpty else { return mutation.refusal }
    let verdict = registry.verdict(on: mutation.awaitedIDs, expectsCreates: mutation.expectsCreates)
    return if case .fail(let error) = verdict { error } else { nil }
  }

  /// A create that `leader` needs, directly or not, and that waits only because it is behind `leader` in its scope.
  func create(heldUpBy leader: Mutation, in queue: MutationQueue) -> Mutation? {
    let needed = Self.reachable(from: prerequisites(of: leader)) { mutation in
      prerequisites(of: mutation) + [queue.leader(aheadOf: mutation)].compactMap { $0 }
    }
    return needed.filter { $0.awaitedIDs.isEmpty && !$0.awaitsArchive && queue.leader(aheadOf: $0) === leader }
      .min { $0.createdAt < $1.createdAt }
  }

  // MARK: Changing

  func add(_ mutation: Mutation) {
    guard let use = mutation.plan.localIDs, mutation.refusal == nil else { return }
    mutation.awaitedIDs = use.needed.filter { !registry.isReady($0) }
    for id in mutation.awaitedIDs { waiters[id, default: []].insert(mutation) }
    update(mutation)
    guard let id = use.created, let key = mutation.plan.key else { return }
    mutation.createdID = id
    if let failed = registry.creates[id], failed.mutationID != mutation.id {
      mutation.replacesFailedCreate = true
      // The server may have made it already, so `alreadyApplied` is asked first.
      if failed.isInDoubt { mutation.isInDoubt = true }
    }
    creators[id] = mutation
    registry.creates[id] = CreateStatus(
      mutationID: mutation.id, name: "\(type(of: key))", isInDoubt: mutation.isInDoubt)
    guard waiters[id] != nil else { return }
    isOutOfOrder = true
    if Self.reachable(from: prerequisites(of: mutation), by: prerequisites).contains(mutation) {
      mutation.refusal = .createsAwaitEachOther
    }
  }

  /// Brings what a mutation waits for up to date.
  func update(_ mutation: Mutation) {
    stopWaiting(mutation, for: mutation.awaitedIDs.filter(registry.isReady))
    mutation.awaitedCreates = mutation.awaitedIDs.compactMap { registry.creates[$0] }
  }

  /// Notes that a mutation has gone to the end of its scope.
  func didPutBack(_ mutation: Mutation) { if isAwaited(mutation) { isOutOfOrder = true } }

  func didSend(_ mutation: Mutation) {
    guard let id = mutation.createdID, let key = mutation.plan.key as? any CreatingMutationKey else { return }
    let drafts = mutation.edits.edits.compactMap(\.row?.key).filter { $0.localID == id }
    registry.sentCreates[id] = (mutation.edits, [type(of: key).resultType] + drafts.map(\.type))
  }

  /// Takes out a mutation that will not be sent any more, and returns the id that it was to create.
  @discardableResult
  func remove(_ mutation: Mutation) -> LocalID? {
    guard mutation.plan.localIDs != nil else { return nil }
    stopWaiting(mutation, for: mutation.awaitedIDs)
    mutation.awaitedCreates = []
    guard let id = mutation.createdID.take() else { return nil }
    (creators[id], registry.sentCreates[id]) = (nil, nil)
    return id
  }

  /// Takes the outbox's word for a create that is not with this client. Returns whether that is news.
  func describe(_ id: LocalID, as status: CreateStatus?, of mutationID: UUID) -> Bool {
    guard creators[id] == nil, !registry.resolved.contains(id), registry.creates[id] != status,
      status != nil || registry.creates[id]?.mutationID == mutationID
    else { return false }
    registry.creates[id] = status
    return true
  }

  func removeAll() {
    (creators, waiters, isOutOfOrder) = ([:], [:], false)
    (registry.creates, registry.sentCreates) = ([:], [:])
  }

  private func stopWaiting(_ mutation: Mutation, for ids: Set<LocalID>) {
    mutation.awaitedIDs.subtract(ids)
    for id in ids {
      waiters[id]?.remove(mutation)
      if waiters[id]?.isEmpty == true { waiters[id] = nil }
    }
    if waiters.isEmpty { isOutOfOrder = false }
  }

  private static func reachable(from start: [Mutation], by next: (Mutation) -> [Mutation]) -> [Mutation] {
    var seen: Set<Mutation> = []
    var found = start.filter { seen.insert($0).inserted }
    var index = 0
    while index < found.count {
      found += next(found[index]).filter { seen.insert($0).inserted }
      index += 1
    }
    return found
  }
}
