import Foundation

/// A key, how to fetch it and its options: what every view, wrapper and call reduces to.
public struct QueryRequest<Value: Sendable>: Sendable {
  package let definition: QueryDefinition

  /// A request that fetches with a closure.
  ///
  /// - Parameters:
  ///   - key: Names the entry. It must hold everything that `fetch` depends on.
  ///   - fetch: Gets the data, off the main actor.
  ///   - placeholderData: Shown, but not cached, while there is neither data nor an error. It receives the data of
  ///     the observer's previous key, so `{ $0 }` keeps that on screen.
  ///   - initialData: Cached as if fetched, if the entry has no data.
  ///   - initialDataUpdatedAt: When the initial data was fetched. By default, now.
  ///   - options: What differs from the key's and the client's options.
  public init(
    key: some QueryIdentity, fetch: @escaping @Sendable () async throws -> Value,
    placeholderData: (@Sendable (Value?) -> Value?)? = nil, initialData: Value? = nil,
    initialDataUpdatedAt: Date? = nil, options: QueryOptions = .default
  ) {
    definition = QueryDefinition(
      key: key, kind: Box<Value>.self, loader: ClosureLoader(closure: fetch),
      options: options, keyOptions: key.declaredOptions,
      standIns: .of(placeholderData, initialData, initialDataUpdatedAt))
  }

  /// A request for a key that fetches itself.
  @inlinable  // Only the caller's own code knows the type of the box without a look-up in the runtime.
  public init<Key: QueryKey>(_ key: Key, options: QueryOptions = .default) where Key.Output == Value {
    self.init(key, kind: Box<Value>.self, options: options)
  }

  /// A request for a key that fetches itself. The other parameters are as for a closure.
  @inlinable  // Most callers pass neither, and only their own code can see that without looking up generic metadata.
  public init<Key: QueryKey>(
    _ key: Key, placeholderData: (@Sendable (Value?) -> Value?)? = nil, initialData: Value? = nil,
    initialDataUpdatedAt: Date? = nil, options: QueryOptions = .default
  ) where Key.Output == Value {
    if placeholderData == nil && initialData == nil {
      self.init(key, options: options)
    } else {
      self.init(key, options: options, standingIn: placeholderData, initialData, initialDataUpdatedAt)
    }
  }

  @usableFromInline
  init<Key: QueryKey>(
    _ key: Key, options: QueryOptions, standingIn placeholderData: (@Sendable (Value?) -> Value?)?,
    _ initialData: Value?, _ date: Date?
  ) where Key.Output == Value {
    let standIns: QueryDefinition.StandIns? = .of(placeholderData, initialData, date)
    definition = QueryDefinition(running: key, kind: Box<Value>.self, options: options, standIns: standIns)
  }

  @usableFromInline
  init(_ key: some QueryKey, kind: AnyValue.Type, options: QueryOptions) {
    definition = QueryDefinition(running: key, kind: kind, options: options, standIns: nil)
  }

  /// Warns of a key that cannot fetch itself.
  @available(
    *, deprecated,
    message: "This key has no run(). Add one, pass a fetch closure, or for a paged key use the infinite form."
  )
  public init<Key: QueryKey>(_ key: Key, options: QueryOptions = .default) where Key.Output == Never, Value == Never {
    self.init(key: key, fetch: { throw QueryError.missingFetcher(for: Key.self) }, options: options)
  }

  package init(definition: QueryDefinition) { self.definition = definition }

  /// The same request, with a `staleTime`, `refetchInterval` and `tags` that depend on the data.
  ///
  /// `choose` is called on any thread whenever data arrives, with the value beneath any optimistic edits. Its result
  /// comes after the request's fixed options and before all of the key's. Any other option in it is ignored.
  public func options(_ choose: @escaping @Sendable (Value) -> QueryOptions) -> Self {
    Self(definition: definition.choosingOptions(choose))
  }

  /// The same request, showing a value derived from the data. The cache keeps the data whole.
  ///
  /// `transform` runs again only when the data changes or the observer is handed a new closure, and an equal result
  /// redraws nothing.
  public func select<Selected: Sendable>(
    _ transform: @escaping @Sendable (Value) -> Selected
  ) -> QueryRequest<Selected> {
    QueryRequest<Selected>(definition: definition.selecting(transform))
  }
}
