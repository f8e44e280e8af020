import Foundation
import LoopbackServer
import QueryCore
import QueryHTTP
import Testing

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

@Suite(.timeLimit(.minutes(5))) struct RedirectTests {
  @Test(arguments: [("/new", "/new"), ("new?a=1", "/v1/old/new?a=1"), ("../a%2Fb", "/v1/a%2Fb"), ("/a b#c", "/a%20b")])
  func resolvesTheLocation(location: String, target: String) async throws {
    let site = try Site(replies: .redirect(to: location), .json(Book.emmaJSON))
    site.client.http.headers = ["X-API-Key": "hunter2"]
    #expect(try await site.book("/v1/old/book") == .emma)
    #expect(site.server.requests.last?.target == target)
    #expect(site.sent("X-API-Key") == ["hunter2", "hunter2"])
  }

  @Test(arguments: [
    (301, HTTPMethod.put, "PUT"), (302, .post, "GET"), (302, .put, "PUT"), (303, .put, "GET"), (307, .post, "POST"),
    (308, .patch, "PATCH"),
  ])
  func keepsTheBodyWithTheMethod(status: Int, method: HTTPMethod, followedBy: String) async throws {
    let site = try Site(replies: .redirect(to: "/new", status: status), .json(Book.emmaJSON))
    _ = try await site.client.mutate(Send(method: method), parameter: .emma)
    let second = try #require(site.server.requests.last)
    #expect(second.method == followedBy)
    #expect(second.text == (followedBy == "GET" ? "" : Book.emmaJSON))
    #expect(second.header("Content-Type") == (followedBy == "GET" ? nil : "application/json"))
  }

  private struct Note: HttpMutationKey {
    typealias Result = NoContent
    var method = HTTPMethod.post
    var headers: [String: String] = [:]
    var url: String { "/notes" }
    func bodyData(for text: String) -> String { text }
  }

  private static let page = Reply.text("<!DOCTYPE html><title>Sign in</title>", headers: ["Content-Type": "text/html"])

  @Test(arguments: [
    (301, HTTPMethod.post, Reply.json("[]")), (301, .post, Reply(status: 503)), (302, .post, page), (302, .put, page),
    (307, .post, page),
  ])
  func aWriteThatARedirectLostFails(status: Int, method: HTTPMethod, ending: Reply) async throws {
    let site = try Site(replies: .redirect(to: "/elsewhere?key=hunter2", status: status), ending)
    let error = try await failure { try await site.client.mutate(Note(method: method), parameter: "a") }
    #expect(error.kind == .redirect && error.isPermanent)
    #expect(error.description.contains("not applied") && error.description.contains(site.server.url + "/elsewhere"))
    #expect(!everythingPrintable(error).contains("hunter2"))
  }

  @Test(arguments: [
    ([Reply.redirect(to: "/a"), .redirect(to: "/b", status: 301), .json("[]")], "*/*"),
    ([.redirect(to: "/a"), .text("[]", headers: ["Content-Type": "text/html"])], "*/*"),
    ([.redirect(to: "/a", status: 303), page], "*/*"), ([.redirect(to: "/a"), page], "text/html"), ([page], "*/*"),
  ])
  func aWriteThatLeadsToItsResultSucceeds(replies: [Reply], accept: String) async throws {
    let rest = Locked(replies)
    let site = try Site { _ in rest.withLock { $0.removeFirst() } }
    _ = try await site.client.mutate(Note(headers: ["Accept": accept]), parameter: "a")
    #expect(site.server.requests.count == replies.count)
  }

  @Test func credentialsStayWithTheirOrigin() async throws {
    let other = try Site(replies: .json(Book.emmaJSON))
    let site = try Site(replies: .redirect(to: other.server.url + "/book"))
    let session = URLSessionConfiguration.ephemeral
    session.httpAdditionalHeaders = ["X-Device": "secret-4"]
    site.client.http.transport = URLSessionTransport(configuration: session)
    site.client.http.headers = ["X-Anything": "secret-1", "Accept-Language": "fr"]
    site.client.http.authentication = HTTPAuthentication(token: { "secret-2" }, refresh: {})
    #expect(try await site.client.fetchQuery(Get<Book>(headers: ["Cookie": "id=secret-3"])) == .emma)
    #expect(site.server.requests.first?.headers.values.count { $0.contains("secret") } == 4)
    #expect(other.server.requests.first?.headers.values.count { $0.contains("secret") } == 0)
    #expect(other.sent("Accept-Language") == ["fr"])
  }

  @Test func cancellingInTheMiddleOfRedirectsIsSafe() async throws {
    let site = try Site(replies: .redirect(to: "/book"))
    for _ in 0..<40 {
      let seen = site.server.requests.count
      let fetches = (0..<4).map { id in Task { try await site.book("/\(id)") } }
      await site.server.waitForRequests(seen + 8)
      site.client.cancelQueries()
      for fetch in fetches { await #expect(throws: (any Error).self) { try await fetch.value } }
    }
  }

  @Test func aLoopEnds() async throws {
    let site = try Site(replies: .redirect(to: "/book"))
    let error = try await failure { try await site.book() }
    #expect(error.kind == .redirect && error.isPermanent)
    #expect(site.server.requests.count == 21)
  }

  @Test func otherSchemesAreRefused() async throws {
    let error = try await failure { try await Site(replies: .redirect(to: "myapp://done?code=hunter2")).book() }
    #expect(error.kind == .redirect && error.description.contains("http or https"))
    #expect(error.response?.headers["Location"] == "myapp://done")
  }

  @Test func withoutALocationItIsJustAStatus() async throws {
    #expect(try await failure { try await Site(replies: Reply(status: 302)).book() }.status == 302)
  }
}
