import QueryCore

/// Keeps a store's latest problems, and tells the app of each.
struct ProblemLog: Sendable {
  private static let capacity: Int = 100

  private struct State {
    var recent: [StoreError] = []
    /// How many of them came after the last successful write. Those are not reported a second time.
    var currentCount: Int = 0
  }

  private let state: Locked<State> = Locked(State())
  private let tell: @Sendable (StoreError) -> Void

  init(tell: @escaping @Sendable (StoreError) -> Void) { self.tell = tell }

  var recent: [StoreError] { state.withLock { $0.recent } }

  func report(_ error: any Error) {
    let problem = StoreError(wrapping: error)
    let isNew = state.withLock { state in
      if state.recent.suffix(state.currentCount).contains(where: { $0.description == problem.description }) {
        return false
      }
      state.recent = state.recent.suffix(Self.capacity - 1) + [problem]
      state.currentCount += 1
      return true
    }
    if isNew { tell(problem) }
  }

  /// Nil if `body` throws.
  @discardableResult
  func reporting<Value>(_ body: () throws -> Value?) -> Value? {
    do {
      return try body()
    } catch {
      report(error)
      return nil
    }
  }

  /// A damaged file has been set aside by the time its error arrives, so a second try uses a new one.
  func retryingAfterDamage<Value>(_ body: () throws -> Value) throws -> Value {
    do {
      return try body()
    } catch let error as StoreError where error.kind == .damaged {
      report(error)
      return try body()
    }
  }

  func didWrite() { state.withLock { $0.currentCount = 0 } }
}
