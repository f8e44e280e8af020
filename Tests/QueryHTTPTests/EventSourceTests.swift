import Foundation
import LoopbackServer
import QueryCore
import QueryHTTP
import QueryPersistence
import QueryTesting
import Testing

struct Numbers: HttpQueryKey, PersistentQueryKey {
  typealias Result = [Int]
  static let persistentName = "numbers"
  var url: String { "/numbers" }
  var queryOptions: QueryOptions { QueryOptions(staleTime: .seconds(3600)) }
}

/// Appends each event's number by a closure, so that one which came twice would show twice.
struct NumberEvents: HttpEventSource {
  var url = "/events"
  var replaysMissedEvents = true
  var covers: [QueryFilter] { [.key(Numbers())] }

  func write(_ event: ServerEvent, to cache: inout CacheWrites) throws {
    let number = try event.decode(Int.self)
    cache.edit(Numbers()) { $0.append(number) }
  }
}

extension QueryClient {
  /// Returns the cached numbers once they end with `last`.
  @MainActor func numbers(through last: Int) async throws -> [Int] {
    let seen = Promise<[Int]>()
    let observer = QueryObserver(client: self, request: QueryRequest(Numbers(), options: QueryOptions(enabled: false)))
    observer.onChange { if let data = $0.data, data.last == last { seen.resolve(.success(data)) } }
    observer.subscribe()
    defer { observer.unsubscribe() }
    return try await seen.value()
  }
}

@MainActor @Suite(.timeLimit(.minutes(5))) struct EventSourceTests {
  private let test = TestQueryClient()

  /// Writes each text in turn to a connection of its own, and leaves the last open.
  @discardableResult
  private func serve(_ texts: String...) -> StubTransport {
    let count = Locked(0)
    return test.serve(events: { [clock = test.clock] _, reply in
      let index = count.withLock { count in
        defer { count += 1 }
        return count
      }
      try reply.write(texts[min(index, texts.count - 1)])
      if index >= texts.count - 1 { try await clock.sleep(for: .seconds(100_000)) }
    })
  }

  @Test func resumesOverARealSocketAfterACutInsideAnEvent() async throws {
    let site = try Site { request in
      .events { writer in
        guard request.header("Last-Event-ID") == "2" else {
          try await writer.chunk("retry: 10\nid: 1\ndata: 1\n\nid: 2\ndata: 2\n\nid: 3\ndata: 3")
          throw CancellationError()
        }
        try await writer.chunk("id: 3\ndata: 3\n\n")
        try await writer.stall()
      }
    }
    site.client.setQueryData(Numbers(), data: [])
    let connection = site.client.follow(NumberEvents())
    #expect(try await site.client.numbers(through: 3) == [1, 2, 3])
    #expect(connection.status == .connected && site.sent("Last-Event-ID") == [nil, "2"])
    site.client.clear()
    await site.server.waitForHangUps(2)
  }

  @Test(arguments: [("id: 1\n\n", true, 0), ("id: 1\n\n", false, 1), (":\n", true, 1), ("id: \u{1}\n\n", true, 1)])
  func aBreakIsMadeUpForUnlessTheServerReplays(text: String, replays: Bool, refreshes: Int) async {
    let stub = serve(text, ":\n")
    let connection = test.client.follow(NumberEvents(replaysMissedEvents: replays))
    await test.settle()
    let observer = test.observe(Numbers())
    await test.advance(by: .seconds(5))
    #expect(stub.paths.count { $0 == "/numbers" } == 1 + refreshes)
    #expect(connection.status == .connected && !observer.isStale)
  }

  @Test func anEventThatDoesNotDecodeIsReportedAndPassed() async {
    let stub = serve("id: 1\ndata: 1\n\nid: 2\ndata: {\n\ndata: 3\n\n", ":\n")
    test.client.setQueryData(Numbers(), data: [])
    let connection = test.client.follow(NumberEvents())
    var errors: [HTTPError.Kind] = []
    connection.onChange { errors += ($0.error as? HTTPError).map { [$0.kind] } ?? [] }
    await test.advance(by: .seconds(5))
    #expect(test.client.getQueryData(Numbers()) == [1, 3] && stub.sent("Last-Event-ID") == [nil, "2"])
    #expect(test.warnings.count == 1 && test.warnings[0].contains("does not decode as Int"))
    #expect(errors.allSatisfy { $0 == .decoding })
  }

  @Test func connectsOnTheHeadAloneAndSendsAnIDAsUTF8() async throws {
    let (connected, count) = (Promise<Void>(), Locked(0))
    let site = try Site { _ in
      .events { writer in
        guard count.exchange(\.self, with: 1) == 0 else { return try await writer.stall() }
        try await connected.value()
        try await writer.chunk("retry: 10\nid: é🙂\n\n")
      }
    }
    let connection = site.client.follow(NumberEvents())
    connection.onChange { if $0.status == .connected { connected.resolve(.success(())) } }
    await site.server.waitForRequests(2)
    #expect(site.sent("Last-Event-ID") == [nil, "é🙂"] && connection.error == nil)
    #expect(site.sent("Cache-Control") == ["no-cache", "no-cache"])
  }

  @Test func anEventThatIsTooLargeIsMadeUpForAndNotAskedForAgain() async {
    let stub = serve("id: 1\n\nid: 2\ndata: \(String(repeating: "1", count: 200))\n\n", ":\n")
    test.client.http.maxResponseSize = 100
    let connection = test.client.follow(NumberEvents())
    await test.settle()
    #expect(connection.status == .failed && (connection.error as? HTTPError)?.kind == .responseTooLarge)
    connection.reconnect()
    await test.settle()
    #expect(connection.status == .connected && stub.sent("Last-Event-ID") == [nil, nil])
  }

  @Test(arguments: [400, 410, 431]) func anIDThatTheServerRefusesGivesWayToARefresh(status: Int) async {
    let isFirst = Locked(true)
    let stub = test.serve(events: { [clock = test.clock] request, reply in
      guard request.headers["Last-Event-ID"] == nil else { return reply.begin(.json("{}", status: status)) }
      if isFirst.exchange(\.self, with: false) { return try reply.write("id: 1\n\n") }
      try reply.write(":\n")
      try await clock.sleep(for: .seconds(100_000))
    })
    let connection = test.client.follow(NumberEvents())
    await test.settle()
    test.client.setQueryData(Numbers(), data: [1])
    await test.advance(by: .seconds(5))
    #expect(connection.status == .connected && stub.sent("Last-Event-ID") == [nil, "1", nil])
    #expect(test.client.getQuery(key: Numbers())?.isStale == true)
  }

  @Test func honoursRetry() async {
    let stub = serve("retry: 45000\n", ":\n")
    let connection = test.client.follow(NumberEvents())
    await test.advance(by: .seconds(44))
    #expect(stub.requests.count == 1 && connection.status == .connecting)
    await test.advance(by: .seconds(1))
    #expect(stub.requests.count == 2)
  }

  @Test func aRetryOfZeroStillBacksOff() async {
    let stub = test.serve(events: { _, reply in try reply.write("retry: 0\n") })
    let connection = test.client.follow(NumberEvents())
    await test.advance(by: .seconds(60))
    #expect((9...14).contains(stub.requests.count) && connection.status == .connecting)
  }

  @Test func honoursRetryAfter() async {
    let stub = test.serve { _ in .json("{}", status: 503, headers: ["Retry-After": "120"]) }
    let connection = test.client.follow(NumberEvents())
    await test.advance(by: .seconds(119))
    #expect(stub.requests.count == 1 && (connection.error as? HTTPError)?.status == 503)
    await test.advance(by: .seconds(1))
    #expect(stub.requests.count == 2)
  }

  @Test(arguments: [204, 404, 200]) func aRefusalFailsIt(status: Int) async {
    let stub = test.serve { _ in .json("", status: status) }
    let connection = test.client.follow(NumberEvents())
    await test.advance(by: .seconds(100))
    #expect(connection.status == .failed && (connection.error as? HTTPError)?.status == status)
    #expect(stub.requests.count == 1)
  }

  @Test func noticesSilenceButOutlastsTheDeadline() async {
    let stub = test.serve(events: { [clock = test.clock] _, reply in
      for _ in 0..<3 {
        try reply.write(": ping\n")
        try await clock.sleep(for: .seconds(50))
      }
      try await clock.sleep(for: .seconds(100_000))
    })
    test.client.http.deadline = .seconds(10)
    let connection = test.client.follow(NumberEvents())
    await test.advance(by: .seconds(159))
    #expect(connection.status == .connected)
    await test.advance(by: .seconds(1))
    #expect(connection.status == .connecting && (connection.error as? HTTPError)?.kind == .connection)
    await test.advance(by: .seconds(1))
    #expect(stub.requests.count == 2)
  }

  @Test func takesNoSlotInTheQueue() async {
    test.serve(events: { [clock = test.clock] _, _ in try await clock.sleep(for: .seconds(5)) })
    test.client.http.maxRequestsPerOrigin = 1
    let connection = test.client.follow(NumberEvents())
    await test.settle()
    let observer = test.observe(Numbers())
    await test.settle()
    #expect(observer.data == [] && connection.status == .connecting)
  }

  @Test func aSourceThatConnectedBeforeTheStoreOpenedConnectsAgainForIt() async throws {
    let folder = Folder()
    let stub = serve("id: 1\n\n")
    test.client.persist(account: "ann", in: folder.url)
    test.client.setQueryData(Numbers(), data: [7])
    try await test.client.store?.close()
    let connection = test.client.follow(NumberEvents())
    await test.settle()
    test.client.persist(account: "ann", in: folder.url)
    await test.settle()
    #expect(connection.status == .connected && stub.sent("Last-Event-ID") == [nil, nil])
    let observer = test.observe(Numbers())
    #expect(observer.data == [7] && observer.isStale)
    try await test.client.store?.close()
  }

  @Test func connectingMakesSavedRowsStaleAndAnotherAccountStartsAfresh() async throws {
    let folder = Folder()
    let stub = serve("id: 1\n\n")
    test.client.persist(account: "ann", in: folder.url)
    test.client.setQueryData(Numbers(), data: [7])
    try await test.client.store?.close()
    test.client.persist(account: "bob", in: folder.url)
    let connection = test.client.follow(NumberEvents())
    await test.settle()
    test.client.persist(account: "ann", in: folder.url)
    await test.settle()
    #expect(connection.status == .connected && stub.sent("Last-Event-ID") == [nil, nil])
    let observer = test.observe(Numbers())
    #expect(observer.data == [7] && observer.isStale)
    try await test.client.store?.close()
  }
}
