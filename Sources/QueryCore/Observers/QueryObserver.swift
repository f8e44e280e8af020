import Observation

/// Follows one query on the main actor, and fetches it as its options say.
///
/// Views get one from `@Query` or `UseQuery`. A view model or view controller makes its own:
///
/// ```swift
/// let observer = QueryObserver(client: client, key: BookQuery(id: 1))
/// observer.onChange { label.text = $0.data?.title }
/// observer.subscribe()
/// ```
///
/// It sees a write made on the main actor before that call returns. Releasing it unsubscribes it.
@MainActor public class QueryObserver<Value: Sendable> {
  package final let core: ObserverCore

  /// An observer that shows what is cached, and does nothing more until ``subscribe()``.
  public convenience init(client: QueryClient, request: QueryRequest<Value>) {
    self.init(client: client, definition: request.definition)
  }

  /// An observer of a key that fetches itself.
  public convenience init<Key: QueryKey>(client: QueryClient, key: Key) where Key.Output == Value {
    self.init(client: client, request: QueryRequest(key))
  }

  package init(client: QueryClient, definition: QueryDefinition?) {
    core = ObserverCore(client: client, definition: definition)
  }

  deinit { core.end() }

  /// Starts to follow the entry, and fetches it if it has no data or `refetchOnAppear` says so.
  public final func subscribe() { core.subscribe() }

  /// Stops following the entry, which is collected `gcTime` after its last observer has left.
  public final func unsubscribe() { core.unsubscribe() }

  /// Takes a new key, options or closures. A new key, or becoming enabled, fetches if the data is stale.
  public final func setRequest(_ request: QueryRequest<Value>) { core.setDefinition(request.definition) }

  /// Calls `listener` on subscribing and after each change of state, until the observer is released or the token is
  /// cancelled.
  @discardableResult
  public final func onChange(_ listener: @escaping @MainActor (QuerySnapshot<Value>) -> Void) -> ListenerToken {
    core.tracker.listen { [weak self] in
      if let self { listener(QuerySnapshot(state: core.state, selector: core.binding?.shaper?.selector)) }
    }
  }

  /// The whole state. Reading it makes no view depend on it.
  package final var snapshot: QuerySnapshot<Value> {
    QuerySnapshot(state: core.currentState, selector: core.binding?.shaper?.selector)
  }

  /// Fetches again, fresh or not, and returns when the fetch ends.
  ///
  /// It fails with ``QueryError/offline`` if the fetch pauses, and with ``QueryError/disabled`` if the query is.
  /// Cancelling the task does not end the wait, because SwiftUI cancels a `refreshable` task on a redraw.
  @discardableResult
  public final func refetch() async -> Result<Value, any Error> {
    await core.refetch(.refresh).map { $0.open(Value.self) }
  }

  /// Marks the data as stale, and refetches it if it is active.
  public final func invalidate() { core.invalidate() }

  /// Drops the data and the error, back to any initial data, and fetches if the query is active.
  public final func reset() { core.reset() }
}

/// The observer, as views name it.
public typealias QueryState = QueryObserver

@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
extension QueryObserver: Observable {}
