/// Tells listeners of events in the order in which they were posted, from whichever thread gets there first.
///
/// Posting runs no listener, so it is safe under another lock; `drain()` follows once that is released.
package final class Broadcast<Event: Sendable>: Sendable {
  private struct Listener {
    let receive: @Sendable (Event) -> Void
    let finish: @Sendable () -> Void
  }

  private struct State {
    var listeners: [Int: Listener] = [:]
    var lastID: Int = 0
    var queue: [Event] = []
    var isDraining: Bool = false
    var isFinished: Bool = false
  }

  private let state: Locked<State> = Locked(State())

  var hasListeners: Bool { state.withLock { !$0.listeners.isEmpty } }

  /// Calls `receive` for each later event, until the returned token is cancelled.
  package func listen(
    _ receive: @escaping @Sendable (Event) -> Void, finish: @escaping @Sendable () -> Void = {}
  ) -> ListenerToken {
    let id: Int? = state.withLock { state in
      guard !state.isFinished else { return nil }
      state.lastID += 1
      state.listeners[state.lastID] = Listener(receive: receive, finish: finish)
      return state.lastID
    }
    guard let id else {
      finish()
      return ListenerToken {}
    }
    return ListenerToken { [weak self] in _ = self?.state.withLock { $0.listeners.removeValue(forKey: id) } }
  }

  func post(_ event: Event) { state.withLock { $0.queue.append(event) } }

  func drain() {
    LockRule.assertUnlocked()
    guard !state.exchange(\.isDraining, with: true) else { return }
    while let (events, ids) = takeBatch() {
      for event in events {
        // Looked up each time, because one listener may cancel another.
        for id in ids { state.withLock { $0.listeners[id] }?.receive(event) }
      }
    }
  }

  func finish() {
    state.exchange(\.isFinished, with: true)
    for listener in state.exchange(\.listeners, with: [:]).values { listener.finish() }
  }

  private func takeBatch() -> (events: [Event], listenerIDs: [Int])? {
    state.withLock { state in
      state.isDraining = !state.queue.isEmpty
      defer { state.queue = [] }
      return state.isDraining ? (state.queue, Array(state.listeners.keys)) : nil
    }
  }
}
