/// A client's entries as a whole: what they are, and what happens to them.
public final class QueryCache: Sendable {
  private let engine: Engine

  init(engine: Engine) { self.engine = engine }

  /// Everything that happens to any entry from now on, in order, until the client is released.
  ///
  /// Each access makes a new stream. A reader that falls more than 10,000 events behind loses the oldest. Past
  /// 256 behind, an event has its entry's data only while something else, such as the cache, still holds that.
  public var events: AsyncStream<QueryEvent> { EventBuffer.stream(of: broadcast) }

  /// Called on any thread when a fetch's answer enters the cache: once, however many observe it.
  public var onSuccess: (@Sendable (CachedQuery) -> Void)? {
    get { engine.read { $0.events.callbacks.onQuerySuccess } }
    set { engine.transition { $0.events.callbacks.onQuerySuccess = newValue } }
  }

  /// Called on any thread when a fetch fails for good: once, however many observe it.
  public var onError: (@Sendable (any Error, CachedQuery) -> Void)? {
    get { engine.read { $0.events.callbacks.onQueryError } }
    set { engine.transition { $0.events.callbacks.onQueryError = newValue } }
  }

  /// The entries in memory that a filter picks, in no particular order.
  public func queries(filter: QueryFilter? = nil) -> [CachedQuery] {
    engine.matcher.withMatches(of: filter ?? .all) { $1.map($0.cache.publisher.describe) }
  }

  /// Every entry, read a few at a time, so that a large cache keeps no other thread waiting.
  package func queriesInBatches() -> [CachedQuery] {
    let entries = engine.read { $0.cache.index.all }
    return stride(from: 0, to: entries.count, by: 256).flatMap { start in
      engine.transition { entries[start...].prefix(256).filter(\.isCached).map($0.cache.publisher.describe) }
    }
  }

  /// How many entries are in memory.
  package var count: Int { engine.read { $0.cache.index.count } }

  package var broadcast: Broadcast<QueryEvent> { engine.transition { $0.events.queryEvents() } }
}
