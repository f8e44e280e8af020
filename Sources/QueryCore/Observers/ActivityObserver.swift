/// Follows a count of a client's running fetches or mutations, for a view.
@MainActor package final class ActivityObserver {
  package let tracker: PropertyTracker = PropertyTracker()

  private var registration: (client: QueryClient, id: Stamp)?
  private var measure: @MainActor (QueryClient) -> Int = { _ in 0 }
  private var storedCount: Int = 0

  package init() {}

  deinit { ActivityObserver.end(registration) }

  package var count: Int {
    tracker.access(.data)
    return storedCount
  }

  /// Takes what a view hands over as it is evaluated. The count is right on return, and is announced after the update,
  /// because SwiftUI can update a property without evaluating the body that reads it.
  package func render(client: QueryClient, measure: @escaping @MainActor (QueryClient) -> Int) {
    let earlierCount = registration == nil ? nil : storedCount
    self.measure = measure
    if client !== registration?.client {
      ActivityObserver.end(registration)
      let id = client.engine.transition { components in
        let id = components.transition.stamp()
        components.mailbox.setActivityListener({ [weak self] in self?.recount() }, id: id)
        return id
      }
      registration = (client, id)
    }
    storedCount = measure(client)
    if let earlierCount, earlierCount != storedCount { client.afterUpdate { [weak tracker] in tracker?.change(.data) } }
  }

  private func recount() {
    guard let count = registration.map({ measure($0.client) }), count != storedCount else { return }
    tracker.change(.data) { storedCount = count }
  }

  private nonisolated static func end(_ registration: (client: QueryClient, id: Stamp)?) {
    guard let (client, id) = registration else { return }
    client.engine.transition { $0.mailbox.setActivityListener(nil, id: id) }
  }
}
