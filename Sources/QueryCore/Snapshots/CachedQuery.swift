import Foundation

/// A read-only view of one cache entry at one moment.
public struct CachedQuery: Sendable {
  /// The entry's key. Strings, numbers and arrays come back as a ``QueryPath``; see ``typedKey(as:)``.
  public let key: any QueryIdentity
  /// Every tag that the entry has been given.
  public let tags: Set<String>
  /// The `meta` of the request that last used the entry.
  public let meta: QueryMeta?
  /// How many observers it has, hidden and disabled ones included.
  public let observerCount: Int
  /// Whether it has an enabled and visible observer.
  public let isActive: Bool
  /// Whether it is stale for any enabled observer or, without one, for the request that last used it.
  public let isStale: Bool

  /// The class of its data's box.
  package let kind: AnyValue.Type
  var state: EntrySnapshot

  /// The type of data that the entry holds.
  public var dataType: Any.Type { kind.valueType }
  /// The data, with any optimistic edits.
  public var data: (any Sendable)? { state.data.resolve()?.base }
  /// Why the last fetch failed, if it did.
  public var error: (any Error)? { state.failure?.error }
  /// What the entry has to show.
  public var status: QueryStatus { state.status(showingData: state.hasData) }
  /// What its fetch is doing.
  public var fetchStatus: FetchStatus { state.fetchStatus }
  /// Whether it has been invalidated since its data was stored.
  public var isInvalidated: Bool { state.mark == .invalidated }
  /// How many tries of the current or last fetch failed.
  public var failureCount: Int { state.failureCount }
  /// When the data was stored.
  public var dataUpdatedAt: Date? { state.updatedOn?.date }
  /// When the error was stored.
  public var errorUpdatedAt: Date? { state.failure?.date }

  /// The key, if it is or can be spelled as a `Key`.
  public func typedKey<Key: QueryIdentity>(as type: Key.Type) -> Key? {
    guard let family = type as? any PathFamily.Type else { return key as? Key }
    return (key as? QueryPath).flatMap { family.init(path: $0) } as? Key
  }

  /// The data, with any optimistic edits, if it is a `Value`.
  public func data<Value: Sendable>(as type: Value.Type) -> Value? {
    kind == Box<Value>.self ? state.data.resolve()?.open(Value.self) : nil
  }
}

extension CachedQuery {
  /// Why its fetch started, if it has one.
  package var fetchCause: FetchCause? { state.fetch?.cause }

  /// The first entities in its data, each once.
  package func entities(limit: Int) -> [RowKey] {
    kind.shape.holdsEntities ? state.data.resolve()?.leadingEntities(limit: limit) ?? [] : []
  }

  /// A stand-in for a saved row whose key, and so whose type of data, is known.
  package init<Value>(saved key: any QueryIdentity, holding type: Value.Type, tags: Set<String>) {
    self.init(absent: key, kind: Box<Value>.self, tags: tags)
  }

  /// A stand-in for an entry that is not in memory, for filters to judge: unobserved, without data and so stale.
  package init(absent key: any QueryIdentity, kind: AnyValue.Type = AnyValue.self, tags: Set<String>) {
    self.init(
      key: key.canonical, tags: tags, meta: nil, observerCount: 0, isActive: false, isStale: true, kind: kind,
      state: .empty)
  }
}
