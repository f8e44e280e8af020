import Dispatch

/// Counts the work that can still run without time passing, so that a test knows when all has settled.
///
/// Only test clients have one. Work is counted before it starts or resumes, so the count never dips to zero between
/// a cause and its effect.
package final class WorkLedger: Sendable {
  private struct State {
    var busyCount: Int = 0
    var waiters: [CheckedContinuation<Void, Never>] = []
  }

  private let state: Locked<State> = Locked(State())

  package init() {}

  /// Counts a piece of work as busy until it parks or ends.
  package func begin() -> Work {
    adjust(by: 1)
    return Work(ledger: self)
  }

  /// Returns once nothing is busy.
  package func untilIdle() async {
    await withCheckedContinuation { (continuation: CheckedContinuation<Void, Never>) in
      let isIdle = state.withLock { state in
        if state.busyCount > 0 { state.waiters.append(continuation) }
        return state.busyCount == 0
      }
      if isIdle { continuation.resume() }
    }
  }

  fileprivate func adjust(by change: Int) {
    let waiters: [CheckedContinuation<Void, Never>] = state.withLock { state in
      state.busyCount += change
      guard state.busyCount == 0 else { return [] }
      defer { state.waiters = [] }
      return state.waiters
    }
    // Work parks under its promise's lock, where resuming a task could deadlock with that task's cancellation.
    for waiter in waiters { DispatchQueue.global().async { waiter.resume() } }
  }
}

/// One task or hop in a ``WorkLedger``.
package final class Work: Sendable {
  private struct State {
    // A count, because child tasks inherit their parent's work.
    var parkedCount: Int = 0
    var hasEnded: Bool = false

    var weight: Int { parkedCount == 0 && !hasEnded ? 1 : 0 }
  }

  @TaskLocal package static var current: Work?

  private let ledger: WorkLedger
  private let state: Locked<State> = Locked(State())

  fileprivate init(ledger: WorkLedger) { self.ledger = ledger }

  /// Runs `body` as this work, and ends it.
  package func perform<Value>(
    isolation: isolated (any Actor)? = #isolation, _ body: () async throws -> Value
  ) async rethrows -> Value {
    defer { end() }
    return try await Work.$current.withValue(self, operation: body, isolation: isolation)
  }

  package func end() { update { $0.hasEnded = true } }
  func park() { update { $0.parkedCount += 1 } }
  func unpark() { update { $0.parkedCount -= 1 } }

  private func update(_ change: (inout State) -> Void) {
    state.withLock { state in
      let before = state.weight
      change(&state)
      if state.weight != before { ledger.adjust(by: state.weight - before) }
    }
  }
}
