/// An event that can wait for a slow reader without keeping data alive.
protocol BufferedEvent: Sendable {
  /// Makes the event again, with its data only if something else still holds that.
  func holdingDataWeakly() -> @Sendable () -> Self
}

extension QueryEvent: BufferedEvent {
  func holdingDataWeakly() -> @Sendable () -> QueryEvent {
    var bare = query
    bare.state = query.state.replacingData(with: .none)
    let data = query.state.data
    return {
      [
        bare, kind, date, cause, error, weak base = data.base?.value, weak overlay = data.overlay,
        isEdited = data.overlay != nil
      ] in
      var query = bare
      if overlay != nil || !isEdited {
        query.state = bare.state.replacingData(
          with: EditedValue(base: base.map { Revision(value: $0) }, overlay: overlay))
      }
      return QueryEvent(kind: kind, query: query, date: date, cause: cause, error: error)
    }
  }
}

extension MutationEvent: BufferedEvent {
  /// Its parameter is not optional, so it stays.
  func holdingDataWeakly() -> @Sendable () -> MutationEvent { { self } }
}

/// The events that one stream's reader has yet to read.
///
/// A stream that nobody reads must not keep every value that the cache has ever held. So only the newest events keep
/// their data alive, and past a limit the oldest are dropped.
final class EventBuffer<Event: BufferedEvent>: Sendable {
  private struct State {
    /// By their number. Those from `nextToRead` up to `count` are there.
    var events: [Int: @Sendable () -> Event] = [:]
    var nextToRead: Int = 0
    var count: Int = 0
    var isFinished: Bool = false
    /// Resolves at the next event, if a reader is waiting.
    var arrival: Promise<Void>?
    var token: ListenerToken?
  }

  private static var capacity: Int { 10_000 }
  private static var eventsWithData: Int { 256 }

  private let state: Locked<State> = Locked(State())

  /// The broadcast's later events, until it finishes or the stream is released.
  static func stream(of broadcast: Broadcast<Event>) -> AsyncStream<Event> {
    let buffer = EventBuffer()
    let token = broadcast.listen({ [weak buffer] in buffer?.append($0) }, finish: { [weak buffer] in buffer?.finish() })
    buffer.state.withLock { $0.token = token }
    return AsyncStream { await buffer.next() }
  }

  deinit { state.withLock { $0.token }?.cancel() }

  private func append(_ event: Event) {
    // What is displaced is released outside the lock.
    let (arrival, displaced) = state.withLock { state in
      state.events[state.count] = { event }
      state.count += 1
      let oldest = state.count - Self.eventsWithData - 1
      let strong = state.events[oldest]
      state.events[oldest] = strong?().holdingDataWeakly()
      let dropped = state.events.count > Self.capacity ? Self.takeNext(from: &state) : nil
      return (state.arrival.take(), [strong, dropped])
    }
    withExtendedLifetime(displaced) { arrival?.resolve(.success(())) }
  }

  private func finish() {
    state.exchange(\.isFinished, with: true)
    state.exchange(\.arrival, with: nil)?.resolve(.success(()))
  }

  private func next() async -> Event? {
    while true {
      let (event, arrival) = state.withLock { state in
        let event = Self.takeNext(from: &state)
        if event == nil && !state.isFinished { state.arrival = state.arrival ?? Promise() }
        return (event, state.arrival)
      }
      guard event == nil, let arrival else { return event?() }
      guard (try? await arrival.value()) != nil else { return nil }
    }
  }

  private static func takeNext(from state: inout State) -> (@Sendable () -> Event)? {
    guard let event = state.events.removeValue(forKey: state.nextToRead) else { return nil }
    state.nextToRead += 1
    return event
  }
}
