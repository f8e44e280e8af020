import Foundation
import LoopbackServer
import QueryHTTP
import QueryPersistence
import QueryTesting
import Testing

private struct Refused: Error {}

@MainActor @Suite(.timeLimit(.minutes(5))) struct AccountTests {
  private let test = TestQueryClient()
  private let folder = Folder()
  private let token = Locked<String?>("ann")
  private let refusals = Locked(0)

  @discardableResult private func open(_ account: String?) -> QueryStore {
    test.client.persist(account: account, in: folder.url, mutations: [Post.self])
  }

  private func authenticate(refresh: @escaping @Sendable () async throws -> Void = {}) {
    test.client.http.authentication = HTTPAuthentication(
      prefix: "", token: { [token] in token.withLock { $0 } }, refresh: refresh,
      onRefused: { [refusals] _ in refusals.withLock { $0 += 1 } })
  }

  /// Keeps the main actor, as between two lines, until a write has read its token or has had ample time to.
  private func stall(until read: DispatchSemaphore) { _ = read.wait(timeout: .now() + 0.3) }

  @Test(arguments: [true, false])
  func noWriteCrossesOverBetweenTwoLines(tokenFirst: Bool) async throws {
    let stub = test.serve { _ in HTTPResponse(status: 204) }
    let (isAsked, mayRead, hasRead) = (Promise<Void>(), Promise<Void>(), DispatchSemaphore(value: 0))
    test.client.http.authentication = HTTPAuthentication(prefix: "") { [token] in
      isAsked.resolve(.success(()))
      if tokenFirst { _ = await mayRead.outcomeIgnoringCancellation() }
      defer { hasRead.signal() }
      return token.withLock { $0 }
    }
    open("ann")
    if tokenFirst {
      MutationObserver(client: test.client, key: Post()).mutate(parameter: "ann")
      try await isAsked.value()
      token.withLock { $0 = "bob" }
      mayRead.resolve(.success(()))
      stall(until: hasRead)
      Thread.pause()
    }
    open("bob")
    MutationObserver(client: test.client, key: Post()).mutate(parameter: "bob")
    if !tokenFirst { stall(until: hasRead) }
    token.withLock { $0 = "bob" }
    await test.settle()
    token.withLock { $0 = "ann" }
    open("ann")
    await test.settle()
    #expect(stub.bodies == (tokenFirst ? ["bob", "ann"] : ["bob"]))
    #expect(stub.sent("Authorization") == stub.bodies)
  }

  @Test func tokenAndRefreshKnowTheirAccount() async throws {
    let stub = test.serve {
      $0.headers["Authorization"] == "Bearer ann!" || $0.url.path == "/token" ? .json("1") : HTTPResponse(status: 401)
    }
    let tokens = Locked<[String?: String]>(["ann": "ann"])
    test.client.http.authentication = HTTPAuthentication {
      tokens.withLock { $0[QueryContext.current?.account] }
    } refresh: {
      _ = try await Get<Int>(url: "/token", usesAuthentication: false).run()
      tokens.withLock { $0[QueryContext.current?.account]? += "!" }
    }
    open("ann")
    #expect(try await test.client.send(Get<Int>()) == 1)
    #expect(stub.sent("Authorization") == ["Bearer ann", nil, "Bearer ann!"])
  }

  @Test(arguments: ["wipe", "switch", "new token"])
  func anInterruptedRefreshIsNoRefusal(change: String) async throws {
    test.serve { _ in HTTPResponse(status: 401) }
    authenticate { [clock = test.clock] in
      try? await clock.sleep(for: .seconds(1))
      throw Refused()
    }
    let store = open("ann")
    let screen = test.observe(Get<Int>())
    await test.settle()
    screen.unsubscribe()
    switch change {
    case "wipe": try await store.wipe()
    case "switch": open("bob")
    default: token.withLock { $0 = "ann again" }
    }
    await test.advance(by: .seconds(5))
    #expect(refusals.withLock { $0 } == 0)
  }

  @Test func aSwitchCancelsTheRefreshAndTheNextAccountHasItsOwn() async throws {
    test.serve { $0.headers["Authorization"] == "bob renewed" ? .json("1") : HTTPResponse(status: 401) }
    authenticate { [clock = test.clock, token] in
      try await clock.sleep(for: .seconds(2))
      token.withLock { $0 = "\(QueryContext.current?.account ?? "") renewed" }
    }
    open("ann")
    let screen = test.observe(Get<Int>())
    await test.advance(by: .seconds(1))
    token.withLock { $0 = "bob" }
    open("bob")
    await test.advance(by: .seconds(1))
    #expect(token.withLock { $0 } == "bob")
    await test.advance(by: .seconds(1))
    #expect(screen.data == 1 && refusals.withLock { $0 } == 0)
  }

  @Test func aCancelledRefreshDoesNotInheritAnEarlierRefusal() async throws {
    test.serve { $0.headers["Authorization"] == "renewed" ? .json("1") : HTTPResponse(status: 401) }
    authenticate { [clock = test.clock, token] in
      guard token.withLock({ $0 }) == "ann again" else { throw Refused() }
      try await clock.sleep(for: .seconds(2))
      token.withLock { $0 = "renewed" }
    }
    open("ann")
    let screen = test.observe(Get<Int>())
    await test.settle()
    token.withLock { $0 = "ann again" }
    screen.invalidate()
    await test.advance(by: .seconds(1))
    screen.unsubscribe()
    open("bob")
    await test.settle()
    open("ann")
    screen.subscribe()
    await test.advance(by: .seconds(2))
    #expect(screen.data == 1 && refusals.withLock { $0 } == 1)
  }

  @Test func cookiesBelongToTheClientAndAccount() async throws {
    let server = try LoopbackServer { request in
      .text(
        request.header("Cookie") ?? "none",
        headers: request.query["as"].map { ["Set-Cookie": "user=\($0); Path=/"] } ?? [:])
    }
    let (client, other) = (test.client, QueryClient())
    for client in [client, other] { client.http.baseURL = server.url }
    func signIn(_ name: String) async throws { _ = try await client.send(Get<String>(url: "/?as=\(name)")) }
    func cookie() async throws -> String { try await client.send(Get<String>()) }

    open(nil)
    try await signIn("ann")
    let first = open("ann")
    client.clear()
    #expect(try await cookie() == "user=ann")
    #expect(try await other.send(Get<String>()) == "none")
    try await first.close()
    #expect(try await cookie() == "none")
    try await signIn("bob")
    open("bob")
    #expect(try await cookie() == "user=bob")
    open("cy")
    #expect(try await cookie() == "none")
    open("ann")
    #expect(try await cookie() == "user=ann")
    try await open("bob").wipe()
    #expect(try await cookie() == "none")
    try await first.wipe()
    open("ann")
    #expect(try await cookie() == "none")
  }
}

extension Thread {
  /// Lets another thread send what it is about to.
  fileprivate static func pause() { sleep(forTimeInterval: 0.05) }
}
