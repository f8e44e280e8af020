extension QueryClient {
  /// A client for a preview, which runs on real time and answers only from its stubs.
  ///
  /// ```swift
  /// BookScreen(id: 1).queryClient(.preview(.loading))
  /// BookScreen(id: 1).queryClient(.preview(.failure(URLError(.timedOut))))
  /// BookScreen(id: 1).queryClient(.preview { $0.reply(to: BookQuery.self, with: .value(book)) })
  /// ```
  ///
  /// A failed query is not retried, whatever its key says, so that the error shows at once.
  ///
  /// - Parameters:
  ///   - fallback: The reply to whatever `stub` leaves out. Without one, such a call fails with a ``StubError``.
  ///   - defaultOptions: The client's default options.
  ///   - stub: Sets the replies.
  public static func preview(
    _ fallback: StubReply<RecordedCall, Never>? = nil, defaultOptions: QueryOptions = .default,
    stub: (QueryStubs) -> Void = { _ in }
  ) -> QueryClient {
    let time = SystemTime()
    let stubs = QueryStubs(time: time, policy: .init(isStrict: false, recordsCalls: false, allowsRetries: false))
    stubs.replyToEverything(with: fallback ?? .run { throw StubError.missing(for: $0) })
    stub(stubs)
    let environment = ClientEnvironment(
      network: NetworkMonitor(isConnected: true), lifecycle: AppLifecycleMonitor(isAppActive: true), time: time,
      interceptor: stubs.interceptor)
    return QueryClient(defaultOptions: defaultOptions, environment: environment)
  }
}
