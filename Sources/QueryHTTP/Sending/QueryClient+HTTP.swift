import QueryCore

extension QueryClient {
  /// The configuration of the HTTP keys that this client runs. A change applies from the next try on.
  public var http: HTTPConfiguration {
    // The default is stored, so that a change to one of its coders lasts.
    get { attachment(HTTPConfiguration.self) ?? setAttachment(HTTPConfiguration(), replaces: false) }
    set { setAttachment(newValue) }
  }

  /// Sends a key's request once, and returns its result without caching it.
  ///
  /// It uses the client's HTTP configuration, but none of the key's query options: nothing is shared or retried.
  public func send<Key: HttpQueryKey>(_ key: Key) async throws -> Key.Result {
    try await withContext { try await key.run() }
  }

  /// The client that is running the current key: the shared one if `run()` was called directly, and nil if it has
  /// been released. Its keys must not go on with another client's credentials.
  static var running: QueryClient? {
    guard let context = QueryContext.current else { return QueryClientProvider.shared.queryClient }
    return context.client
  }

  static func requireRunning() throws -> QueryClient {
    guard let running else { throw CancellationError() }
    return running
  }
}

extension HTTPConfiguration {
  /// Where a key's defaults come from.
  static var current: HTTPConfiguration { QueryClient.running?.http ?? HTTPConfiguration() }
}
