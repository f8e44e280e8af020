import Foundation
import LoopbackServer
import QueryHTTP
import QueryTesting
import Testing

@MainActor @Suite(.timeLimit(.minutes(5))) struct RetryTests {
  let test = TestQueryClient()

  private func observe(_ options: QueryOptions = .default) async -> QueryObserver<Book> {
    let observer = QueryObserver(client: test.client, request: QueryRequest(Get<Book>(), options: options))
    observer.subscribe()
    await test.settle()
    return observer
  }

  @Test(arguments: [408, 429, 500, 502, 503].map { Reply(status: $0) } + [.dropped])
  func passingFaultsAreRetried(reply: Reply) async throws {
    let site = try Site(client: test.client, replies: reply, .json(Book.emmaJSON))
    let observer = await observe()
    await test.advance(by: .seconds(60))
    #expect(observer.data == .emma && site.server.requests.count == 2)
  }

  @Test(
    arguments: [400, 401, 403, 404, 422].map { Reply(status: $0, headers: ["Retry-After": "1"]) } + [
      .json("{}"), .text("<html>"),
    ])
  func otherFaultsAreFinal(reply: Reply) async throws {
    let site = try Site(client: test.client, replies: reply, .json(Book.emmaJSON))
    let observer = await observe()
    await test.advance(by: .seconds(60))
    #expect(observer.error is HTTPError && site.server.requests.count == 1)
  }

  @Test func theAppChoosesWhichStatusesAreRetried() async throws {
    struct Job: HttpQueryKey {
      typealias Result = Book
      var url: String { "/404" }
      func isRetryable(status: Int) -> Bool { status == 404 }
    }
    let stub = test.serve { HTTPResponse(status: Int($0.url.lastPathComponent) ?? 0) }
    test.client.http.retryableStatuses.insert(403)
    test.client.http.retryableStatuses.remove(501)
    let options = QueryOptions(retry: 1)
    let observers =
      [403, 500, 501].map { test.observe(Get<Book>(url: "/\($0)"), options) } + [test.observe(Job(), options)]
    await test.advance(by: .seconds(60))
    #expect(stub.paths.sorted() == ["/403", "/403", "/404", "/404", "/500", "/500", "/501"])
    #expect(observers.map { ($0.error as? HTTPError)?.isPermanent } == [false, false, true, false])
  }

  @Test(arguments: [
    ("120", 120), ("Sun, 06 Nov 1994 08:51:37 GMT", 120), ("Sunday, 06-Nov-94 08:51:37 GMT", 120),
    ("Sun Nov  6 08:51:37 1994", 120), ("86400", 3600), (String(repeating: "9", count: 400), 3600),
    // What is past or malformed leaves the policy's own second.
    ("Sun, 06 Nov 1994 08:00:00 GMT", 1), ("-5", 1), ("soon", 1), ("nan", 1), ("Sun, 31 Nov 1994 08:51:37 GMT", 1),
    ("Sun, 06 Nov 9223372036854775807 08:51:37 GMT", 1),
  ])
  func retryWaitsAsLongAsAsked(retryAfter: String, seconds: Int) async throws {
    let busy = Reply(status: 503, headers: ["Retry-After": retryAfter, "Date": "Sun, 06 Nov 1994 08:49:37 GMT"])
    let site = try Site(client: test.client, replies: busy, .json(Book.emmaJSON))
    let observer = await observe()
    await test.advance(by: .seconds(seconds) - .milliseconds(1))
    #expect(site.server.requests.count == 1)
    await test.advance(by: .milliseconds(1))
    #expect(observer.data == .emma)
  }

  @Test func withoutADateFieldTheClientsClockCounts() async throws {
    let site = try Site(
      client: test.client, replies: Reply(status: 503, headers: ["Retry-After": "Thu, 01 Jan 1970 00:02:00 GMT"]))
    test.clock.date = Date(timeIntervalSince1970: 30)
    #expect(try await failure { try await site.book() }.retryAfter == .seconds(90))
  }

  @Test(arguments: [429, 403])
  func pollingForegroundAndReconnectWaitToo(status: Int) async throws {
    let site = try Site(
      client: test.client, replies: .json(Book.emmaJSON), Reply(status: status, headers: ["Retry-After": "100"]),
      .json(#"{"id":1,"title":"Anna"}"#))
    let observer = await observe(QueryOptions(retry: .none, refetchInterval: .seconds(10)))
    await test.advance(by: .seconds(10))
    #expect((observer.error as? HTTPError)?.retryAfter == .seconds(100) && observer.data == .emma)
    for isOn in [false, true] {
      test.isAppActive = isOn
      test.isConnected = isOn
      await test.settle()
    }
    await test.advance(by: .seconds(99))
    #expect(site.server.requests.count == 2)
    await test.advance(by: .seconds(11))
    #expect(observer.data?.title == "Anna")
  }

  @Test func aStatusErrorKeepsTheReply() async throws {
    let site = try Site(replies: .json(#"{"reason":"taken"}"#, status: 409, headers: ["X-Trace": "7"]))
    let error = try await failure { try await site.book() }
    #expect(error.kind == .status && error.status == 409 && error.response?.headers["x-trace"] == "7")
    #expect(try error.response?.decode([String: String].self) == ["reason": "taken"])
    #expect(error.description == "GET \(site.server.url)/book: The server answered 409 (Conflict).")
  }

  @Test func settlingWaitsForATokenRefresh() async throws {
    let site = try Site(client: test.client, replies: Reply(status: 401), .json(Book.emmaJSON))
    test.client.http.authentication = HTTPAuthentication(
      token: { "token" }, refresh: { [clock = test.clock] in try await clock.sleep(for: .seconds(5)) })
    let observer = await observe()
    #expect(site.server.requests.count == 1)
    await test.advance(by: .seconds(5))
    #expect(observer.data == .emma && observer.failureCount == 0)
  }
}
