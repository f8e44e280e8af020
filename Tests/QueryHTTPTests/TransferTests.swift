import Foundation
import LoopbackServer
import QueryCore
import QueryHTTP
import QueryTesting
import Testing

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

@Suite(.timeLimit(.minutes(5))) struct TransferTests {
  static func partial(_ headers: [String: String], _ bytes: Data, thenStalls: Bool = false) -> Reply {
    .raw { writer in
      try await writer.head(headers: headers)
      try await writer.send(bytes)
      if thenStalls { try await writer.stall() }
    }
  }

  @Test(arguments: [
    Reply(headers: ["Content-Encoding": "gzip"], body: Gzipped.emma),
    .chunked(Book.emmaJSON.utf8.map { Data([$0]) }),
    .chunked([Gzipped.emma.prefix(9), Gzipped.emma.dropFirst(9)], headers: ["Content-Encoding": "gzip"]),
    partial([:], Data(Book.emmaJSON.utf8)),
  ])
  func readsEveryFraming(reply: Reply) async throws { #expect(try await Site(replies: reply).book() == .emma) }

  /// Each body is valid JSON as far as it goes, so only its framing shows the loss.
  @Test(arguments: [
    partial(["Content-Length": "5"], Data("123".utf8)),
    partial(["Transfer-Encoding": "chunked"], Data("3\r\n123\r\n".utf8)),
  ])
  func cutOffBodyIsAnErrorAndTheDataStays(reply: Reply) async throws {
    let site = try Site(replies: .json("12345"), reply)
    _ = try await site.get(Int.self)
    let error = try await failure { try await site.get(Int.self) }
    #expect(error.kind == .connection && !error.isPermanent && error.description.contains("cut off"))
    #expect(site.client.getQueryData(Get<Int>()) == 12345)
  }

  @Test func droppedConnectionIsWorthRetrying() async throws {
    let error = try await failure { try await Site(replies: .dropped).book("/book?key=hunter2") }
    #expect(error.kind == .connection && !error.isPermanent && error.underlyingError is URLError)
    #expect(!everythingPrintable(error).contains("hunter2"))
    #expect((error.underlyingError as? URLError)?.userInfo.isEmpty == true)
  }

  /// None of these replies ends, so the error has to come from the limit.
  @Test(arguments: [
    partial(["Content-Length": "5000000000", "Content-Type": "application/json"], Data("1".utf8), thenStalls: true),
    partial([:], Data(repeating: 0x20, count: 20_000), thenStalls: true),
    partial(["Content-Encoding": "gzip", "Transfer-Encoding": "chunked"], gzippedChunk, thenStalls: true),
  ])
  func stopsAReplyOverTheLimit(reply: Reply) async throws {
    let site = try Site(replies: .json("7"), reply)
    site.client.http.maxResponseSize = 10_000
    _ = try await site.get(Int.self)
    let error = try await failure { try await site.get(Int.self) }
    #expect(error.kind == .responseTooLarge && error.isPermanent && error.description.contains("10000 bytes"))
    await site.server.waitForHangUps(1)
    #expect(site.client.getQueryData(Get<Int>()) == 7)
  }

  static let gzippedChunk = Data("\(String(Gzipped.paddedOne.count, radix: 16))\r\n".utf8) + Gzipped.paddedOne

  @Test func theLimitIsExact() async throws {
    let site = try Site(replies: Reply(headers: ["Content-Encoding": "gzip"], body: Gzipped.paddedOne))
    #expect(site.client.http.maxResponseSize == 64 << 20)
    site.client.http.maxResponseSize = 100_001
    #expect(try await site.get(Int.self) == 1)
    site.client.http.maxResponseSize = 100_000
    #expect(try await failure { try await site.get(Int.self) }.kind == .responseTooLarge)
  }

  @Test func headIgnoresTheAnnouncedSize() async throws {
    let site = try Site(replies: Reply(headers: ["Content-Length": "5000000000"]))
    #expect(try await site.client.fetchQuery(Get<NoContent>(method: .head)) == NoContent())
  }

  @Test func cancellingAFetchHangsUp() async throws {
    let site = try Site(replies: .stalled)
    let fetch = Task { try await site.book() }
    await site.server.waitForRequests(1)
    site.client.cancelQueries()
    await site.server.waitForHangUps(1)
    let error = await #expect(throws: (any Error).self) { try await fetch.value }
    #expect(error as? QueryError == .cancelled)
  }

  @Test func releasingTheClientHangsUp() async throws {
    let server = try LoopbackServer { _ in .stalled }
    weak var released: QueryClient?
    do {
      let client = QueryClient()
      released = client
      let prefetch = Task { await client.prefetchQuery(QueryRequest(Get<Book>(url: server.url))) }
      await server.waitForRequests(1)
      prefetch.cancel()
      await prefetch.value
    }
    await server.waitForHangUps(1)
    #expect(released == nil)
  }

  @Test func silenceTimesOut() async throws {
    struct Impatient: HttpQueryKey {
      typealias Result = Book
      var url: String { "/book" }
      var timeout: Duration { .milliseconds(1) }
    }
    let site = try Site(replies: .stalled)
    let error = try await failure { try await site.client.fetchQuery(Impatient()) }
    #expect((error.underlyingError as? URLError)?.code == .timedOut && !error.isPermanent)
  }

  @Test func aDeadlineEndsAReplyThatDrips() async throws {
    let site = try Site(replies: Self.partial(["Content-Length": "100"], Data(" ".utf8), thenStalls: true))
    site.client.http.deadline = .milliseconds(200)
    let error = try await failure { try await site.book() }
    #expect((error.underlyingError as? URLError)?.code == .timedOut && error.description.contains("deadline"))
  }

  @MainActor @Test func aDeadlineCoversTheWholeExchangeOnTheClientsClock() async throws {
    struct Patient: HttpQueryKey {
      typealias Result = Int
      var url: String { "/patient" }
      var deadline: Duration { .seconds(13) }
    }
    let test = TestQueryClient()
    let token = Locked("old")
    test.serve { [clock = test.clock] request in
      try await clock.sleep(for: .seconds(4))
      return request.headers["Authorization"] == "Bearer new" ? .json("1") : HTTPResponse(status: 401)
    }
    test.client.http.authentication = HTTPAuthentication {
      token.withLock { $0 }
    } refresh: { [clock = test.clock] in
      try await clock.sleep(for: .seconds(4))
      token.withLock { $0 = "new" }
    }
    test.client.http.deadline = .seconds(10)
    let (hasty, patient) = (test.observe(Get<Int>(), QueryOptions(retry: RetryConfig.none)), test.observe(Patient()))
    await test.advance(by: .seconds(10) - .milliseconds(1))
    #expect(hasty.isFetching)
    await test.advance(by: .milliseconds(1))
    #expect((hasty.error as? HTTPError)?.kind == .connection && (hasty.error as? HTTPError)?.isPermanent == false)
    await test.advance(by: .seconds(2))
    #expect(patient.data == 1 && patient.failureCount == 0)
  }

  @Test func cookiesKeepToTheirPathAndScheme() async throws {
    let cookies = ["all=1; Path=/", "shop=2; Path=/shop", "safe=3; Path=/; Secure"]
    let site = try Site { request in
      .json("1", headers: Int(request.path.dropFirst()).map { ["Set-Cookie": cookies[$0]] } ?? [:])
    }
    site.client.http.transport = URLSessionTransport()
    for path in ["/0", "/1", "/2", "/shop", "/shop/cart", "/shopping"] {
      _ = try await site.client.send(Get<Int>(url: path))
    }
    #expect(site.sent("Cookie").suffix(3) == ["shop=2; all=1", "shop=2; all=1", "all=1"])
  }

  @Test func aWriteOnAClosingConnectionFailsAtOnce() async throws {
    let isSent = Promise<Void>()
    let closing = Reply.raw { writer in
      try await writer.send(Data("HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\n1".utf8))
      try await isSent.value()
    }
    let site = try Site(replies: closing, .json(Book.emmaJSON))
    site.client.http.timeout = .seconds(600)
    _ = try await site.get(Int.self)
    site.client.http.middleware = [
      HTTPMiddleware { original, next in
        var request = original
        request.onUploadProgress = { if $0 == 1 { isSent.resolve(.success(())) } }
        return try await next(request)
      }
    ]
    let error = try await failure { try await site.client.mutate(Send(), parameter: .emma) }
    #expect((error.underlyingError as? URLError)?.code == .networkConnectionLost)
  }

  @Test func endlessTimeoutSaturates() async throws {
    let site = try Site(replies: .json(Book.emmaJSON))
    site.client.http.timeout = .forever
    #expect(try await site.book() == .emma)
  }

  @Test func urlCacheNeverAnswers() async throws {
    let site = try Site(replies: .json("1"), .json("2"))
    let cache = URLCache(memoryCapacity: 1 << 20, diskCapacity: 0, diskPath: nil)
    let url = try #require(URL(string: site.server.url + "/book"))
    let head = try #require(
      HTTPURLResponse(url: url, statusCode: 200, httpVersion: nil, headerFields: ["Cache-Control": "max-age=9999"]))
    cache.storeCachedResponse(CachedURLResponse(response: head, data: Data("0".utf8)), for: URLRequest(url: url))
    let configuration = URLSessionConfiguration.ephemeral
    configuration.urlCache = cache
    configuration.requestCachePolicy = .returnCacheDataElseLoad
    site.client.http.transport = URLSessionTransport(configuration: configuration)
    #expect(try await [site.get(Int.self), site.get(Int.self)] == [1, 2])
    #expect(configuration.urlCache === cache)
  }
}
