/// Tells the app of what happens to entries and mutations: streams of events, and the app-wide callbacks.
///
/// Events are queued under the lock, so every listener hears them in the order in which they happened, and are
/// delivered after it. Nothing is built for an event that nobody would hear.
final class EventHub {
  struct Callbacks {
    var onQuerySuccess: (@Sendable (CachedQuery) -> Void)?
    var onQueryError: (@Sendable (any Error, CachedQuery) -> Void)?
    var onMutationSuccess: (@Sendable (any Sendable, PendingMutation) -> Void)?
    var onMutationError: (@Sendable (any Error, PendingMutation) -> Void)?
  }

  private let transition: Transition
  /// Nil until someone first listens.
  private var queries: Broadcast<QueryEvent>?
  private var mutations: Broadcast<MutationEvent>?
  private var isFinished: Bool = false

  var callbacks: Callbacks = Callbacks() { didSet { transition.retire(value: oldValue) } }

  init(transition: Transition) { self.transition = transition }

  func queryEvents() -> Broadcast<QueryEvent> { broadcast(at: \.queries) }

  func mutationEvents() -> Broadcast<MutationEvent> { broadcast(at: \.mutations) }

  func report(
    _ kind: @autoclosure () -> QueryEvent.Kind, of query: @autoclosure () -> CachedQuery, cause: FetchCause?,
    error: (any Error)?
  ) {
    guard let queries, queries.hasListeners else { return }
    post(QueryEvent(kind: kind(), query: query(), date: transition.date, cause: cause, error: error), to: queries)
  }

  func report(_ kind: MutationEvent.Kind, of mutation: @autoclosure () -> PendingMutation, error: (any Error)? = nil) {
    guard let mutations, mutations.hasListeners else { return }
    post(MutationEvent(kind: kind, mutation: mutation(), date: transition.date, error: error), to: mutations)
  }

  /// Calls the app-wide callback for a fetch that succeeded or, with an error, failed for good.
  func fetchDidEnd(of query: @autoclosure () -> CachedQuery, error: (any Error)?) {
    if let error, let onError = callbacks.onQueryError {
      transition.afterUnlock { [query = query()] in onError(error, query) }
    } else if error == nil, let onSuccess = callbacks.onQuerySuccess {
      transition.afterUnlock { [query = query()] in onSuccess(query) }
    }
  }

  func mutationDidEnd(_ mutation: PendingMutation, with outcome: Result<AnyValue, any Error>) {
    transition.afterUnlock { [callbacks] in
      switch outcome {
      case .success(let result): callbacks.onMutationSuccess?(result.base, mutation)
      case .failure(let error): callbacks.onMutationError?(error, mutation)
      }
    }
  }

  /// Ends the streams, now and from now on, and lets go of the callbacks.
  func finish() {
    transition.afterUnlock { [queries, mutations] in
      queries?.finish()
      mutations?.finish()
    }
    (queries, mutations, callbacks, isFinished) = (nil, nil, Callbacks(), true)
  }

  private func broadcast<Event>(at path: ReferenceWritableKeyPath<EventHub, Broadcast<Event>?>) -> Broadcast<Event> {
    let broadcast = self[keyPath: path] ?? Broadcast()
    self[keyPath: path] = broadcast
    if isFinished { finish() }
    return broadcast
  }

  private func post<Event>(_ event: Event, to broadcast: Broadcast<Event>) {
    broadcast.post(event)
    transition.afterUnlock { broadcast.drain() }
  }
}
