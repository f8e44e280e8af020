import Foundation
import QueryCore

/// The outbox as this process last saw it on disk, for any thread to read or follow.
final class OutboxList: Sendable {
  private struct State {
    var items: [OutboxItem] = []
    var followers: [UUID: AsyncStream<[OutboxItem]>.Continuation] = [:]
    var isFinished: Bool = false
  }

  private let state: Locked<State> = Locked(State())

  var items: [OutboxItem] { state.withLock { $0.items } }

  func updates() -> AsyncStream<[OutboxItem]> {
    AsyncStream(bufferingPolicy: .bufferingNewest(1)) { continuation in
      let id = UUID()
      continuation.onTermination = { [weak self] _ in self?.state.withLock { $0.followers[id] = nil } }
      let isFinished = state.withLock { state in
        // Nobody awaits the stream yet, so this resumes no task under the lock.
        continuation.yield(state.items)
        state.followers[id] = continuation
        return state.isFinished
      }
      if isFinished { continuation.finish() }
    }
  }

  /// Call from one queue, which keeps the updates in order.
  func update(_ change: (inout [OutboxItem]) -> Void) {
    let followers = state.withLock { state in
      change(&state.items)
      return Array(state.followers.values)
    }
    for follower in followers { follower.yield(items) }
  }

  /// Mirrors changes that have been written.
  func apply(_ changes: [StorageChange]) {
    update { items in
      for change in changes {
        switch change {
        case .enqueue(let row):
          items.append(OutboxItem(row: row))
        case .setFailure(let id, let failure):
          if let index = items.firstIndex(where: { $0.id == id }) { items[index].row.failure = failure }
        case .setInDoubt(let id, let isInDoubt):
          if let index = items.firstIndex(where: { $0.id == id }) { items[index].row.isInDoubt = isInDoubt }
        case .dequeue(let id):
          if let index = items.firstIndex(where: { $0.id == id }) { items.remove(at: index) }
        case .save, .touch, .markStale, .invalidate, .remove:
          break
        }
      }
    }
  }

  func finish() {
    state.exchange(\.isFinished, with: true)
    for follower in state.exchange(\.followers, with: [:]).values { follower.finish() }
  }
}
