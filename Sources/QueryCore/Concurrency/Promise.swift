/// A result that is set once and awaited by any number of tasks, each of which resumes exactly once.
package final class Promise<Value: Sendable>: Sendable {
  package typealias Outcome = Result<Value, any Error>

  // A debug build checks that each waiter resumes once. The check would be half the cost of joining a fetch.
  #if DEBUG
    private typealias Continuation = CheckedContinuation<Value, any Error>
  #else
    private typealias Continuation = UnsafeContinuation<Value, any Error>
  #endif

  private struct Waiter {
    let continuation: Continuation
    let work: Work?

    func resume(with outcome: Outcome) {
      work?.unpark()
      continuation.resume(with: outcome)
    }
  }

  /// They resume in the order of their tickets, which a task group needs to finish its children in linear time.
  private struct Waiters {
    /// Ticket 0, and often the only one, which so needs no array.
    private var first: Waiter?
    private var others: [Waiter?] = []
    /// The tickets of cancelled waits, for reuse.
    private var freeTickets: [Int] = []

    mutating func add(_ waiter: Waiter) -> Int {
      if first == nil {
        first = waiter
        return 0
      }
      if let ticket = freeTickets.popLast() {
        others[ticket - 1] = waiter
        return ticket
      }
      others.append(waiter)
      return others.count
    }

    mutating func remove(_ ticket: Int) -> Waiter? {
      guard ticket > 0 else { return first.take() }
      freeTickets.append(ticket)
      return others[ticket - 1].take()
    }

    func resume(with outcome: Outcome) {
      first?.resume(with: outcome)
      for waiter in others { waiter?.resume(with: outcome) }
    }
  }

  private struct State {
    var outcome: Outcome?
    var waiters: Waiters = Waiters()
  }

  private let state: Locked<State> = Locked(State())

  package init() {}

  /// Sets the result, unless it has been set.
  package func resolve(_ outcome: Outcome) {
    var waiters = Waiters()
    state.withLock { state in
      guard state.outcome == nil else { return }
      state.outcome = outcome
      swap(&waiters, &state.waiters)
    }
    waiters.resume(with: outcome)
  }

  /// Awaits the result. Cancelling the task ends this wait alone, with `CancellationError`.
  package func value() async throws -> Value {
    nonisolated(unsafe) var ticket: Int? = nil  // Guarded by the lock of `state`.
    return try await withTaskCancellationHandler {
      try await suspend { enrol($0, isCancellable: true) { ticket = $0 } }
    } onCancel: {
      let waiter: Waiter? = state.withLock { state in
        guard state.outcome == nil, let ticket = ticket.take() else { return nil }
        return state.waiters.remove(ticket)
      }
      waiter?.resume(with: .failure(CancellationError()))
    }
  }

  /// Awaits the result even if the task is cancelled.
  package func outcomeIgnoringCancellation() async -> Outcome {
    do {
      return .success(try await suspend { enrol($0, isCancellable: false) { _ in } })
    } catch {
      return .failure(error)
    }
  }

  private func suspend(_ body: (Continuation) -> Void) async throws -> Value {
    #if DEBUG
      try await withCheckedThrowingContinuation(body)
    #else
      try await withUnsafeThrowingContinuation(body)
    #endif
  }

  private func enrol(_ continuation: Continuation, isCancellable: Bool, keepTicket: (Int) -> Void) {
    let work = Work.current
    let outcome: Outcome? = state.withLock { state in
      if let outcome = state.outcome { return outcome }
      // A task is marked before its handler runs, so either this sees the mark or the handler sees the ticket.
      if isCancellable && Task.isCancelled { return .failure(CancellationError()) }
      keepTicket(state.waiters.add(Waiter(continuation: continuation, work: work)))
      work?.park()
      return nil
    }
    if let outcome { continuation.resume(with: outcome) }
  }
}
