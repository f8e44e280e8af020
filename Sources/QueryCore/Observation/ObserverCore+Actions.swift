// What an app, or the view layer, asks an observer to do.
extension ObserverCore {
  /// Starts a refetch at once. `superseding` restarts even a first load, whose inputs have changed.
  package func startRefetch(superseding: Bool = false) {
    _ = order(.refresh, rule: superseding ? .restart : .restartIfData, cause: .refetch, as: .bystander)
  }

  /// Starts to load the next page at once, if there is one.
  package func startNextPage() { _ = orderPage(.next) }

  package func startPreviousPage() { _ = orderPage(.previous) }

  /// The failure that is due to an error boundary, if any. Its `id` is one object for each failure.
  package var boundaryFailure: (id: AnyObject, error: any Error)? {
    guard state.entry.intent == nil, let failure: Failure = state.entry.failure,
      binding?.source.settings.throwOnError.includes(failure.error) == true
    else { return nil }
    return (failure, failure.error)
  }

  /// Fetches the current key again, whatever has become of the observer by then: a boundary's retry.
  package func makeRetry() -> @MainActor () -> Void {
    guard let binding else { return {} }
    return { [client] in
      _ = client.engine.withEntry(binding.definition, settings: binding.source.settings) { state, entry in
        state.fetch(entry, FetchOrder(source: binding.source, cause: .refetch))
      }
    }
  }

  /// The selected result of a refetch.
  func refetch(_ intent: FetchIntent) async -> Result<AnyValue, any Error> {
    let definition: QueryDefinition? = binding?.definition
    let wait: Wait = order(intent, rule: .restartIfData, cause: .refetch, as: .refresher)
    return await outcome(of: wait).flatMap { value in
      guard let value, let definition else { return .failure(QueryError.cancelled) }
      return .success(definition.selected(value))
    }
  }

  /// The selected pages after one more, or as they are if there is none.
  func fetchPage(_ direction: PageDirection) async throws -> AnyValue? {
    guard let definition: QueryDefinition = binding?.definition else { throw QueryError.disabled }
    guard let wait: Wait = orderPage(direction) else { return state.data }
    return try await outcome(of: wait).get().map(definition.selected)
  }

  func invalidate() {
    guard let key: any QueryIdentity = binding?.definition.key else { return }
    _ = engine.invalidate(.key(key, exact: true), refetching: .active, awaits: false)
    peek()
  }

  func reset() {
    guard let key: any QueryIdentity = binding?.definition.key else { return }
    client.resetQueries(filter: .key(key, exact: true))
    peek()
  }

  private func orderPage(_ direction: PageDirection) -> Wait? {
    let state: ObservedState = currentState
    // The cursor is read afresh when the page's turn comes, so a running refetch may yet bring one.
    let isAtEnd: Bool = !state.flags.contains(direction == .next ? .hasNextPage : .hasPreviousPage)
    if isAtEnd && state.entry.shown.base != nil && state.entry.intent != .refresh { return nil }
    return order(.page(direction), rule: .join, cause: .page, as: .bystander)
  }

  private func order(_ intent: FetchIntent, rule: FetchOrder.Rule, cause: FetchCause, as manner: Wait.Manner) -> Wait {
    guard let binding, binding.source.settings.isEnabled else { return Wait(failing: .disabled) }
    let order: FetchOrder = FetchOrder(source: binding.source, cause: cause, rule: rule, intent: intent)
    let caller: Job? = engine.currentJob
    defer { peek() }
    return engine.withEntry(binding.definition, settings: binding.source.settings) { state, entry in
      state.wait(for: entry, order, as: manner, from: caller)
    } ?? Wait(failing: .cancelled)
  }

  private func outcome(of wait: Wait) async -> Result<AnyValue?, any Error> {
    defer { peek() }
    do { return .success(try await engine.value(of: wait)) } catch { return .failure(error) }
  }
}
