import Combine

extension QueryObserver {
  /// The observer's states for Combine, on the main actor: the current one, then each change.
  ///
  /// It neither subscribes the observer nor keeps it alive.
  public final var publisher: AnyPublisher<QuerySnapshot<Value>, Never> {
    core.tracker.states(startingWith: snapshot, onChange: onChange)
  }
}

extension MutationObserver {
  /// The observer's states for Combine, on the main actor: the current one, then each change.
  ///
  /// It does not keep the observer alive.
  public var publisher: AnyPublisher<MutationSnapshot<Parameter, Value>, Never> {
    tracker.states(startingWith: snapshot, onChange: onChange)
  }
}

extension PropertyTracker {
  /// An observer has one subject, so that asking for its publisher again adds no listener.
  fileprivate func states<State>(
    startingWith current: State, onChange: (@escaping @MainActor (State) -> Void) -> ListenerToken
  ) -> AnyPublisher<State, Never> {
    if let existing = subject as? CurrentValueSubject<State, Never> { return existing.eraseToAnyPublisher() }
    let made = CurrentValueSubject<State, Never>(current)
    subject = made
    _ = onChange { made.send($0) }
    return made.eraseToAnyPublisher()
  }
}
