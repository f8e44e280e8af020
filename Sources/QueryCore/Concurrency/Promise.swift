/// A result that is set once and awaited by any number of tasks, each of which resumes exactly once.
package final class Promise<Value: Sendable>: Sendable {
  package typealias Outcome = Result<Value, any Error>

  private struct Waiter {
    let continuation: UnsafeContinuation<Outcome, Never>
    let work: Work?

    func resume(with outcome: Outcome) {
      work?.unpark()
      continuation.resume(returning: outcome)
    }
  }

  private struct State {
    var outcome: Outcome?
    var waiters: [Int: Waiter] = [:]
    var lastTicket: Int = 0
  }

  private let state: Locked<State> = Locked(State())

  package init() {}

  /// Sets the result, unless it has been set.
  package func resolve(_ outcome: Outcome) {
    let waiters: [Int: Waiter] = state.withLock { state in
      guard state.outcome == nil else { return [:] }
      state.outcome = outcome
      defer { state.waiters = [:] }
      return state.waiters
    }
    for waiter in waiters.values { waiter.resume(with: outcome) }
  }

  /// Awaits the result. Cancelling the task ends this wait alone, with `CancellationError`.
  package func value() async throws -> Value {
    let ticket: Int = takeTicket()
    return try await withTaskCancellationHandler {
      await withUnsafeContinuation { enrol($0, ticket: ticket, isCancellable: true) }
    } onCancel: {
      state.withLock { $0.waiters.removeValue(forKey: ticket) }?.resume(with: .failure(CancellationError()))
    }.get()
  }

  /// Awaits the result even if the task is cancelled.
  package func outcomeIgnoringCancellation() async -> Outcome {
    await withUnsafeContinuation { enrol($0, ticket: takeTicket(), isCancellable: false) }
  }

  private func takeTicket() -> Int {
    state.withLock { state in
      state.lastTicket += 1
      return state.lastTicket
    }
  }

  private func enrol(_ continuation: UnsafeContinuation<Outcome, Never>, ticket: Int, isCancellable: Bool) {
    let work: Work? = Work.current
    let outcome: Outcome? = state.withLock { state in
      if let outcome: Outcome = state.outcome { return outcome }
      // A task is marked before its handler runs, so either this sees the mark or the handler sees the waiter.
      if isCancellable && Task.isCancelled { return .failure(CancellationError()) }
      state.waiters[ticket] = Waiter(continuation: continuation, work: work)
      work?.park()
      return nil
    }
    if let outcome { continuation.resume(returning: outcome) }
  }
}
