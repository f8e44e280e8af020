import QueryHTTP

/// Sharing, caching and retrying, with any JSON address.
@MainActor struct BasicsStory {
  private let source: Source
  private let stage: Stage
  private let key: AddressQuery
  private let client: QueryClient = QueryClient(network: NetworkMonitor(isConnected: true))

  init(source: Source, stage: Stage) {
    self.source = source
    self.stage = stage
    key = AddressQuery(url: source.address)
    client.http.middleware = source.middleware
  }

  func play() async throws {
    try await share()
    try await revisit()
    try await retry()
  }

  private func share() async throws {
    chapter("Two viewers share one request")
    let screen = stage.open(["First", "Second"], key, client)
    printScreen(screen(), beside: [], heading: source.heading)
    let successes = try await finish(screen).count(where: Self.isSuccess)
    try check("both have the data, from one request", screen().count(where: Self.isData) == 2 && successes == 1)
  }

  private func revisit() async throws {
    chapter("A revisit shows cached data at once, and refreshes it")
    let screen = stage.open(["Returning"], key, client)
    printScreen(screen(), beside: [], heading: source.heading)
    try check("the data is there before any reply", screen().contains(where: Self.isData))
    try check("one request refreshed it", await finish(screen).count(where: Self.isSuccess) == 1)
  }

  private func retry() async throws {
    chapter("A failure is retried")
    await source.failNext()
    let screen = stage.open(["Unlucky"], key, client)
    try await wait(for: "the failure") { screen().contains("  (retrying)") }
    printScreen(screen(), beside: await source.takeLog(), heading: source.heading)
    try check("the old data stays meanwhile", screen().contains(where: Self.isData))
    try check("the second try succeeded", await finish(screen).map(Self.isSuccess) == [true])
  }

  /// Waits for the fetch, prints the screen, and returns the requests.
  private func finish(_ screen: () -> [String]) async throws -> [String] {
    try await wait(for: "a reply from \(source.address)") { !screen().contains { $0.hasPrefix("  (") } }
    if let error = client.getQuery(key: key)?.error {
      throw FailedCheck(description: "Could not load JSON from \(source.address). \(error.localizedDescription)")
    }
    let requests = await source.takeLog()
    printScreen(screen(), beside: requests, heading: source.heading)
    return requests
  }

  private nonisolated static func isData(_ line: String) -> Bool { line.hasPrefix("  data: ") }
  private nonisolated static func isSuccess(_ line: String) -> Bool { line.contains("→ 2") || line.hasSuffix("→ 304") }
}
