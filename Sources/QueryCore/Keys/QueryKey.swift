/// An app's own key. One that has ``run()`` fetches itself and fixes the type of its data.
///
/// ```swift
/// struct BookQuery: QueryKey {
///   let id: Int
///   var queryOptions: QueryOptions { QueryOptions(staleTime: .minutes(1)) }
///   func run() async throws -> Book { try await API.book(id) }
/// }
/// ```
public protocol QueryKey: QueryIdentity {
  /// The data that the key fetches, or `Never` for a key that only names an entry.
  associatedtype Output: Sendable = Never

  /// Fetches the data, off the main actor.
  func run() async throws -> Output

  /// Options for every use of the key. Those given at a call site come first.
  var queryOptions: QueryOptions { get }

  /// The `staleTime`, `refetchInterval` and `tags` that depend on the data, as for polling until a job is done.
  ///
  /// It is called on any thread whenever data arrives, with the value beneath any optimistic edits. Its result comes
  /// after the call site's options and before ``queryOptions``. Any other option in it is ignored.
  func queryOptions(for data: Output) -> QueryOptions

  /// The key's `staleTime`, if it declares this and ``queryOptions`` has none.
  var resultLifetime: Duration { get }

  /// A constant wait between tries, if the key declares this and ``queryOptions`` has none.
  var retryDelay: Duration { get }

  /// The number of retries after the first try, if the key declares this and ``queryOptions`` has none.
  var retryLimit: Int { get }
}

extension QueryKey {
  /// Nothing is set.
  public var queryOptions: QueryOptions { .default }

  /// Nothing depends on the data.
  public func queryOptions(for data: Output) -> QueryOptions { .undeclared(by: Self.self) }

  /// A negative marker for "not declared".
  public var resultLifetime: Duration { .undeclared }

  /// A negative marker for "not declared".
  public var retryDelay: Duration { .undeclared }

  /// A negative marker for "not declared".
  public var retryLimit: Int { .undeclared }

  /// All that the key declares. Where a key is known to be a `QueryKey`, this spares the cast below.
  var declaredOptions: QueryOptions {
    let (lifetime, limit, delay): (Duration, Int, Duration) = (resultLifetime, retryLimit, retryDelay)
    guard lifetime != .undeclared || limit != .undeclared || delay != .undeclared else { return queryOptions }
    let shorthand = QueryOptions(
      staleTime: lifetime == .undeclared ? nil : lifetime, retry: .declared(limit: limit),
      retryDelay: RetryPolicy.constantDelay(delay))
    return queryOptions.inheriting(from: shorthand)
  }
}

extension QueryKey where Output == Never {
  /// Throws, because a key without `run()` needs a fetch closure.
  public func run() async throws -> Never { throw QueryError.missingFetcher(for: Self.self) }
}

extension QueryIdentity {
  /// What the key declares, if it is a ``QueryKey``.
  var declaredOptions: QueryOptions {
    (Self.self as? any QueryKey.Type).map { options(as: $0) } ?? .default
  }

  private func options<Key: QueryKey>(as type: Key.Type) -> QueryOptions { cast(to: type).declaredOptions }
}
