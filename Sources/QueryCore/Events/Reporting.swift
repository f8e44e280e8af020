/// Who listens to a client. Nothing is built for an event that nobody would hear.
struct Reporting {
  /// Nil until someone first listens.
  var queryEvents: Broadcast<QueryEvent>?
  var mutationEvents: Broadcast<MutationEvent>?
  var onQuerySuccess: (@Sendable (CachedQuery) -> Void)?
  var onQueryError: (@Sendable (any Error, CachedQuery) -> Void)?
  var onMutationSuccess: (@Sendable (any Sendable, PendingMutation) -> Void)?
  var onMutationError: (@Sendable (any Error, PendingMutation) -> Void)?
}

extension EngineState {
  @inline(__always)
  mutating func report(
    _ kind: @autoclosure () -> QueryEvent.Kind, _ entry: Entry, cause: FetchCause? = nil, error: (any Error)? = nil
  ) {
    guard let events: Broadcast<QueryEvent> = reporting.queryEvents, events.hasListeners else { return }
    post(QueryEvent(kind: kind(), query: describe(entry), date: time.date, cause: cause, error: error), to: events)
  }

  mutating func report(_ kind: MutationEvent.Kind, _ mutation: Mutation, error: (any Error)? = nil) {
    guard let events: Broadcast<MutationEvent> = reporting.mutationEvents, events.hasListeners else { return }
    post(MutationEvent(kind: kind, mutation: PendingMutation(mutation), date: time.date, error: error), to: events)
  }

  /// Calls the app-wide callback for the end of a fetch, before its waiters resume.
  mutating func callBack(for kind: QueryEvent.Kind, of entry: Entry) {
    if let onSuccess = reporting.onQuerySuccess, kind == .fetchSucceeded {
      let query: CachedQuery = describe(entry)
      effects.run { onSuccess(query) }
    }
    if let onError = reporting.onQueryError, kind == .fetchFailed, let error: any Error = entry.details.failure?.error {
      let query: CachedQuery = describe(entry)
      effects.run { onError(error, query) }
    }
  }

  mutating func endReporting() {
    effects.run { [reporting] in
      reporting.queryEvents?.finish()
      reporting.mutationEvents?.finish()
    }
    reporting = Reporting()
  }

  private mutating func post<Event>(_ event: Event, to events: Broadcast<Event>) {
    events.post(event)
    effects.run { events.drain() }
  }
}

extension Engine {
  /// The broadcast at `path`, made on first use. That of a released client has ended.
  func broadcast<Event>(_ path: WritableKeyPath<Reporting, Broadcast<Event>?>) -> Broadcast<Event> {
    transition { state in
      let events: Broadcast<Event> = state.reporting[keyPath: path] ?? Broadcast()
      state.reporting[keyPath: path] = events
      if state.isShutDown { state.endReporting() }
      return events
    }
  }

  subscript<Value>(reporting path: WritableKeyPath<Reporting, Value>) -> Value {
    get { read { $0.reporting[keyPath: path] } }
    set {
      transition { state in
        state.effects.retire(value: state.reporting)
        state.reporting[keyPath: path] = newValue
      }
    }
  }
}
