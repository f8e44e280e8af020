/// Knows what each running fetcher or mutation is awaiting, so that a wait which could never end is refused instead.
///
/// A job waits for what its code awaits, a queued mutation for the first of its scope, and whatever holds a local id for its
/// create. A new wait that would close a cycle, through any number of fetches and scopes, fails with ``QueryError/awaitsItself``.
final class WaitGraph {
  private let fetches: FetchScheduler
  private let mutations: MutationScheduler
  /// What each job awaits: mutations, and entries, whose fetch may be replaced by another meanwhile.
  private var awaited: [Job: [Timed]] = [:]

  init(fetches: FetchScheduler, mutations: MutationScheduler) {
    self.fetches = fetches
    self.mutations = mutations
  }

  /// Places an order and enrols its waiter, unless that waiter is what the fetch itself is waiting for.
  func wait(for order: FetchOrder, of entry: Entry, _ kind: Wait.Kind, caller: Call?) -> Wait {
    guard begin(caller, awaiting: entry) else { return Wait(failingWith: .awaitsItself) }
    let wait = fetches.wait(for: order, of: entry, kind, caller: caller)
    if wait.target == nil { end(caller, awaiting: entry) }
    return wait
  }

  func end(_ wait: Wait) {
    if let entry = wait.target?.entry { end(wait.caller, awaiting: entry) }
    fetches.withdraw(wait)
  }

  /// Notes that `caller` awaits an entry or a mutation. False, and nothing is noted, if that could never end.
  func begin(_ caller: Call?, awaiting target: Timed) -> Bool {
    guard let caller, caller.isOpen else { return true }
    while let cycle = path(from: target, to: caller.job) {
      // A mutation that is running its callbacks has had its reply, and need not hold up its scope any longer.
      let queued = cycle.lazy.compactMap { $0 as? Mutation }.filter { $0.phase == .queued }
      guard let leader = queued.compactMap(mutations.queue.leader).first(where: { $0.phase == .concluding }) else {
        return false
      }
      mutations.leaveScope(leader)
    }
    awaited[caller.job, default: []].append(target)
    return true
  }

  func end(_ caller: Call?, awaiting target: Timed) {
    guard let job = caller?.job, let index = awaited[job]?.lastIndex(of: target) else { return }
    awaited[job]?.remove(at: index)
    if awaited[job]?.isEmpty == true { awaited[job] = nil }
  }

  /// A chain of waits that leads from `start` to `goal`, in reverse.
  private func path(from start: Timed, to goal: Job) -> [Timed]? {
    var reachedFrom: [Timed: Timed] = [:]
    var frontier = [start]
    while let node = frontier.popLast() {
      if node === goal { return Array(sequence(first: node) { reachedFrom[$0] }) }
      for next in dependencies(of: node) where next !== start && reachedFrom[next] == nil {
        reachedFrom[next] = node
        frontier.append(next)
      }
    }
    return nil
  }

  private func dependencies(of node: Timed) -> [Timed] {
    switch node {
    case let entry as Entry:
      (fetches.fetch(of: entry).map { [$0] } ?? []) + entry.details.localIDs.compactMap(mutations.dependencies.creator)
    case let mutation as Mutation where mutation.phase == .queued:
      (mutations.queue.leader(aheadOf: mutation).map { [$0] } ?? [])
        + mutations.dependencies.prerequisites(of: mutation)
    case let job as Job where job.phase != .finished: awaited[job] ?? []
    default: []
    }
  }
}
