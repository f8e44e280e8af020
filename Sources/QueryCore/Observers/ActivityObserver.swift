/// Follows a measure of a client's running fetches or mutations, such as their number, for a view.
@MainActor package final class ActivityObserver<Value: Equatable> {
  package let tracker: PropertyTracker = PropertyTracker()

  private let kind: ActivityKind
  private var registration: (client: QueryClient, id: Stamp)?
  private var measure: (@MainActor (QueryClient) -> Value)?
  private var storedValue: Value

  package init(of kind: ActivityKind, idle: Value) { (self.kind, storedValue) = (kind, idle) }

  deinit { ActivityObserver.end(registration, of: kind) }

  package var value: Value {
    tracker.access(.data)
    return storedValue
  }

  /// Takes what a view hands over as it is evaluated. The value is right on return, and is announced after the update,
  /// because SwiftUI can update a property without evaluating the body that reads it.
  package func render(client: QueryClient, measure: @escaping @MainActor (QueryClient) -> Value) {
    let earlier = registration == nil ? nil : storedValue
    self.measure = measure
    if client !== registration?.client {
      ActivityObserver.end(registration, of: kind)
      let id = client.engine.transition { components in
        let id = components.transition.stamp()
        components.mailbox.setActivityListener({ [weak self] in self?.measureAgain() }, of: kind, id: id)
        return id
      }
      registration = (client, id)
    }
    storedValue = measure(client)
    if let earlier, earlier != storedValue { client.afterUpdate { [weak tracker] in tracker?.change(.data) } }
  }

  private func measureAgain() {
    guard let client = registration?.client, let value = measure?(client), value != storedValue else { return }
    tracker.change(.data) { storedValue = value }
  }

  private nonisolated static func end(_ registration: (client: QueryClient, id: Stamp)?, of kind: ActivityKind) {
    guard let (client, id) = registration else { return }
    client.engine.transition { $0.mailbox.setActivityListener(nil, of: kind, id: id) }
  }
}
