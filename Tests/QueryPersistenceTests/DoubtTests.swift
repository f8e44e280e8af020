import Foundation
import QueryCore
import QueryPersistence
import QueryTesting
import Testing

/// What the outbox keeps of each try.
@MainActor struct DoubtTests {
  private struct Order: DurableMutationKey {
    static let persistentName = "order"
    func run(parameter text: String) async throws { try await Server.current.receive(text) }

    func alreadyApplied(_ text: String) async throws -> Void? {
      try await Server.current.receive("asked")
      return nil
    }
  }

  let scratch = Scratch()

  private func launch(isConnected: Bool = true, in place: Scratch? = nil) -> Launch {
    Launch(place ?? scratch, isConnected: isConnected, mutations: [Order.self])
  }

  @discardableResult
  private func order(in app: Launch, failingWith error: Mishap? = nil) async -> MutationObserver<String, Void> {
    if let error { app.server.update { $0.onDelivery = { _ in throw error } } }
    let observer = MutationObserver(client: app.client, key: Order())
    observer.mutate(parameter: "a")
    await app.test.settle()
    return observer
  }

  private func sentByNextLaunch(in place: Scratch? = nil) async -> [String] {
    let app = launch(in: place)
    for item in app.store.outbox where item.status == .failed { app.store.retry(item.id) }
    await app.test.settle()
    return app.server.texts
  }

  @Test func killDuringATryIsADoubt() async throws {
    let (app, killed) = (launch(), Scratch())
    app.server.update { [scratch] server in
      server.onDelivery = { _ in
        try killed.writeDatabase(scratch.bytes(of: scratch.database))
        try scratch.bytes(of: scratch.database + "-wal").write(to: URL(fileURLWithPath: killed.database + "-wal"))
      }
    }
    await order(in: app)
    #expect(app.server.texts == ["a"])
    #expect(await sentByNextLaunch(in: killed) == ["asked", "a"])
  }

  @Test func wrappedErrorSaysHowFarTheTryGot() async throws {
    struct Wrapper: WrappingError { let wrappedError: (any Error)? }
    let app = launch()
    let cause = Mishap(sendOutcome: .notSent(reason: "No route."))
    app.server.update { $0.onDelivery = { _ in throw Wrapper(wrappedError: Wrapper(wrappedError: cause)) } }
    let observer = await order(in: app)
    #expect(observer.isPaused && observer.failureCount == 0)
  }

  /// As Apple's systems throw a `URLError`.
  @Test(arguments: [(NSURLErrorDomain, true), ("Other", false)])
  func bridgedErrorSaysHowFarTheTryGot(domain: String, waits: Bool) async throws {
    let app = launch()
    app.server.update { $0.onDelivery = { _ in throw NSError(domain: domain, code: NSURLErrorCannotFindHost) } }
    let observer = await order(in: app)
    #expect(observer.isPaused == waits && observer.failureCount == (waits ? 0 : 1))
  }

  @Test func restoredMutationTakesTheClientsDefaults() async throws {
    let first = launch(isConnected: false)
    await order(in: first)
    try await first.quit()
    let (test, server) = (TestQueryClient(), Server())
    test.client.defaultOptions.meta = ["server": server]
    test.client.defaultMutationOptions.retry = 1
    server.update { $0.isDown = true }
    let store = test.client.persist(in: scratch.directory, mutations: [Order.self])
    await test.advance(by: .seconds(100))
    #expect(server.texts == ["a", "a"] && store.outbox.map(\.status) == [.failed])
  }

  @Test func mutationThatWasNeverTriedIsNotInDoubt() async throws {
    let app = launch(isConnected: false)
    await order(in: app)
    try await app.quit()
    #expect(await sentByNextLaunch() == ["a"])
  }

  @Test(arguments: [SendOutcome.unknown, .refused, .notSent(reason: "No signal")])
  func onlyAnUnknownOutcomeOutlastsTheLaunch(outcome: SendOutcome) async throws {
    let app = launch()
    await order(in: app, failingWith: Mishap(sendOutcome: outcome))
    #expect(app.store.outbox.map(\.isInDoubt) == [outcome == .unknown])
    try await app.quit()
    #expect(await sentByNextLaunch() == (outcome == .unknown ? ["asked", "a"] : ["a"]))
  }

  @Test func tryWaitsUntilItsMarkCanBeSaved() async throws {
    let storage = SQLiteStorage(account: nil, directory: scratch.directory, busyTimeout: 0)
    let app = Launch(scratch, isConnected: false, mutations: [Order.self], storage: storage)
    await order(in: app)
    let other = OtherConnection(scratch.database)
    try other.run("BEGIN IMMEDIATE")
    app.test.isConnected = true
    await app.test.advance(by: .seconds(20))
    #expect(app.server.texts == [] && app.store.outbox.map(\.status) == [.pending])
    try other.run("COMMIT")
    await app.test.advance(by: .seconds(20))
    #expect(app.server.texts == ["a"] && app.store.outbox == [])
  }

  @Test func waitingItemSaysWhy() async throws {
    let app = launch()
    await order(in: app, failingWith: Mishap(sendOutcome: .notSent(reason: "Mobile data is off")))
    try await app.store.flush()
    #expect(app.store.outbox.map(\.status) == [.pending] && app.store.outbox.map(\.reason) == ["Mobile data is off"])
  }

  @Test func failureKeepsTheReplyUntilItIsRetriedOrDiscarded() async throws {
    let (first, body) = (launch(), Data(#"{"title":"is too long"}"#.utf8))
    let observer = await order(in: first, failingWith: Mishap(serverReply: (422, body)))
    let id = try #require(observer.mutationID)
    try await first.quit()

    let app = launch(isConnected: false)
    #expect(app.store.outbox.map(\.responseStatus) == [422] && app.store.outbox.map(\.responseBody) == [body])
    app.store.retry(id)
    await app.test.settle()
    #expect(app.store.outbox.map(\.responseStatus) == [nil] && app.store.outbox.map(\.responseBody) == [nil])
    app.store.discard(id)
    await app.test.settle()
    #expect(app.store.outbox == [])
  }

  @Test func discardingStopsTheTryAndRefetchesWhatItEdited() async throws {
    let app = Launch(scratch)
    app.client.setQueryData(key: Screen.comments, data: ["old"])
    app.server.update { [clock = app.test.clock] server in
      server.onDelivery = { if $0 == "slow" { try await clock.sleep(for: .hours(1)) } }
    }
    app.post("slow")
    await app.test.settle()
    app.store.discard(try #require(app.store.outbox.first).id)
    #expect(app.comments == ["old"] && app.client.getQuery(key: Screen.comments)?.isInvalidated == true)
    app.post("next")
    await app.test.settle()
    #expect(app.server.texts == ["slow", "next"] && app.store.outbox == [])
  }
}
