import QueryCore

/// No key has two uncancelled fetches.
///
/// A fetch is cancelled just after the lock is released, so its replacement can start first. Calls that overlap are
/// therefore kept from returning until all but one are cancelled, and two that are left once all has settled fail.
enum FetchCheck {
  private struct Calls {
    var uncancelled: Set<Int> = []
    /// Resolves when one of them is cancelled.
    var change: Promise<Void>?
  }

  private struct State {
    var byKey: [String: Calls] = [:]
    var lastID: Int = 0
  }

  private static let state: Locked<State> = Locked(State())

  static func watch(_ key: String, _ call: () async throws -> Void) async throws {
    let (id, overlaps) = state.withLock { state in
      state.lastID += 1
      state.byKey[key, default: Calls()].uncancelled.insert(state.lastID)
      return (state.lastID, state.byKey[key]?.uncancelled.count != 1)
    }
    if overlaps { Report.add(.overlaps) }
    try await withTaskCancellationHandler {
      var failure: (any Error)? = nil
      do { try await call() } catch { failure = error }
      while let change = leave(key, id) { _ = await change.outcomeIgnoringCancellation() }
      if let failure { throw failure }
    } onCancel: {
      state.withLock { remove(id, of: key, from: &$0) }?.resolve(.success(()))
    }
  }

  /// Call when nothing is running.
  static func verify() {
    for (key, calls) in state.withLock({ $0.byKey }) where calls.uncancelled.count > 1 {
      Report.fail("\(key) has \(calls.uncancelled.count) uncancelled fetches")
    }
  }

  /// Ends a call, or returns what it must wait for.
  private static func leave(_ key: String, _ id: Int) -> Promise<Void>? {
    state.withLock { state in
      guard let calls = state.byKey[key], calls.uncancelled.contains(id) else { return nil }
      guard calls.uncancelled.count > 1 else { return remove(id, of: key, from: &state) }
      state.byKey[key]?.change = calls.change ?? Promise()
      return state.byKey[key]?.change
    }
  }

  private static func remove(_ id: Int, of key: String, from state: inout State) -> Promise<Void>? {
    guard state.byKey[key]?.uncancelled.remove(id) != nil else { return nil }
    let change = state.byKey[key]?.change.take()
    if state.byKey[key]?.uncancelled.isEmpty == true { state.byKey[key] = nil }
    return change
  }
}
