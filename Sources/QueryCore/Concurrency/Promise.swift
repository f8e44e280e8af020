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
    /// By ticket. They resume in this order, which a task group needs to finish its children in linear time.
    var waiters: [Waiter?] = []
    /// The tickets of cancelled waits, for reuse.
    var freeTickets: [Int] = []
  }

  private let state: Locked<State> = Locked(State())

  package init() {}

  /// Sets the result, unless it has been set.
  package func resolve(_ outcome: Outcome) {
    let waiters: [Waiter?] = state.withLock { state in
      guard state.outcome == nil else { return [] }
      state.outcome = outcome
      defer { state.waiters = [] }
      return state.waiters
    }
    for waiter in waiters { waiter?.resume(with: outcome) }
  }

  /// Awaits the result. Cancelling the task ends this wait alone, with `CancellationError`.
  package func value() async throws -> Value {
    let ticket: Int = takeTicket()
    let outcome: Outcome = await withTaskCancellationHandler {
      await withUnsafeContinuation { enrol($0, ticket: ticket, isCancellable: true) }
    } onCancel: {
      state.withLock { $0.outcome == nil ? $0.waiters[ticket].take() : nil }?.resume(
        with: .failure(CancellationError()))
    }
    if case .failure = outcome { state.withLock { if $0.outcome == nil { $0.freeTickets.append(ticket) } } }
    return try outcome.get()
  }

  /// Awaits the result even if the task is cancelled.
  package func outcomeIgnoringCancellation() async -> Outcome {
    await withUnsafeContinuation { enrol($0, ticket: takeTicket(), isCancellable: false) }
  }

  private func takeTicket() -> Int {
    state.withLock { state in
      if let ticket: Int = state.freeTickets.popLast() { return ticket }
      if state.outcome == nil { state.waiters.append(nil) }
      return state.waiters.count - 1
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
