/// Follows a count of a client's running fetches or mutations, for a view.
@MainActor package final class ActivityObserver {
  package let tracker: PropertyTracker = PropertyTracker()

  private var registration: (client: QueryClient, id: Tick)?
  private var measure: @MainActor (QueryClient) -> Int = { _ in 0 }
  private var storedCount: Int = 0

  package init() {}

  deinit { ActivityObserver.end(registration) }

  package var count: Int {
    tracker.access(.data)
    return storedCount
  }

  /// Takes what a view hands over as it is evaluated, and counts without telling anyone.
  package func render(client: QueryClient, measure: @escaping @MainActor (QueryClient) -> Int) {
    self.measure = measure
    if client !== registration?.client {
      ActivityObserver.end(registration)
      let id: Tick = client.engine.read { state in
        let id: Tick = state.tick()
        state.mailbox.activityListeners[id] = { [weak self] in self?.recount() }
        return id
      }
      registration = (client, id)
    }
    storedCount = measure(client)
  }

  private func recount() {
    guard let count: Int = registration.map({ measure($0.client) }), count != storedCount else { return }
    tracker.change(.data) { storedCount = count }
  }

  private nonisolated static func end(_ registration: (client: QueryClient, id: Tick)?) {
    guard let (client, id) = registration else { return }
    client.engine.read { $0.mailbox.activityListeners[id] = nil }
  }
}
