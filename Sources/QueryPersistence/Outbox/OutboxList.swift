import Foundation
import QueryCore

/// The outbox as this process last saw it on disk, for any thread to read or follow.
final class OutboxList: Sendable {
  private struct State {
    var items: [OutboxItem] = []
    var followers: [UUID: LatestValue<[OutboxItem]>] = [:]
    var isFinished: Bool = false
  }

  private let state: Locked<State> = Locked(State())

  var items: [OutboxItem] { state.withLock { $0.items } }

  func updates() -> AsyncStream<[OutboxItem]> {
    let (id, follower) = (UUID(), LatestValue<[OutboxItem]>())
    let isFinished = state.withLock { state in
      // Nobody awaits the stream yet, so this resumes no task under the lock.
      follower.send(state.items)
      state.followers[id] = follower
      return state.isFinished
    }
    if isFinished { follower.finish() }
    return follower.stream { [weak self] in self?.state.withLock { $0.followers[id] = nil } }
  }

  /// Call from one queue, which keeps the updates in order.
  func update(_ change: (inout [OutboxItem]) -> Void) {
    let followers = state.withLock { state in
      change(&state.items)
      return Array(state.followers.values)
    }
    for follower in followers { follower.send(items) }
  }

  func finish() {
    state.exchange(\.isFinished, with: true)
    for follower in state.exchange(\.followers, with: [:]).values { follower.finish() }
  }
}
