import Foundation

// Each of these builds a request. They are inlinable because a list runs one for every row that it evaluates.
//
// SwiftUI can build a row off the main thread. A main-actor closure that is handed to the standard library, as to
// `map`, traps there. So in every initializer and modifier of this module, such a closure is `@Sendable`.

// MARK: A key that fetches itself

extension Query {
  /// A query for a key with `run()`. A nil key waits, idle, for whatever it depends on.
  @inlinable public init<Key: QueryKey>(
    _ key: Key?, placeholderData: (@Sendable (Value?) -> Value?)? = nil, initialData: Value? = nil,
    initialDataUpdatedAt: Date? = nil, options: QueryOptions = .default, queryClient: QueryClient? = nil
  ) where Key.Output == Value {
    let request = key.map { @Sendable key in
      QueryRequest(
        key, placeholderData: placeholderData, initialData: initialData, initialDataUpdatedAt: initialDataUpdatedAt,
        options: options)
    }
    self.init(request, queryClient: queryClient)
  }

  /// A query that shows a value derived from the key's data. An equal result redraws nothing.
  @inlinable public init<Key: QueryKey>(
    _ key: Key?, select: @escaping @Sendable (Key.Output) -> Value,
    placeholderData: (@Sendable (Key.Output?) -> Key.Output?)? = nil, initialData: Key.Output? = nil,
    initialDataUpdatedAt: Date? = nil, options: QueryOptions = .default, queryClient: QueryClient? = nil
  ) {
    let request = key.map { @Sendable key in
      QueryRequest(
        key, placeholderData: placeholderData, initialData: initialData, initialDataUpdatedAt: initialDataUpdatedAt,
        options: options)
    }
    self.init(request?.select(select), queryClient: queryClient)
  }

  /// Warns of a key that cannot fetch itself.
  @available(*, deprecated, message: "This key has no run(). Add one, or use init(key:fetch:).")
  public init<Key: QueryKey>(_ key: Key?, options: QueryOptions = .default, queryClient: QueryClient? = nil)
  where Key.Output == Never, Value == Never {
    self.init(key, placeholderData: nil, options: options, queryClient: queryClient)
  }
}

// MARK: A closure or a fetcher

extension Query {
  /// A query that fetches with a closure. The key must hold everything that the closure depends on.
  @inlinable public init(
    _ key: some QueryIdentity, fetch: @escaping @Sendable () async throws -> Value,
    placeholderData: (@Sendable (Value?) -> Value?)? = nil, initialData: Value? = nil,
    initialDataUpdatedAt: Date? = nil, options: QueryOptions = .default, queryClient: QueryClient? = nil
  ) {
    self.init(
      key: key, fetch: fetch, placeholderData: placeholderData, initialData: initialData,
      initialDataUpdatedAt: initialDataUpdatedAt, options: options, queryClient: queryClient)
  }

  /// The same, with a label for the key. `throwOnError` takes the place of the option of that name.
  @inlinable public init(
    key: some QueryIdentity, fetch: @escaping @Sendable () async throws -> Value,
    placeholderData: (@Sendable (Value?) -> Value?)? = nil, initialData: Value? = nil,
    initialDataUpdatedAt: Date? = nil, throwOnError: ThrowOnError? = nil, options: QueryOptions = .default,
    queryClient: QueryClient? = nil
  ) {
    let request = QueryRequest(
      key: key, fetch: fetch, placeholderData: placeholderData, initialData: initialData,
      initialDataUpdatedAt: initialDataUpdatedAt, options: options.throwing(throwOnError))
    self.init(request, queryClient: queryClient)
  }

  /// A query that shows a value derived from what the closure fetches. An equal result redraws nothing.
  @inlinable public init<Fetched: Sendable>(
    key: some QueryIdentity, fetch: @escaping @Sendable () async throws -> Fetched,
    select: @escaping @Sendable (Fetched) -> Value, placeholderData: (@Sendable (Fetched?) -> Fetched?)? = nil,
    initialData: Fetched? = nil, initialDataUpdatedAt: Date? = nil, throwOnError: ThrowOnError? = nil,
    options: QueryOptions = .default, queryClient: QueryClient? = nil
  ) {
    let request = QueryRequest(
      key: key, fetch: fetch, placeholderData: placeholderData, initialData: initialData,
      initialDataUpdatedAt: initialDataUpdatedAt, options: options.throwing(throwOnError))
    self.init(request.select(select), queryClient: queryClient)
  }

  /// A query that fetches with the newest object that it was given. ``FetcherQuery`` keeps the first one instead.
  @inlinable public init<Fetcher: FetchProtocol>(
    _ key: some QueryIdentity, fetcher: Fetcher, placeholderData: (@Sendable (Value?) -> Value?)? = nil,
    initialData: Value? = nil, options: QueryOptions = .default, queryClient: QueryClient? = nil
  ) where Fetcher.Output == Value {
    self.init(
      key: key, fetch: { try await fetcher.fetch() }, placeholderData: placeholderData, initialData: initialData,
      options: options, queryClient: queryClient)
  }
}

extension QueryOptions {
  @inlinable func throwing(_ errors: ThrowOnError?) -> QueryOptions {
    guard let errors else { return self }
    var options = self
    options.throwOnError = errors
    return options
  }
}
