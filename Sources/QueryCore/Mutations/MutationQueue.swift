import Foundation

/// A client's unfinished mutations: by id, by scope, and those that a reconnection waits for.
struct MutationQueue {
  private var byID: [UUID: Mutation] = [:]
  private var scopes: [String: [Mutation]] = [:]
  /// The mutations whose edits a new entry must be checked against.
  private var editors: Set<Mutation> = []
  /// For each reconnection, the mutations that were paused then and have yet to finish.
  private var barriers: [Set<Mutation>] = []

  subscript(id: UUID) -> Mutation? { byID[id] }

  var inOrder: [Mutation] { byID.values.sorted { $0.createdAt < $1.createdAt } }
  var hasEdits: Bool { !editors.isEmpty }
  var layers: [Layer] { editors.sorted { $0.createdAt < $1.createdAt }.flatMap(\.layers) }

  func members(of scope: MutationScope) -> [Mutation] { scope.name.flatMap { scopes[$0] } ?? [] }

  mutating func register(_ mutation: Mutation) {
    byID[mutation.id] = mutation
    if !mutation.plan.edits.isEmpty { editors.insert(mutation) }
  }

  mutating func enqueue(_ mutation: Mutation) {
    mutation.isEnqueued = true
    if let name: String = mutation.plan.scope.name { scopes[name, default: []].append(mutation) }
  }

  /// Returns whether it had edits that new entries would have been given.
  mutating func endEdits(of mutation: Mutation) -> Bool { editors.remove(mutation) != nil }

  /// Takes a mutation out of its scope, and returns the one that now leads it.
  mutating func dequeue(_ mutation: Mutation) -> Mutation? {
    guard let name: String = mutation.plan.scope.name else { return nil }
    if let index: Int = scopes[name]?.firstIndex(of: mutation) { scopes[name]?.remove(at: index) }
    if scopes[name]?.isEmpty == true { scopes[name] = nil }
    return scopes[name]?.first
  }

  /// Returns whether a reconnection was waiting for this mutation alone.
  mutating func remove(_ mutation: Mutation) -> Bool {
    byID[mutation.id] = nil
    var endsWait: Bool = false
    for index in barriers.indices.reversed() where barriers[index].remove(mutation) != nil && barriers[index].isEmpty {
      barriers.remove(at: index)
      endsWait = true
    }
    return endsWait
  }

  mutating func addBarrier(_ mutations: [Mutation]) {
    let barrier: Set<Mutation> = Set(mutations)
    if !barriers.contains(barrier) { barriers.append(barrier) }
  }
}

extension Mutation {
  var layers: [Layer] { plan.edits.map { Layer(edit: $0, order: createdAt, mutation: self) } }
}
