import QueryTesting

/// Every task that awaits the client resumes, and no mutation ends twice.
enum WaiterCheck {
  private struct Waiter {
    let name: String
    var task: Task<Void, any Error>?
  }

  private struct State {
    var waiters: [Int: Waiter] = [:]
    var lastID: Int = 0
    var readers: [Task<Void, Never>] = []
  }

  private static let state: Locked<State> = Locked(State())

  static func start(_ name: String, _ body: @escaping @Sendable () async throws -> Void) {
    let id = state.withLock { state in
      state.lastID += 1
      state.waiters[state.lastID] = Waiter(name: name)
      return state.lastID
    }
    let task = World.test.start {
      try? await body()
      state.withLock { $0.waiters[id] = nil }
      Report.add(.waiters)
    }
    state.withLock { $0.waiters[id]?.task = task }
  }

  /// Callbacks for one call of a mutation, which fail the run if they are told of two outcomes.
  static func callbacksForOneCall() -> MutationCallbacks<Item> {
    let hasEnded = Locked(false)
    return MutationCallbacks(onSettled: { _ in
      World.touchClient()
      if hasEnded.exchange(\.self, with: true) { Report.fail("a mutation ended twice") }
    })
  }

  /// Cancels one of the latest tasks, which are the likeliest to be on their way into or out of a wait.
  static func cancelOne(_ dice: inout Dice) {
    let age = dice.roll(12)
    state.withLock { $0.waiters[$0.lastID - age]?.task }?.cancel()
  }

  /// Reads a stream until the end of the beat.
  static func read(_ stream: AsyncStream<some Sendable>) {
    let reader = Task.detached { for await _ in stream {} }
    state.withLock { $0.readers.append(reader) }
  }

  static func endStreams() async {
    for reader in state.exchange(\.readers, with: []) {
      reader.cancel()
      await reader.value
    }
  }

  /// Call when every fetcher and mutation has had the network and the time to end.
  static func verify() {
    let names = state.withLock { $0.waiters.values.map(\.name) }
    if !names.isEmpty { Report.fail("\(names.count) waiters never resumed: \(Set(names).sorted())") }
  }
}
