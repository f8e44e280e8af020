import Foundation
import LoopbackServer
import Observation
import QueryHTTP
import QueryPersistence
import QueryTesting
import Testing

/// Not Equatable, and different each time that it is decoded.
private struct Counted: Decodable {
  let decoding = UUID()
  init(from decoder: any Decoder) {}
}

private struct Chapter: Decodable { let text: String, next: Int? }

private struct Pages: HttpInfiniteQueryKey {
  var url: String { "/pages" }
  var queryItems: [URLQueryItem] { [URLQueryItem(name: "size", value: "5")] }
  var initialPageParam: Int { 0 }
  func queryItems(for page: Int) -> [URLQueryItem] { [URLQueryItem(name: "page", value: "\(page)")] }
  func nextPageParam(after page: Chapter, param: Int) -> Int? { page.next }
}

@MainActor @Suite(.timeLimit(.minutes(5))) struct RevalidationTests {
  nonisolated static let monday = "Mon, 01 Jan 2024 10:00:00 GMT"
  let test = TestQueryClient()
  let tagged = Reply.json(Book.emmaJSON, headers: ["ETag": #""v1""#])

  @available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
  @Test(arguments: [("ETag", "If-None-Match", #"W/"v1""#), ("Last-Modified", "If-Modified-Since", monday)])
  func notModifiedRenewsWithoutDecodingOrRedrawing(field: String, condition: String, value: String) async throws {
    let site = try Site(client: test.client, replies: .json("{}", headers: [field: value]), Reply(status: 304))
    let request = QueryRequest(Get<Counted>(), options: QueryOptions(staleTime: .seconds(60)))
    let observer = QueryObserver(client: test.client, request: request)
    observer.subscribe()
    await test.advance(by: .seconds(100))
    #expect(observer.isStale)
    let redraws = Locked(0)
    let first = try #require(
      withObservationTracking {
        observer.data
      } onChange: {
        redraws.withLock { $0 += 1 }
      })
    for _ in 0..<2 { await observer.refetch() }
    await test.settle()
    #expect(site.sent(condition) == [nil, value, value])
    #expect(observer.data?.decoding == first.decoding && redraws.withLock { $0 } == 0)
    #expect(!observer.isStale && observer.dataUpdatedAt == test.clock.date)
  }

  @Test func eachReplyReplacesTheValidator() async throws {
    let site = try Site(replies: tagged, .json(Book.emmaJSON, headers: ["ETag": #""v2""#]), .json(Book.emmaJSON))
    for _ in 0..<4 { try await site.book() }
    #expect(site.sent("If-None-Match") == [nil, #""v1""#, #""v2""#, nil])
  }

  @Test func aReplyThatFailsLeavesTheValidator() async throws {
    let site = try Site(replies: tagged, .json("{}", headers: ["ETag": #""v2""#]), Reply(status: 304))
    try await site.book()
    _ = try await failure { try await site.book() }
    #expect(try await site.book() == .emma)
    #expect(site.sent("If-None-Match") == [nil, #""v1""#, #""v1""#])
  }

  @Test func aLocalWriteIsNotWhatTheServerTagged() async throws {
    let site = try Site(replies: tagged)
    try await site.book()
    site.client.setQueryData(Get<Book>(), data: Book(title: "Edited"))
    #expect(try await site.book() == .emma)
    #expect(site.sent("If-None-Match") == [nil, nil])
  }

  @Test func aValidatorHoldsForOneAddressAndLanguage() async throws {
    let site = try Site(replies: tagged)
    try await site.book()
    site.client.http.baseURL = site.server.url + "/v2"
    try await site.book()
    site.client.http.headers["Accept-Language"] = "fr"
    try await site.book()
    #expect(site.sent("If-None-Match") == [nil, nil, nil])
  }

  @Test func aValidatorHoldsForTheRequestAsItWasSent() async throws {
    let (region, currency, token) = (Locked("eu"), Locked("EUR"), Locked("first"))
    let stub = test.serve { _ in
      .json("1", headers: ["ETag": "a", "Vary": "Accept-Encoding,X-Currency, authorization"])
    }
    test.client.http.authentication = HTTPAuthentication(token: { token.withLock { $0 } })
    test.client.http.middleware = [
      HTTPMiddleware { original, next in
        var request = original
        request.url.append(path: region.withLock { $0 })
        request.headers["X-Currency"] = currency.withLock { $0 }
        request.headers["X-Request-ID"] = UUID().uuidString
        return try await next(request)
      }
    ]
    for changed in [nil, nil, region, nil, currency, nil, token, nil] {
      changed?.withLock { $0 += "2" }
      _ = try await test.client.fetchQuery(Get<Int>())
    }
    #expect(stub.sent("If-None-Match") == [nil, "a", nil, "a", nil, "a", nil, "a"])
  }

  @Test(arguments: [["ETag": "a", "Vary": "*"], ["Last-Modified": monday, "Vary": "Cookie"]])
  func aReplyThatVariesOutOfSightIsNotRevalidated(headers: [String: String]) async throws {
    let site = try Site(replies: .json(Book.emmaJSON, headers: headers))
    for _ in 0..<2 { try await site.book() }
    #expect(site.sent("If-None-Match") + site.sent("If-Modified-Since") == [nil, nil, nil, nil])
  }

  @Test func aValidatorHoldsForTheTypeThatDecodedIt() async throws {
    struct Saved<Result: Codable & Sendable>: HttpQueryKey, PersistentQueryKey {
      static var persistentName: String { "book" }
      var url: String { "/book" }
    }
    struct Old: Codable { let id: Int }
    struct New: Codable { let id: Int, title: String? }
    let folder = Folder()
    let server = try LoopbackServer { [tagged] in $0.header("If-None-Match") == nil ? tagged : Reply(status: 304) }
    func launch<Value: Codable & Sendable>(_ type: Value.Type) async throws -> Value {
      let client = Site(client: QueryClient(), server: server).client
      let store = client.persist(in: folder.url)
      let value = try await client.fetchQuery(Saved<Value>())
      try await store.close()
      return value
    }
    for _ in 0..<2 { _ = try await launch(Old.self) }
    #expect(try await launch(New.self).title == "Emma")
    #expect(server.requests.map { $0.header("If-None-Match") } == [nil, #""v1""#, nil])
  }

  @Test func notModifiedBringsTheFieldsThatWereReadUpToDate() async throws {
    struct Listing: HttpQueryKey {
      var url: String { "/books" }
      func decode(_ response: HTTPResponse) -> [String?] {
        [response.link("next")?.query, response.headers["X-Total"]]
      }
    }
    let fields = Locked<HTTPHeaders>(["ETag": "a", "X-Total": "2"])
    let stub = test.serve { request in
      HTTPResponse(status: request.headers["If-None-Match"] == nil ? 200 : 304, headers: fields.withLock { $0 })
    }
    func refetch(after name: String, becomes value: String?) async throws -> [String?] {
      fields.withLock { $0[name] = value }
      return try await test.client.fetchQuery(Listing())
    }
    #expect(try await refetch(after: "X-Trace", becomes: "1") == [nil, "2"])
    #expect(try await refetch(after: "X-Trace", becomes: "2") == [nil, "2"])
    #expect(try await refetch(after: "Link", becomes: "<?page=2>; rel=next") == ["page=2", "2"])
    #expect(try await refetch(after: "X-Total", becomes: "3") == ["page=2", "3"])
    #expect(try await refetch(after: "ETag", becomes: "b") == ["page=2", "3"])
    #expect(try await refetch(after: "Link", becomes: nil) == ["page=2", "3"])
    #expect(stub.sent("If-None-Match") == [nil, "a", "a", nil, "a", nil, "a", "b"])
  }

  @Test(arguments: ["/b", "/a?id=2"])
  func anotherRedirectTargetCannotVouchForTheValue(target: String) async throws {
    let site = try Site(
      replies: .redirect(to: "/a"), tagged, .redirect(to: target), Reply(status: 304), .redirect(to: target),
      .json(#"{"id":2,"title":"Anna"}"#))
    try await site.book()
    #expect(try await site.book().title == "Anna")
    #expect(site.server.requests.last?.header("If-None-Match") == nil)
  }

  @Test func aDateFromTheSecondOfTheReplyIsNotUsed() async throws {
    let site = try Site(replies: .json(Book.emmaJSON, headers: ["Last-Modified": Self.monday, "Date": Self.monday]))
    for _ in 0..<2 { try await site.book() }
    #expect(site.sent("If-Modified-Since") == [nil, nil])
  }

  @Test func aKeyRunInsideAnotherFetcherIsUnconditional() async throws {
    let site = try Site(replies: tagged)
    let request = QueryRequest(key: "outer") { try await Get<Book>().run() }
    for _ in 0..<2 { #expect(try await site.client.fetchQuery(request) == .emma) }
    #expect(site.sent("If-None-Match") == [nil, nil])
  }

  @Test func anUnaskedNotModifiedIsAnError() async throws {
    #expect(try await failure { try await Site(replies: Reply(status: 304)).book() }.status == 304)
  }

  @Test func eachPageIsRevalidatedByItself() async throws {
    let texts = Locked(["a", "b"])
    let site = try Site { request in
      let page = Int(request.query["page"] ?? "") ?? 0
      let tag = "\"\(texts.withLock { $0[page] })\""
      if request.header("If-None-Match") == tag { return Reply(status: 304) }
      return .json(#"{"text":\#(tag),"next":\#(page == 0 ? "1" : "null")}"#, headers: ["ETag": tag])
    }
    #expect(try await site.client.fetchInfiniteQuery(Pages(), pages: 9).pages.map(\.text) == ["a", "b"])
    texts.withLock { $0[1] = "c" }
    #expect(try await site.client.fetchInfiniteQuery(Pages()).pages.map(\.text) == ["a", "c"])
    #expect(site.server.requests.map(\.target) == [0, 1, 0, 1].map { "/pages?size=5&page=\($0)" })
    #expect(site.sent("If-None-Match") == [nil, nil, #""a""#, #""b""#])
  }
}
