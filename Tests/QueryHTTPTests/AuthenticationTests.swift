import Foundation
import LoopbackServer
import QueryCore
import QueryHTTP
import QueryTesting
import Testing

/// An app's side of authentication.
private final class Account: Sendable {
  let token = Locked<String?>("expired-token")
  let refreshes = Locked(0)
  let refusals = Locked(0)

  var counts: [Int] { [refreshes.withLock { $0 }, refusals.withLock { $0 }] }

  func signIn(to site: Site, refresh: @escaping @Sendable () async throws -> String? = { "good-token" }) {
    site.client.http.authentication = HTTPAuthentication {
      self.token.withLock { $0 }
    } refresh: {
      self.refreshes.withLock { $0 += 1 }
      let fresh = try await refresh()
      self.token.withLock { $0 = fresh }
    } onRefused: { _ in
      self.refusals.withLock { $0 += 1 }
    }
  }
}

private struct Refused: Error {}

@Suite(.timeLimit(.minutes(5))) struct AuthenticationTests {
  private let account = Account()

  private func guardedSite(challenge: String = #"Bearer realm="books""#) throws -> Site {
    try Site { request in
      let given = request.header("Authorization") ?? ""
      if request.path == "/refresh" { return .text("invalid_grant", status: 401) }
      if given == "Bearer good-token" { return .json(Book.emmaJSON) }
      return .text(
        "Rejected \(given)", status: 401, headers: ["WWW-Authenticate": challenge, "Set-Cookie": "s=cookie1"])
    }
  }

  private func twenty(_ site: Site) async -> [HTTPError.Kind?] {
    await withTaskGroup(of: HTTPError.Kind?.self) { group in
      for id in 0..<20 {
        group.addTask {
          do { #expect(try await site.book("/books/\(id)") == .emma) } catch {
            return (error as? HTTPError)?.kind ?? .invalidRequest
          }
          return nil
        }
      }
      return await group.reduce(into: []) { $0.append($1) }
    }
  }

  @Test func twentyRejectionsShareOneRefresh() async throws {
    let site = try guardedSite()
    account.signIn(to: site) { [server = site.server] in
      await server.waitForRequests(20)
      return "good-token"
    }
    #expect(await twenty(site) == Array(repeating: nil, count: 20))
    #expect(account.counts == [1, 0])
    let tokens = Dictionary(grouping: site.server.requests, by: \.path).values.map {
      $0.map { $0.header("Authorization") }
    }
    #expect(tokens == Array(repeating: ["Bearer expired-token", "Bearer good-token"], count: 20))
  }

  @Test func aRefusalFailsAllAndIsToldOnce() async throws {
    let site = try guardedSite()
    account.signIn(to: site) { throw Refused() }
    #expect(await twenty(site) == Array(repeating: .authenticationRefused, count: 20))
    account.token.withLock { $0 = nil }
    #expect(try await failure { try await site.book() }.kind == .authenticationRefused)
    #expect(account.counts == [1, 1])
    #expect(site.server.requests.count == 21)

    account.token.withLock { $0 = "next-session" }
    #expect(try await failure { try await site.book() }.isPermanent)
    #expect(account.counts == [2, 2])
  }

  @Test func aLateRejectionUsesTheFinishedRefresh() async throws {
    let release = Promise<Void>()
    let site = try Site { request in
      if request.header("Authorization") == "Bearer good-token" { return .json(Book.emmaJSON) }
      if request.path == "/slow" { try await release.value() }
      return Reply(status: 401)
    }
    account.signIn(to: site)
    async let slow = site.book("/slow")
    await site.server.waitForRequests(1)
    try await site.book()
    release.resolve(.success(()))
    #expect(try await slow == .emma)
    #expect(account.counts == [1, 0])
  }

  @Test func aRefreshThatGetsNoAnswerIsNoRefusal() async throws {
    let site = try guardedSite()
    account.signIn(to: site) { [account] in
      if account.counts[0] == 1 { throw URLError(.notConnectedToInternet) }
      return "good-token"
    }
    let error = try await failure { try await site.book() }
    #expect(error.kind == .connection && !error.isPermanent)
    #expect(try await site.book() == .emma)
    #expect(account.counts == [2, 0])
  }

  @Test func norIsOneWhoseErrorIsWrapped() async throws {
    struct Wrapper: WrappingError { let wrappedError: (any Error)? }
    let site = try guardedSite()
    account.signIn(to: site) { throw Wrapper(wrappedError: URLError(.notConnectedToInternet)) }
    await #expect(throws: Wrapper.self) { try await site.book() }
    #expect(account.counts == [1, 0])
  }

  @Test(arguments: [#"Bearer realm="books""#, #"Basic realm="books""#])
  func aRejectedReplayIsFinalAndHidesCredentials(challenge: String) async throws {
    let site = try guardedSite(challenge: challenge)
    account.signIn(to: site) { "hunter2-token" }
    let error = try await failure { try await site.book("/book?key=hunter2") }
    #expect(error.status == 401 && error.isPermanent)
    #expect(site.server.requests.count == 2 && account.counts == [1, 0])
    #expect(error.response?.text == "Rejected Bearer <hidden>")
    #expect(error.response?.headers["Set-Cookie"] == nil && error.response?.url?.query == nil)
    #expect(!everythingPrintable(error).contains("hunter2"))
  }

  @Test func cancellingOneRequestLeavesTheRefreshToTheOthers() async throws {
    let site = try guardedSite()
    let (started, release) = (Promise<Void>(), Promise<Void>())
    account.signIn(to: site) {
      started.resolve(.success(()))
      try await release.value()
      return "good-token"
    }
    let first = Task { try await site.book("/first") }
    try await started.value()
    async let second = site.book("/second")
    await site.server.waitForRequests(2)
    site.client.cancelQueries(filter: .type(Get<Book>.self, where: { $0.url == "/first" }))
    await #expect(throws: QueryError.self) { try await first.value }
    release.resolve(.success(()))
    #expect(try await second == .emma)
    #expect(account.counts == [1, 0])
  }

  @Test func theRefreshCanGoThroughTheSameClient() async throws {
    let site = try guardedSite()
    account.signIn(to: site) { [weak client = site.client] in
      try await client?.fetchQuery(Get<String>(url: "/refresh", method: .post, usesAuthentication: false))
    }
    #expect(try await failure { try await site.book() }.kind == .authenticationRefused)
    #expect(site.sent("Authorization") == ["Bearer expired-token", nil])
    #expect(account.counts == [1, 1])
  }

  @Test func aRefreshThatWaitsForItselfSaysSo() async throws {
    let test = TestQueryClient()
    let site = try Site(client: test.client, replies: Reply(status: 401))
    account.signIn(to: site) { [weak client = site.client] in try await client?.fetchQuery(Get<String>(url: "/refresh"))
    }
    let fetch = test.start { try await site.book() }
    await test.advance(by: .seconds(60))
    #expect(try await failure { try await fetch.value }.description.contains("usesAuthentication must be false"))
    #expect(account.counts == [1, 0])
  }

  @Test(arguments: [Reply(status: 403, headers: ["Retry-After": "60"]), Reply(status: 503)])
  func aBusyTokenServerIsNoRefusal(reply: Reply) async throws {
    let site = try Site(replies: Reply(status: 401), reply)
    site.client.http.retryableStatuses = []
    account.signIn(to: site) { [weak client = site.client] in
      try await client?.send(Get<String>(url: "/refresh", usesAuthentication: false))
    }
    #expect(try await failure { try await site.book() }.kind == .status)
    #expect(account.counts == [1, 0])
  }

  @Test(arguments: ["good-token", "worse-token"])
  func theAppSaysWhatAnExpiredTokenLooksLike(fresh: String) async throws {
    let site = try Site { request in
      let given = request.header("Authorization") ?? ""
      return .json(given == "Bearer good-token" ? Book.emmaJSON : #"{"errors":["UNAUTHENTICATED \#(given)"]}"#)
    }
    account.signIn(to: site) { fresh }
    site.client.http.authentication?.isExpired = { $0.text.contains("UNAUTHENTICATED") }
    if fresh == "good-token" {
      #expect(try await site.book() == .emma)
    } else {
      let error = try await failure { try await site.get(NoContent.self) }
      #expect(error.kind == .authenticationRefused && error.response?.text.contains("Bearer <hidden>") == true)
    }
    #expect(account.counts == [1, 0] && site.server.requests.count == 2)
  }

  @Test func aFixedTokenIsSentOnce() async throws {
    let site = try guardedSite()
    site.client.http.authentication = HTTPAuthentication(token: { "fixed-token" })
    #expect(try await failure { try await site.book() }.status == 401)
    #expect(site.sent("Authorization") == ["Bearer fixed-token"])
  }

  @Test(
    arguments: [
      "ab/cd+ef&gh==", #"ab\/cd+ef&gh=="#, #"ab/cd\u002Bef\u0026gh\u003d\u003d"#, #"\u0061b\\\/cd+ef&gh=="#,
      "ab%2Fcd%2bef%26gh%3D%3D", "ab&#x2F;cd&#43;ef&amp;gh==",
    ], [200, 403])
  func aQuotedTokenIsHiddenHoweverItIsEscaped(quoted: String, status: Int) async throws {
    let site = try Site(replies: .json(#"{"error":"bad \#(quoted)."}"#, status: status, headers: ["X-Why": quoted]))
    site.client.http.authentication = HTTPAuthentication(header: "X-Pass", prefix: "id=", token: { "ab/cd+ef&gh==" })
    let reply = try await failure { try await site.book() }.response
    #expect(reply?.text == #"{"error":"bad <hidden>."}"# && reply?.headers["X-Why"] == "<hidden>")
  }

  @Test func otherCredentialsAreHiddenToo() async throws {
    let site = try Site(replies: .json(#""key-hunter2 cookie-hunter2 2024-01-01""#))
    site.client.http.headers = [
      "X-Auth-Key": "key-hunter2", "Cookie": "id=cookie-hunter2; a=1", "X-Version": "2024-01-01",
    ]
    let error = try await failure { try await site.get(Date.self) }
    #expect(error.response?.text == #""<hidden> <hidden> 2024-01-01""#)
    #expect(!everythingPrintable(error).contains("hunter2"))
  }

  @Test func otherOriginsGetCredentialsOnlyIfTrusted() async throws {
    let (site, other) = (try guardedSite(), try Site(replies: .json(Book.emmaJSON)))
    account.signIn(to: site)
    site.client.http.headers = ["X-API-Key": "key"]
    try await site.book(other.server.url)
    site.client.http.trustedOrigins = [other.server.url]
    try await site.book(other.server.url)
    #expect(other.sent("Authorization") == [nil, "Bearer expired-token"])
    #expect(other.sent("X-API-Key") == [nil, "key"])
  }

  @Test func anotherOriginsRejectionRefreshesNothing() async throws {
    let other = try guardedSite()
    let site = try Site(replies: .redirect(to: other.server.url))
    account.signIn(to: site)
    #expect(try await failure { try await site.book() }.status == 401)
    #expect(account.counts == [0, 0] && other.server.requests.count == 1)
  }

  @Test func printingARequestHidesCredentials() throws {
    let request = HTTPRequest(
      url: try #require(URL(string: "https://a.test/book?key=hunter2")), method: .post,
      headers: ["X-Anything": "hunter2", "Accept": "text/csv"], body: Data("hunter2".utf8))
    let text = everythingPrintable(request)
    #expect(text.contains("POST https://a.test/book") && text.contains("text/csv") && !text.contains("hunter2"))
  }
}
