// What an app, or the view layer, asks an observer to do.
extension ObserverCore {
  /// Starts a refetch at once. `superseding` restarts even a first load, whose inputs have changed.
  package func startRefetch(superseding: Bool = false) {
    _ = order(.refresh, rule: superseding ? .restart : .restartIfData, cause: .refetch, waiting: .untilEndOrPause)
  }

  /// Starts to load the next page at once, if there is one.
  package func startNextPage() { _ = orderPage(.next) }

  package func startPreviousPage() { _ = orderPage(.previous) }

  /// The failure that is due to an error boundary, if any. Its `id` is one object for each failure.
  package var boundaryFailure: (id: AnyObject, error: any Error)? {
    guard !awaitsVisibility, state.entry.fetch == nil, let failure = state.entry.failure,
      binding?.source.settings.throwOnError.includes(failure.error) == true
    else { return nil }
    return (failure, failure.error)
  }

  /// Fetches the current key again, whatever has become of the observer by then: a boundary's retry.
  package func makeRetry() -> @MainActor () -> Void {
    guard let binding else { return {} }
    return { [client] in
      _ = client.engine.loader.withEntry(
        binding.definition, source: binding.source, initialData: nil, caller: nil
      ) {
        $0.fetches.request(FetchOrder(source: binding.source, cause: .refetch), of: $1)
      }
    }
  }

  /// The selected result of a refetch.
  func refetch(_ intent: FetchIntent) async -> Result<AnyValue, any Error> {
    let definition = binding?.definition
    let wait = order(intent, rule: .restartIfData, cause: .refetch, waiting: .untilEndOrPauseIgnoringCancellation)
    return await outcome(of: wait).flatMap { value in
      guard let value, let definition else { return .failure(QueryError.cancelled) }
      return .success(definition.selected(value))
    }
  }

  /// The selected pages after one more, or as they are if there is none.
  func fetchPage(_ direction: PageDirection) async throws -> AnyValue? {
    guard let definition = binding?.definition else { throw QueryError.disabled }
    guard let wait = orderPage(direction) else { return state.data }
    return try await outcome(of: wait).get().map(definition.selected)
  }

  func fill(_ gap: PageGap) async throws {
    guard currentState.gaps?.value.all.contains(gap) == true else { return }
    _ = try await outcome(of: order(.gap(gap.id), rule: .join, cause: .page, waiting: .untilEndOrPause)).get()
  }

  func invalidate() {
    guard let key = binding?.definition.key else { return }
    _ = engine.matcher.invalidate(.key(key, exact: true), refetching: .active, awaits: false)
    refreshIfUnsubscribed()
  }

  func reset() {
    guard let key = binding?.definition.key else { return }
    client.resetQueries(filter: .key(key, exact: true))
    refreshIfUnsubscribed()
  }

  private func orderPage(_ direction: PageDirection) -> Wait? {
    let state = currentState
    // The cursor is read afresh when the page's turn comes, so a running refetch may yet bring one.
    let isAtEnd = !state.flags.contains(direction == .next ? .hasNextPage : .hasPreviousPage)
    if isAtEnd && state.entry.hasData && state.entry.fetch?.intent != .refresh { return nil }
    return order(.page(direction), rule: .join, cause: .page, waiting: .untilEndOrPause)
  }

  private func order(_ intent: FetchIntent, rule: FetchOrder.Rule, cause: FetchCause, waiting kind: Wait.Kind) -> Wait {
    guard let binding, binding.source.settings.isEnabled else { return Wait(failingWith: .disabled) }
    let order = FetchOrder(source: binding.source, cause: cause, rule: rule, intent: intent)
    let caller = engine.currentCall
    defer { refreshIfUnsubscribed() }
    return engine.loader.withEntry(
      binding.definition, source: binding.source, initialData: initialData, caller: caller
    ) {
      $0.waits.wait(for: order, of: $1, kind, caller: caller)
    } ?? Wait(failingWith: .cancelled)
  }

  private func outcome(of wait: Wait) async -> Result<AnyValue?, any Error> {
    defer { refreshIfUnsubscribed() }
    do { return .success(try await engine.fetchRunner.value(of: wait)) } catch { return .failure(error) }
  }
}
