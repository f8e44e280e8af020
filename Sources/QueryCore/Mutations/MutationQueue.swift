import Foundation

/// A client's unfinished mutations: by id, by scope, and those that a reconnection waits for.
struct MutationQueue {
  private var byID: [UUID: Mutation] = [:]
  private var scopes: [String: [Mutation]] = [:]
  /// For each reconnection, the mutations that were paused then and have yet to finish.
  private var barriers: [Set<Mutation>] = []

  /// Those whose outcome has yet to be announced.
  private(set) var pending: Set<Mutation> = []

  subscript(id: UUID) -> Mutation? { byID[id] }

  var inOrder: [Mutation] { byID.values.sorted { $0.createdAt < $1.createdAt } }

  func members(of scope: MutationScope) -> [Mutation] { scope.name.flatMap { scopes[$0] } ?? [] }

  /// The mutation that this one has to wait for, if any.
  func leader(aheadOf mutation: Mutation) -> Mutation? {
    members(of: mutation.plan.scope).first.flatMap { $0 === mutation ? nil : $0 }
  }

  mutating func register(_ mutation: Mutation) {
    byID[mutation.id] = mutation
    if mutation.outcome == nil { pending.insert(mutation) }
  }

  mutating func didAnnounce(_ mutation: Mutation) { pending.remove(mutation) }

  /// Puts a mutation at the end of its scope.
  mutating func enqueue(_ mutation: Mutation) {
    mutation.isEnqueued = true
    if let name = mutation.plan.scope.name { scopes[name, default: []].append(mutation) }
  }

  /// Puts a mutation that has changed its scope among the new one's, by the order of their submission.
  mutating func insert(_ mutation: Mutation) {
    guard let name = mutation.plan.scope.name else { return }
    let previous = scopes[name]?.lastIndex { $0.createdAt < mutation.createdAt || $0.phase != .queued }
    scopes[name, default: []].insert(mutation, at: previous.map { $0 + 1 } ?? 0)
  }

  mutating func moveToFront(_ mutation: Mutation) {
    dequeue(mutation)
    if let name = mutation.plan.scope.name { scopes[name, default: []].insert(mutation, at: 0) }
  }

  /// The mutations that wait for a local id, and hold up others by that.
  var waitingLeaders: [Mutation] {
    scopes.values.compactMap { $0.count > 1 && !$0[0].awaitedIDs.isEmpty ? $0[0] : nil }
      .sorted { $0.createdAt < $1.createdAt }
  }

  /// Takes a mutation out of its scope, and returns the one that now leads it.
  @discardableResult
  mutating func dequeue(_ mutation: Mutation) -> Mutation? {
    guard let name = mutation.plan.scope.name else { return nil }
    if let index = scopes[name]?.firstIndex(of: mutation) { scopes[name]?.remove(at: index) }
    if scopes[name]?.isEmpty == true { scopes[name] = nil }
    return scopes[name]?.first
  }

  /// Returns whether a reconnection was waiting for this mutation alone.
  mutating func remove(_ mutation: Mutation) -> Bool {
    byID[mutation.id] = nil
    pending.remove(mutation)
    var endsWait = false
    for index in barriers.indices.reversed() where barriers[index].remove(mutation) != nil && barriers[index].isEmpty {
      barriers.remove(at: index)
      endsWait = true
    }
    return endsWait
  }

  mutating func addBarrier(_ mutations: [Mutation]) {
    let barrier = Set(mutations)
    if !barriers.contains(barrier) { barriers.append(barrier) }
  }
}
