/// A client's entries as a whole: what they are, and what happens to them.
public final class QueryCache: Sendable {
  private let engine: Engine

  init(engine: Engine) { self.engine = engine }

  /// Everything that happens to any entry from now on, in order, until the client is released.
  ///
  /// Each access makes a new stream. A reader that falls more than 10,000 events behind loses the oldest.
  public var events: AsyncStream<QueryEvent> { broadcast.stream() }

  /// Called on any thread when a fetch's answer enters the cache: once, however many observe it.
  public var onSuccess: (@Sendable (CachedQuery) -> Void)? {
    get { engine[reporting: \.onQuerySuccess] }
    set { engine[reporting: \.onQuerySuccess] = newValue }
  }

  /// Called on any thread when a fetch fails for good: once, however many observe it.
  public var onError: (@Sendable (any Error, CachedQuery) -> Void)? {
    get { engine[reporting: \.onQueryError] }
    set { engine[reporting: \.onQueryError] = newValue }
  }

  /// The entries in memory that a filter picks, in no particular order.
  public func queries(filter: QueryFilter? = nil) -> [CachedQuery] {
    engine.withMatches(of: filter ?? .all) { state, entries in entries.map { state.describe($0) } }
  }

  package var broadcast: Broadcast<QueryEvent> { engine.broadcast(\.queryEvents) }
}
