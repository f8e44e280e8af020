import Combine

extension QueryObserver {
  /// The observer's states for Combine, on the main actor: the current one, then each change.
  ///
  /// It follows the cache only while the observer is subscribed, and neither subscribes it nor keeps it alive.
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
  /// An observer has one publisher. So asking again adds no listener, and a view that asks in its body is not handed a new one.
  fileprivate func states<State>(
    startingWith current: State, onChange: (@escaping @MainActor (State) -> Void) -> ListenerToken
  ) -> AnyPublisher<State, Never> {
    if let existing = statePublisher as? AnyPublisher<State, Never> { return existing }
    let subject = CurrentValueSubject<State, Never>(current)
    let made = subject.eraseToAnyPublisher()
    statePublisher = made
    _ = onChange { subject.send($0) }
    return made
  }
}
