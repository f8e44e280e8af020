import Foundation
import LoopbackServer
import Observation
import QueryHTTP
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

@MainActor @Suite(.timeLimit(.minutes(1))) struct RevalidationTests {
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

  @Test func anotherRedirectTargetCannotVouchForTheValue() async throws {
    let site = try Site(
      replies: .redirect(to: "/a"), tagged, .redirect(to: "/b"), Reply(status: 304), .redirect(to: "/b"),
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
