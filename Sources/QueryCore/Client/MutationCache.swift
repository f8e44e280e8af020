import Foundation

/// A client's unfinished mutations: what they are, and what happens to them.
public final class MutationCache: Sendable {
  private let engine: Engine

  init(engine: Engine) { self.engine = engine }

  /// Everything that happens to any mutation from now on, in order, until the client is released.
  ///
  /// Each access makes a new stream. A reader that falls more than 10,000 events behind loses the oldest.
  public var events: AsyncStream<MutationEvent> { EventBuffer.stream(of: broadcast) }

  /// Called on any thread with the result of each mutation that succeeds, before its own callbacks.
  public var onSuccess: (@Sendable (any Sendable, PendingMutation) -> Void)? {
    get { engine.read { $0.events.callbacks.onMutationSuccess } }
    set { engine.transition { $0.events.callbacks.onMutationSuccess = newValue } }
  }

  /// Called on any thread for each mutation that fails for good, before its own callbacks.
  public var onError: (@Sendable (any Error, PendingMutation) -> Void)? {
    get { engine.read { $0.events.callbacks.onMutationError } }
    set { engine.transition { $0.events.callbacks.onMutationError = newValue } }
  }

  /// The unfinished mutations that a filter picks, oldest first.
  public func pending(filter: MutationFilter? = nil) -> [PendingMutation] {
    let all = engine.read { $0.mutations.queue.pending.sorted { $0.createdAt < $1.createdAt }.map(\.pending) }
    return filter.map { $0.picks(from: all, ids: engine.ids) } ?? all
  }

  /// Without a filter, it takes no longer for a long queue.
  package func pendingCount(filter: MutationFilter? = nil) -> Int {
    guard let filter else { return engine.read { $0.mutations.queue.pending.count } }
    return filter.picks(from: engine.read { $0.mutations.queue.pending.map(\.pending) }, ids: engine.ids).count
  }

  /// Cancels those of a filter's mutations that are queued, paused or waiting to retry, and returns how many.
  ///
  /// Their edits go, and their callers get ``QueryError/cancelled``. One that is being sent cannot be called back.
  @discardableResult
  public func cancel(filter: MutationFilter? = nil) -> Int { cancel(pending(filter: filter).map(\.id)) }

  func cancel(_ ids: [UUID]) -> Int {
    engine.transition { components in
      // Newest first, so that cancelling one does not send the next.
      let mutations = ids.reversed().compactMap { components.mutations.queue[$0] }.filter(\.isWaiting)
      components.cache.layers.willWithdraw(mutations.map(\.edits))
      mutations.forEach(components.mutations.cancel)
      return mutations.count
    }
  }

  package var broadcast: Broadcast<MutationEvent> { engine.transition { $0.events.mutationEvents() } }
}
