import Foundation
import LoopbackServer
import QueryCore
import QueryHTTP
import Testing

private protocol Routed: HTTPEndpoint {}

extension Routed {
  var url: String { "/routed" }
}

@Suite struct URLTests {
  @Test(arguments: [
    ("/café au lait", "/caf%C3%A9%20au%20lait"),
    ("/caf%C3%A9 au%20lait", "/caf%C3%A9%20au%20lait"),
    ("/100%/x%4", "/100%25/x%254"),
    ("/a%2Fb?q=é&tags[]=1|2", "/a%2Fb?q=%C3%A9&tags%5B%5D=1%7C2"),
    ("/\u{301}e?\u{301}", "/%CC%81e?%CC%81"),
    ("/\(segment: "v1.2")/\(segment: "...")/\(segment: ".")x", "/v1.2/.../%2Ex"),
    ("books#top", "/books"),
    ("/go?to=https://example.com/a", "/go?to=https://example.com/a"),
    ("/authors/\(segment: "AC/DC? #1 %41")/books", "/authors/AC%2FDC%3F%20%231%20%2541/books"),
  ])
  func encodesOnce(url: String, target: String) async throws {
    let site = try Site(replies: .json(Book.emmaJSON))
    try await site.book(url)
    #expect(site.server.requests.map(\.target) == [target])
  }

  @Test func aKeyMayGiveOnlyTheAddressForItsParameter() async throws {
    struct Remove: HttpMutationKey {
      typealias Result = NoContent
      func url(for id: Int) -> String { "/books/\(id)" }
    }
    struct Pages: HttpInfiniteQueryKey {
      var initialPageParam: Int { 1 }
      func url(for page: Int) -> String { "/pages/\(page)" }
      func nextPageParam(after page: Book, param: Int) -> Int? { nil }
    }
    struct Nowhere: HttpJsonMutationKey {
      typealias Result = NoContent
      func bodyData(for book: Book) -> Book { book }
    }
    let site = try Site(replies: .json(Book.emmaJSON))
    _ = try await site.client.mutate(Remove(), parameter: 7)
    _ = try await site.client.fetchInfiniteQuery(Pages())
    let error = try await failure { try await site.client.mutate(Nowhere(), parameter: .emma) }
    #expect(error.kind == .invalidRequest && error.description.contains("Nowhere has no address"))
    #expect(site.server.requests.map(\.path) == ["/books/7", "/pages/1"])
  }

  @Test func anAppsOwnProtocolCanSupplyTheAddress() async throws {
    struct Remove: Routed, HttpMutationKey {
      typealias Result = NoContent
      typealias Parameter = Int
    }
    let site = try Site(replies: Reply(status: 204))
    _ = try await site.client.mutate(Remove(), parameter: 7)
    #expect(site.server.requests.map(\.path) == ["/routed"])
  }

  @Test func queryItemsStayText() async throws {
    let site = try Site(replies: .json(Book.emmaJSON))
    let text = "C++ & C# = 100%25 é\n"
    let items = [URLQueryItem(name: "q&", value: text), URLQueryItem(name: "flag", value: nil)]
    _ = try await site.client.fetchQuery(Get<Book>(url: "/search?page=2", queryItems: items))
    #expect(site.server.requests.map(\.query) == [["page": "2", "q&": text, "flag": ""]])
  }

  @Test(arguments: [
    ("https://a.test/v1", "/books", "https://a.test/v1/books"),
    ("https://a.test/v1/", "books/", "https://a.test/v1/books/"),
    ("https://a.test/v1/", "/books", "https://a.test/v1/books"),
    ("https://a.test/v1?k=1", "books?p=2", "https://a.test/v1/books?k=1&p=2"),
    ("https://a.test/v1", "", "https://a.test/v1"),
    ("HTTPS://a.test", "/Books", "https://a.test/Books"),
    ("https://a.test", "//b.test/x", "https://a.test//b.test/x"),
    ("https://a.test", "http://b.test:81/x", "http://b.test:81/x"),
    ("https://a.test", "https://bücher.test/x", "https://xn--bcher-kva.test/x"),
  ])
  func joinsTheBaseURL(base: String, url: String, expected: String) async throws {
    let client = QueryClient()
    let stub = StubTransport { _ in .json(Book.emmaJSON) }
    client.http = HTTPConfiguration(baseURL: base, transport: stub)
    _ = try await client.fetchQuery(Get<Book>(url: url))
    #expect(stub.requests.map(\.url.absoluteString) == [expected])
  }

  @Test(arguments: [
    (Get<Book>(url: "/books"), "no baseURL"),
    (Get(url: ""), "no baseURL"),
    (Get(url: "ftp://a.test/x"), "http or https"),
    (Get(url: "https://a.test/items/\(segment: "..")"), "another path"),
    (Get(url: "https://a.test/\(segment: ".")/items?key=hunter2"), "another path"),
    (Get(url: "https:///x"), "host"),
    (Get(url: "https://a b.test/"), "host or port is malformed"),
    (Get(url: "https://a.test:99999/"), "port"),
    (Get(url: "https://a.test/x\r\ny"), "line break"),
    (Get(url: "https://me:hunter2@a.test/?key=hunter2"), "user name or password"),
    (Get(url: "https://a.test", headers: ["X-Note": "hunter2\r\nX-Other: 1"]), #""x-note" contains a line break"#),
    (Get(url: "https://a.test", headers: ["Token: hunter2": ""]), "header name"),
    (Get(url: "https://a.test", method: HTTPMethod(rawValue: "GET /")), "not an HTTP method"),
  ])
  func refusesABadRequestUnsent(key: Get<Book>, cause: String) async throws {
    let client = QueryClient()
    let stub = StubTransport { _ in .json(Book.emmaJSON) }
    client.http.transport = stub
    let error = try await failure { try await client.fetchQuery(key) }
    #expect(error.kind == .invalidRequest && error.isPermanent)
    #expect(error.description.contains(cause))
    #expect(!everythingPrintable(error).contains("hunter2"))
    #expect(stub.requests.isEmpty)
  }
}
