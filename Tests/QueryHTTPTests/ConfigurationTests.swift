import Foundation
import LoopbackServer
import QueryCore
import QueryHTTP
import Testing

@Suite struct ConfigurationTests {
  struct Author: Codable, Hashable { var fullName: String }

  @Test func aKeysHeadersAreComputedForEachTryAndWin() async throws {
    struct Numbered: HttpQueryKey {
      typealias Result = NoContent
      static let count = Locked(0)
      var url: String { "/" }
      var headers: HTTPHeaders {
        get async {
          Self.count.withLock { count in
            count += 1
            return ["x-try": "\(count)"]
          }
        }
      }
    }
    let site = try Site(replies: Reply(status: 204))
    site.client.http.headers = ["X-Try": "default", "X-App": "shelf"]
    for _ in 0..<2 { _ = try await site.client.fetchQuery(Numbered()) }
    #expect(site.sent("X-Try") == ["1", "2"] && site.sent("X-App") == ["shelf", "shelf"])
  }

  @Test func codersComeFromTheKeyThenTheClient() async throws {
    struct Search: HttpQueryKey {
      typealias Result = Author
      var url: String { "/search" }
      var method: HTTPMethod { .post }
      var body: Author { Author(fullName: "Jane") }
    }
    struct Own: HttpQueryKey {
      typealias Result = Author
      var url: String { "/author" }
      var decoder: JSONDecoder { JSONDecoder() }
    }
    let site = try Site(replies: .json(#"{"full_name":"snake","fullname":"x"}"#), .json(#"{"full_name":"snake"}"#))
    site.client.http.decoder = .http(keys: .convertFromSnakeCase)
    site.client.http.encoder = .http(keys: .convertToSnakeCase)
    #expect(try await site.client.fetchQuery(Search()).fullName == "snake")
    #expect(site.server.requests.map(\.text) == [#"{"full_name":"Jane"}"#])
    #expect(try await failure { try await site.client.fetchQuery(Own()) }.fieldPath == "fullName")
  }

  @Test func aReplyDecodesWithTheClientsDecoder() async throws {
    struct ByHand: HttpQueryKey {
      var url: String { "/author" }
      func decode(_ response: HTTPResponse) throws -> Author { try response.decode() }
    }
    let json = #"{"full_name":"Jane"}"#
    let site = try Site(replies: .json(json), .json(json, status: 422))
    site.client.http.decoder = .http(keys: .convertFromSnakeCase)
    #expect(try await site.client.fetchQuery(ByHand()).fullName == "Jane")
    let reply = try #require(try await failure { try await site.client.fetchQuery(ByHand()) }.response)
    #expect(try reply.decode(Author.self).fullName == "Jane")
    #expect(throws: HTTPError.self) { try reply.decode(Author.self, using: JSONDecoder()) }
  }

  @Test func sendingAKeyLeavesTheCacheAlone() async throws {
    let site = try Site(replies: .json("1", headers: ["ETag": #""a""#]), .json("2"), .json("3"), Reply(status: 503))
    site.client.http.authentication = HTTPAuthentication(token: { "fixed" })
    #expect(try await site.get(Int.self) == 1)
    #expect(try await site.client.send(Get<Int>()) == 2)
    #expect(try await site.client.send(Get<Int>(url: "/other")) == 3)
    #expect(try await failure { try await site.client.send(Get<Int>()) }.status == 503)
    #expect(site.client.getQueryData(Get<Int>()) == 1 && site.client.getQueryData(Get<Int>(url: "/other")) == nil)
    #expect(site.sent("If-None-Match") == [nil, nil, nil, nil] && Set(site.sent("Authorization")) == ["Bearer fixed"])
  }

  @Test func eachClientKeepsItsOwnDefaults() {
    let (first, second) = (QueryClient(), QueryClient())
    first.http.decoder.allowsJSON5 = true
    #expect(first.http.decoder.allowsJSON5 && !second.http.decoder.allowsJSON5)
  }

  @Test func aKeyCanAcceptAStatusAndReadTheReply() async throws {
    struct Lookup: HttpQueryKey {
      var url: String { "/book" }
      func accepts(status: Int) -> Bool { status == 200 || status == 404 }
      func decode(_ response: HTTPResponse) throws -> Book? { response.status == 404 ? nil : try response.decode() }
    }
    let site = try Site(replies: .text("Gone", status: 404), .json(Book.emmaJSON), .json(Book.emmaJSON, status: 201))
    #expect(try await site.client.fetchQuery(Lookup()) == nil)
    #expect(try await site.client.fetchQuery(Lookup()) == .emma)
    #expect(try await failure { try await site.client.fetchQuery(Lookup()) }.status == 201)
  }

  @Test func middlewareNestsInOrderOutsideAuthentication() async throws {
    let log = Locked<[String]>([])
    let steps = ["a", "b"].map { name in
      HTTPMiddleware { request, next in
        log.withLock { $0.append("\(name) sees \(request.headers["Authorization"] ?? "no token")") }
        defer { log.withLock { $0.append("\(name) done") } }
        return try await next(request)
      }
    }
    let stub = StubTransport { _ in try .encoding(Book.emma) }
    let client = QueryClient()
    client.http = HTTPConfiguration(
      baseURL: "https://a.test", authentication: HTTPAuthentication(token: { "t" }, refresh: {}), middleware: steps,
      transport: stub)
    #expect(try await client.fetchQuery(Get<Book>()) == .emma)
    #expect(log.withLock { $0 } == ["a sees no token", "b sees no token", "b done", "a done"])
    #expect(stub.requests.map { $0.headers["authorization"] } == ["Bearer t"])
  }

  @Test func checksCoverTokensAndOtherTransports() async throws {
    let client = QueryClient()
    client.http = HTTPConfiguration(baseURL: "https://a.test", transport: StubTransport { _ in .json("12345") })
    client.http.maxResponseSize = 4
    #expect(try await failure { try await client.fetchQuery(Get<Int>()) }.kind == .responseTooLarge)
    client.http.authentication = HTTPAuthentication(token: { "token\n" }, refresh: {})
    #expect(try await failure { try await client.fetchQuery(Get<Int>()) }.description.contains("line break"))
  }
}
