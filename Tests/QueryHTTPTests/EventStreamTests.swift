import Foundation
import LoopbackServer
import QueryCore
import QueryHTTP
import QueryTesting
import Testing

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// A query whose result is the data of its reply's events.
struct Tokens: HttpQueryKey {
  typealias Result = [String]
  var url = "/tokens"
  var retryLimit = 0

  func run() async throws -> [String] {
    var tokens: [String] = []
    for try await event in try await events() {
      tokens.append(event.data)
      QueryContext.current?.reportPartial(tokens)
    }
    return tokens
  }
}

private struct Ask: HttpJsonMutationKey {
  typealias Result = String
  var url: String { "/answers" }
  func bodyData(for prompt: String) -> [String] { [prompt] }

  func run(parameter prompt: String) async throws -> String {
    try await events(for: prompt).reduce("") { try $0 + $1.decode(Book.self).title }
  }
}

extension Reply {
  static func events(_ text: String) -> Reply { .events { try await $0.chunk(text) } }
}

/// Replies that stream, over real sockets unless they need the clock.
@Suite(.timeLimit(.minutes(5))) struct EventStreamTests {
  @MainActor @Test func eventsArriveBeforeTheReplyEnds() async throws {
    let gate = Promise<Void>()
    let site = try Site(
      replies: .events { writer in
        try await writer.chunk("data: a\n\nda")
        try await gate.value()
        try await writer.chunk("ta: b\n\n")
      })
    let observer = QueryObserver(client: site.client, request: QueryRequest(Tokens()))
    observer.onChange { if $0.partialData == ["a"] { gate.resolve(.success(())) } }
    observer.subscribe()
    #expect(try await site.client.fetchQuery(Tokens()) == ["a", "b"])
    #expect(site.sent("Accept") == ["text/event-stream"])
    withExtendedLifetime(observer) {}
  }

  @MainActor @Test func aMutationStreamsThroughMiddlewareARefreshAndARedirect() async throws {
    let site = try Site { request in
      guard request.header("Authorization") == "Bearer new" else { return .json("{}", status: 401) }
      return request.path == "/answers" ? .redirect(to: "/v2", status: 307) : .events("data: \(Book.emmaJSON)\n\n")
    }
    let (token, seen) = (Locked("old"), Locked<[Int]>([]))
    site.client.http.headers = ["Accept": "application/json"]
    site.client.http.authentication = HTTPAuthentication(
      token: { token.withLock { $0 } }, refresh: { token.withLock { $0 = "new" } })
    site.client.http.middleware = [
      HTTPMiddleware { request, next in
        let response = try await next(request)
        seen.withLock { $0.append(response.status) }
        return HTTPResponse(status: response.status, headers: response.headers, body: response.body)
      }
    ]
    #expect(try await MutationObserver(client: site.client, key: Ask()).mutateAsync(parameter: "Which?") == "Emma")
    #expect(site.server.requests.map(\.text) == Array(repeating: #"["Which?"]"#, count: 3))
    #expect(site.sent("Accept").last == "text/event-stream" && site.sent("Idempotency-Key").allSatisfy { $0 != nil })
    #expect(seen.withLock { $0 } == [200])
  }

  @Test func noContentIsNoEvents() async throws {
    let site = try Site(replies: Reply(status: 204))
    #expect(try await site.client.fetchQuery(Tokens()) == [])
    #expect(site.server.requests.count == 1)
  }

  private static let faults: [(Reply, HTTPError.Kind, String)] = [
    (.json("[]"), .decoding, "application/json"),
    (.text("<html>", headers: ["Content-Type": "text/html"]), .unexpectedHTML, "sign-in"),
    (.json(#"{"why":"no"}"#, status: 403), .status, "403"),
    (.events("data: " + String(repeating: "x", count: 2000)), .responseTooLarge, "1000 bytes"),
    (
      .raw { writer in
        try await writer.head(headers: ["Content-Type": "application/x-ndjson"])
        try await writer.send(Data("{}\n".utf8))
        try await writer.stall()
      }, .decoding, "x-ndjson"
    ),
    (
      .events { writer in
        try await writer.chunk("data: a\n\n")
        throw CancellationError()
      }, .connection, "cut off"
    ),
  ]

  @Test(arguments: faults.indices) func aBadReplyIsAClearError(index: Int) async throws {
    let (reply, kind, words) = Self.faults[index]
    let site = try Site(replies: reply)
    site.client.http.maxResponseSize = 1000
    let error = try await failure { try await site.client.fetchQuery(Tokens()) }
    #expect(error.kind == kind && "\(error)".contains(words) && "\(error)".contains("/tokens"), "\(error)")
    if kind == .status { #expect(error.response?.text == #"{"why":"no"}"#) }
  }

  @Test(arguments: ["data: b", "data: b\n", "event: x\nda"])
  func anEventThatTheReplyLeavesUnfinishedIsDropped(tail: String) async throws {
    let test = TestQueryClient()
    test.serve(events: { _, reply in try reply.write("data: a\n\n" + tail) })
    #expect(try await test.client.fetchQuery(Tokens()) == ["a"])
    #expect(test.warnings.count == (tail.hasPrefix("data") ? 1 : 0))
  }

  @Test func aSecondLoopGoesOnWhereTheFirstStopped() async throws {
    let site = try Site(replies: .events("id: 1\ndata: a\n\ndata: b\n\ndata: c\n\n"))
    let events = try await site.client.withContext { try await Tokens().events() }
    #expect(try await events.first { _ in true }?.data == "a")
    #expect(try await events.reduce([]) { $0 + [$1.data + ($1.id ?? "")] } == ["b1", "c1"])
    #expect(try await events.first { _ in true } == nil)
  }

  @Test func theSizeLimitIsForEachEvent() async throws {
    let site = try Site(replies: .events(String(repeating: "data: a\n\n", count: 1000)))
    site.client.http.maxResponseSize = 100
    #expect(try await site.client.fetchQuery(Tokens()).count == 1000)
  }

  @Test func leavingTheLoopHangsUp() async throws {
    let site = try Site(
      replies: .events { writer in
        try await writer.chunk("data: a\n\n")
        try await writer.stall()
      })
    let first = try await site.client.withContext { try await Tokens().events().first { _ in true } }
    #expect(first?.data == "a")
    await site.server.waitForHangUps(1)
  }

  @Test func aReaderThatFallsBehindGetsWhatWasKeptAndThenAnError() async throws {
    let event = "data: " + String(repeating: "x", count: 65_528) + "\n\n"
    let site = try Site(replies: .events { writer in while true { try await writer.chunk(event) } })
    site.client.http.maxResponseSize = 100_000
    let events = try await site.client.withContext { try await Tokens().events() }
    await site.server.waitForHangUps(1)
    var sizes: [Int] = []
    let error = try await failure { for try await event in events { sizes.append(event.data.utf8.count) } }
    #expect((200...256).contains(sizes.count) && Set(sizes) == [65_528])
    #expect(error.kind == .connection && !error.isPermanent && "\(error)".contains("faster than the app reads"))
  }

  @Test func aTransportThatCannotStreamSaysSo() async throws {
    struct Plain: HTTPTransport {
      func send(_ request: HTTPRequest) async throws -> HTTPResponse { .json("[]") }
    }
    let client = QueryClient()
    client.http = HTTPConfiguration(baseURL: "https://a.test", transport: Plain())
    let error = try await failure { try await client.fetchQuery(Tokens()) }
    #expect(error.isPermanent && "\(error)".contains("Plain cannot stream"))
  }

  @Test(arguments: [true, false]) func aWholeReplyIsReadAsEvents(isOfMiddleware: Bool) async throws {
    let test = TestQueryClient()
    let reply = HTTPResponse(
      headers: ["Content-Type": "Text/Event-Stream; charset=utf-8"], body: Data("data:a\n\n".utf8))
    let stub = test.serve { _ in reply }
    if isOfMiddleware { test.client.http.middleware = [HTTPMiddleware { _, _ in reply }] }
    #expect(try await test.client.fetchQuery(Tokens()) == ["a"])
    #expect(stub.requests.isEmpty == isOfMiddleware)
  }

  @MainActor @Test func theDeadlineEndsAReplyThatDripsOn() async throws {
    let test = TestQueryClient()
    test.serve(events: { [clock = test.clock] _, reply in
      while true {
        try reply.write("data: a\n\n")
        try await clock.sleep(for: .seconds(4))
      }
    })
    test.client.http.deadline = .seconds(10)
    let observer = test.observe(Tokens())
    await test.advance(by: .seconds(10))
    #expect((observer.error as? HTTPError)?.kind == .connection && observer.partialData == ["a", "a", "a"])
  }
}

extension TestQueryClient {
  /// Streams requests for events from `events`, and answers the others with an empty list.
  @discardableResult
  func serve(events: @escaping @Sendable (HTTPRequest, HTTPStreamWriter) async throws -> Void) -> StubTransport {
    let stub = StubTransport(respond: { _ in .json("[]") }, stream: events)
    client.http = HTTPConfiguration(baseURL: "https://a.test", transport: stub)
    return stub
  }
}
