import Foundation
import SwiftUI

/// A query as a view: it hands its observer to a closure, and has `attach(_:)` built in.
///
/// ```swift
/// UseQuery(BookQuery(id: 1)) { book in
///   Text(book.data?.title ?? "Loading")
/// }
/// ```
public struct UseQuery<Value: Sendable, Content: View>: View {
  var query: Query<Value>
  private let content: (QueryObserver<Value>) -> Content

  /// A view of a request. A nil request waits, idle.
  public init(_ request: QueryRequest<Value>?, @ViewBuilder content: @escaping (QueryObserver<Value>) -> Content) {
    query = Query(request)
    self.content = content
    Self.warnIfEmpty(Content.self)
  }

  /// The content, for the query's current state.
  public var body: some View { content(query.wrappedValue).attach(query) }
}

extension UseQuery {
  /// A view of a key with `run()`. A nil key waits, idle, for whatever it depends on.
  public init<Key: QueryKey>(
    _ key: Key?, placeholderData: (@Sendable (Value?) -> Value?)? = nil, initialData: Value? = nil,
    initialDataUpdatedAt: Date? = nil, options: QueryOptions = .default,
    @ViewBuilder content: @escaping (QueryObserver<Value>) -> Content
  ) where Key.Output == Value {
    self.init(
      key.map { @Sendable key in
        QueryRequest(
          key, placeholderData: placeholderData, initialData: initialData, initialDataUpdatedAt: initialDataUpdatedAt,
          options: options)
      }, content: content)
  }

  /// Warns of a key that cannot fetch itself.
  @available(*, deprecated, message: "This key has no run(). Add one, or use init(key:queryFn:content:).")
  public init<Key: QueryKey>(
    _ key: Key?, options: QueryOptions = .default, @ViewBuilder content: @escaping (QueryObserver<Value>) -> Content
  ) where Key.Output == Never, Value == Never {
    self.init(key, placeholderData: nil, options: options, content: content)
  }

  /// A view that fetches with a closure, and takes its options one by one.
  ///
  /// They are those of `QueryOptions`, with times in seconds; what is nil is inherited. For the foreground and
  /// reconnecting, `true` refetches stale data. The key must hold everything that `queryFn` depends on.
  public init(
    key: some QueryIdentity, queryFn: @escaping @Sendable () async throws -> Value, staleTime: TimeInterval? = nil,
    gcTime: TimeInterval? = nil, refetchOnAppForeground: Bool? = nil, refetchOnNetworkReconnect: Bool? = nil,
    refetchOnAppear: RefetchOnAppear? = nil, retry: RetryConfig = .inherited, retryDelay: RetryDelayFunction? = nil,
    enabled: Bool? = nil, refetchInterval: TimeInterval? = nil, refetchIntervalInBackground: Bool? = nil,
    placeholderData: (@Sendable (Value?) -> Value?)? = nil, initialData: Value? = nil,
    initialDataUpdatedAt: Date? = nil, throwOnError: Bool? = nil, meta: QueryMeta? = nil,
    @ViewBuilder content: @escaping (QueryObserver<Value>) -> Content
  ) {
    let options = QueryOptions(
      seconds: (staleTime, gcTime, refetchInterval, refetchIntervalInBackground),
      refetching: (refetchOnAppForeground, refetchOnNetworkReconnect, refetchOnAppear),
      failing: (retry, retryDelay, throwOnError), enabled: enabled, meta: meta)
    let request = QueryRequest(
      key: key, fetch: queryFn, placeholderData: placeholderData, initialData: initialData,
      initialDataUpdatedAt: initialDataUpdatedAt, options: options)
    self.init(request, content: content)
  }

  /// The same, showing a value that `select` derives from the data. An equal result redraws nothing.
  public init<Fetched: Sendable>(
    key: some QueryIdentity, queryFn: @escaping @Sendable () async throws -> Fetched, staleTime: TimeInterval? = nil,
    gcTime: TimeInterval? = nil, refetchOnAppForeground: Bool? = nil, refetchOnNetworkReconnect: Bool? = nil,
    refetchOnAppear: RefetchOnAppear? = nil, retry: RetryConfig = .inherited, retryDelay: RetryDelayFunction? = nil,
    enabled: Bool? = nil, refetchInterval: TimeInterval? = nil, refetchIntervalInBackground: Bool? = nil,
    select: @escaping @Sendable (Fetched) -> Value, placeholderData: (@Sendable (Fetched?) -> Fetched?)? = nil,
    initialData: Fetched? = nil, initialDataUpdatedAt: Date? = nil, throwOnError: Bool? = nil, meta: QueryMeta? = nil,
    @ViewBuilder content: @escaping (QueryObserver<Value>) -> Content
  ) {
    let options = QueryOptions(
      seconds: (staleTime, gcTime, refetchInterval, refetchIntervalInBackground),
      refetching: (refetchOnAppForeground, refetchOnNetworkReconnect, refetchOnAppear),
      failing: (retry, retryDelay, throwOnError), enabled: enabled, meta: meta)
    let request = QueryRequest(
      key: key, fetch: queryFn, placeholderData: placeholderData, initialData: initialData,
      initialDataUpdatedAt: initialDataUpdatedAt, options: options)
    self.init(request.select(select), content: content)
  }
}
