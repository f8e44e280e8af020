import Foundation
import LoopbackServer
import QueryHTTP
import QueryPersistence
import QueryTesting
import Testing

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

private struct Like: HttpMutationKey {
  typealias Result = Int
  var url: String { "/like" }
  func bodyData(for emoji: String) -> String { emoji }
  func invalidates(for emoji: String) -> [QueryFilter] { [.key(Get<Int>())] }
}

/// Its parameter loses the null on its way through the store.
private struct Patch: HttpJsonMutationKey, DurableMutationKey {
  struct Change: Codable { let due: String?? }
  typealias Result = NoContent
  static let persistentName = "patch"
  var url: String { "/task" }
  func bodyData(for change: Change) -> Change { change }
}

@MainActor @Suite(.timeLimit(.minutes(5))) struct OutboxTests {
  private let test = TestQueryClient()
  private let folder = Folder()

  @Test(arguments: [
    ([Reply(status: 502)], true), ([Reply(status: 504)], true), ([.dropped], true), ([.json("{}")], true),
    ([.redirect(to: "/result", status: 303), Reply(status: 404)], true), ([Reply(status: 503)], false),
    ([Reply(status: 422)], false), ([.redirect(to: "/moved", status: 301), .json("1")], false),
  ])
  func aWriteThatMayHaveBeenAppliedRefetches(replies: [Reply], isInDoubt: Bool) async throws {
    let rest = Locked(replies)
    let site = try Site(client: test.client) { $0.path == "/book" ? .json("1") : rest.withLock { $0.removeFirst() } }
    let screen = test.observe(Get<Int>())
    await test.settle()
    _ = try await failure { try await test.client.mutate(Like(), parameter: "+1") }
    await test.settle()
    #expect(site.server.requests.count { $0.path == "/book" } == (isInDoubt ? 2 : 1) && screen.data == 1)
  }

  @Test func aWriteThatNeverLeftWaitsWithoutRetries() async throws {
    let works = Locked(false)
    let stub = test.serve { _ in
      guard works.withLock({ $0 }) else { throw URLError(.cannotFindHost) }
      return HTTPResponse(status: 204)
    }
    let store = test.client.persist(in: folder.url, mutations: [Post.self])
    MutationObserver(client: test.client, key: Post()).mutate(parameter: "a")
    await test.advance(by: .seconds(60))
    #expect(stub.requests.count > 1 && store.outbox.count == 1 && store.outbox.first?.status != .failed)
    works.withLock { $0 = true }
    await test.advance(by: .seconds(600))
    #expect(store.outbox.isEmpty)
  }

  @Test func aConflictAfterADoubtIsRetriedWhenTheServerSays() async throws {
    let statuses = Locked([504, 409, 201])
    let stub = test.serve { _ in
      let status = statuses.withLock { $0.removeFirst() }
      return HTTPResponse(status: status, headers: status == 409 ? ["Retry-After": "30"] : [:])
    }
    let sender = MutationObserver(client: test.client, key: Post(retryLimit: 5))
    sender.mutate(parameter: "a")
    await test.advance(by: .seconds(30))
    #expect(stub.requests.count == 2)
    await test.advance(by: .seconds(1))
    #expect(sender.isSuccess)
  }

  @Test func theBodyIsFrozenAtSubmission() async throws {
    let stub = test.serve { _ in HTTPResponse(status: 204) }
    test.isConnected = false
    test.client.persist(in: folder.url, mutations: [Patch.self, Post.self])
    MutationObserver(client: test.client, key: Patch()).mutate(parameter: Patch.Change(due: .some(nil)))
    MutationObserver(client: test.client, key: Post()).mutate(parameter: "\ntwo\nlines")
    await test.settle()
    test.client.http.encoder.outputFormatting = .prettyPrinted
    test.isConnected = true
    await test.settle()
    #expect(stub.bodies == [#"{"due":null}"#, "\ntwo\nlines"])
    #expect(stub.sent("Content-Type") == ["application/json", "text/plain; charset=utf-8"])
  }

  @Test func theBodyIsTheSameAfterARelaunch() async throws {
    test.isConnected = false
    let store = test.client.persist(in: folder.url, mutations: [Patch.self, Post.self])
    MutationObserver(client: test.client, key: Patch()).mutate(parameter: Patch.Change(due: .some(nil)))
    MutationObserver(client: test.client, key: Post()).mutate(parameter: "\ntwo\nlines")
    await test.settle()
    try await store.close()

    let next = TestQueryClient()
    let stub = next.serve { _ in HTTPResponse(status: 204) }
    next.client.http.encoder.outputFormatting = .prettyPrinted
    next.client.persist(in: folder.url, mutations: [Patch.self, Post.self])
    await next.advance(by: .seconds(10))
    #expect(stub.bodies == [#"{"due":null}"#, "\ntwo\nlines"])
    #expect(stub.sent("Content-Type") == ["application/json", "text/plain; charset=utf-8"])
  }

  @Test func aFailureKeepsTheReplyWithoutTheToken() async throws {
    test.serve { _ in .json(#""Not for hunter2-token.""#, status: 422) }
    test.client.http.authentication = HTTPAuthentication(token: { "hunter2-token" })
    let store = test.client.persist(in: folder.url, mutations: [Post.self])
    _ = try await failure { try await test.client.mutate(Post(), parameter: "a") }
    try await store.close()

    let next = TestQueryClient()
    let reopened = next.client.persist(in: folder.url, mutations: [Post.self])
    await next.settle()
    #expect(reopened.outbox.map(\.responseStatus) == [422])
    #expect(reopened.outbox.map(\.responseBody) == [Data(#""Not for <hidden>.""#.utf8)])
  }

  @Test func anotherKeyThatRunsInsideAMutationSendsItsOwnBody() async throws {
    let stub = test.serve { _ in .json(Book.emmaJSON) }
    test.client.http.middleware = [
      HTTPMiddleware { request, next in
        if request.url.path == "/posts" { _ = try await Send().run(parameter: .emma) }
        return try await next(request)
      }
    ]
    test.client.persist(in: folder.url, mutations: [Post.self])
    _ = try await test.client.mutate(Post(), parameter: "outer")
    #expect(stub.bodies == [Book.emmaJSON, "outer"])
  }

  @Test func aBodyCanCarryTheIdempotencyKey() async throws {
    struct Pay: HttpMutationKey, DurableMutationKey {
      typealias Result = NoContent
      static let persistentName = "pay"
      var url: String { "/payments" }
      func bodyData(for cents: Int) -> String { QueryContext.current?.idempotencyKey?.uuidString ?? "none" }
    }
    let stub = test.serve { _ in HTTPResponse(status: 204) }
    test.client.persist(in: folder.url, mutations: [Pay.self])
    let pay = MutationObserver(client: test.client, key: Pay())
    try await pay.mutateAsync(parameter: 5)
    let key = try #require(pay.mutationID?.uuidString)
    #expect(stub.bodies == [key] && stub.sent("Idempotency-Key") == [key])
  }
}
