import Foundation
import QueryPersistence
import QueryTesting
import Testing

@MainActor struct OutboxTests {
  let scratch = Scratch()

  /// Leaves unsent posts on disk, and returns their ids.
  @discardableResult
  private func queueOffline(_ texts: String...) async throws -> [UUID] {
    let app = Launch(scratch, isConnected: false)
    app.client.setQueryData(key: Screen.comments, data: ["old"])
    for text in texts { app.post(text) }
    await app.test.settle()
    let ids = app.store.outbox.map(\.id)
    try await app.quit()
    return ids
  }

  @Test func mutationIsOnDiskBeforeItsFirstAttemptAndGoneAfter() async throws {
    let app = Launch(scratch)
    app.server.update { [scratch] server in
      server.onDelivery = { _ in
        let saved = try scratch.sql("SELECT id FROM outbox")
        #expect(saved == [QueryContext.current?.idempotencyKey?.uuidString])
      }
    }
    try await app.client.mutate(Post(), parameter: "hello")
    await app.test.settle()
    #expect(app.server.texts == ["hello"])
    #expect(app.store.outbox == [])
    #expect(try scratch.sql("SELECT id FROM outbox") == [])
  }

  @Test func replayKeepsOrderKeysAndEdits() async throws {
    let ids = try await queueOffline("a", "b", "c")
    let app = Launch(scratch, after: 100, isConnected: false)
    #expect(app.comments == ["old", "a", "b", "c"])
    #expect(app.store.outbox.map { $0.parameter(of: Post.self) } == ["a", "b", "c"])
    #expect(app.store.outbox.map(\.submittedAt) == Array(repeating: Launch.firstDay, count: 3))
    app.post("d")
    app.test.isConnected = true
    await app.test.settle()
    #expect(app.server.texts == ["a", "b", "c", "d"])
    #expect(app.server.deliveries.prefix(3).map(\.key) == ids)
    try await app.quit()
    #expect(try scratch.sql("SELECT invalidated FROM entries") == ["1"])
    #expect(Launch(scratch).store.outbox == [])
  }

  @Test func mutationsThatDeclareNoScopeAreReplayedOneAtATime() async throws {
    struct Step: DurableMutationKey {
      static let persistentName = "step"
      func run(parameter text: String) async throws { try await Server.current.receive(text) }
    }
    let first = Launch(scratch, isConnected: false, mutations: [Step.self])
    for text in ["create", "edit"] { MutationObserver(client: first.client, key: Step()).mutate(parameter: text) }
    try await first.quit()

    let app = Launch(scratch, isConnected: false, mutations: [Step.self])
    app.server.update { [clock = app.test.clock] in $0.onDelivery = { _ in try await clock.sleep(for: .seconds(1)) } }
    app.test.isConnected = true
    await app.test.settle()
    #expect(app.server.texts == ["create"])
    await app.test.advance(by: .seconds(1))
    #expect(app.server.texts == ["create", "edit"])
  }

  @Test func mutationInterruptedInFlightIsSentAgainWithItsKey() async throws {
    let first = Launch(scratch)
    first.server.update { [clock = first.test.clock] in $0.onDelivery = { _ in try await clock.sleep(for: .hours(1)) } }
    first.post("a")
    try await first.quit()
    let app = Launch(scratch)
    await app.test.settle()
    #expect(app.server.deliveries.count == 1)
    #expect(app.server.deliveries == first.server.deliveries)
  }

  @Test func offlineLaunchesUseUpNoAttempts() async throws {
    try await queueOffline("a")
    let server = Server()
    server.update { $0.isDown = true }
    for _ in 1...5 {
      let app = Launch(scratch, isConnected: false, server: server)
      await app.test.advance(by: .hours(1))
      #expect(app.store.outbox.map(\.status) == [.pending])
      try await app.quit()
    }
    let app = Launch(scratch, server: server)
    await app.test.advance(by: .hours(1))
    #expect(server.texts == ["a", "a", "a"])
    #expect(app.store.outbox.map(\.status) == [.failed])
  }

  @Test(arguments: [URLError(.notConnectedToInternet), QueryError.offline] as [any Error])
  func launchThatOnlyBelievesItIsOnlineUsesUpNoAttempts(error: any Error) async throws {
    try await queueOffline("a")
    let server = Server()
    server.update { $0.onDelivery = { _ in throw error } }
    let app = Launch(scratch, server: server)
    await app.test.advance(by: .minutes(1))
    #expect(server.texts.count == 13)
    #expect(app.client.mutationCache.pending().map(\.failureCount) == [0] && app.comments == ["old", "a"])
    server.update { $0.onDelivery = nil }
    await app.test.advance(by: .seconds(5))
    #expect(app.store.outbox == [])
  }

  @Test func tryThatIsCutOffByGoingOfflineIsNotCounted() async throws {
    let app = Launch(scratch)
    app.server.update { [test = app.test] server in
      server.isDown = true
      server.onDelivery = { _ in test.isConnected = false }
    }
    let post = app.post("a")
    for _ in 1...5 {
      await app.test.advance(by: .minutes(1))
      app.test.isConnected = true
    }
    await app.test.settle()
    #expect(app.server.texts.count == 6 && post.isPaused && post.failureCount == 0)
  }

  @Test func failureStaysListedUntilRetriedAndBlocksNothing() async throws {
    let first = Launch(scratch)
    first.client.setQueryData(key: Screen.comments, data: ["old"])
    first.server.update { $0.rejected = ["bad"] }
    let bad = first.post("bad")
    first.post("elsewhere", thread: "other")
    first.post("next")
    await first.test.settle()
    #expect(bad.error is Outage)
    #expect(first.server.texts.sorted() == ["bad", "elsewhere", "next"])
    try await first.quit()

    let app = Launch(scratch)
    await app.test.settle()
    let item = try #require(app.store.outbox.first)
    #expect(app.store.outbox.count == 1 && item.status == .failed && item.name == "post")
    #expect(item.reason?.contains("Outage") == true)
    #expect(item.key(as: Post.self) == Post())
    #expect(app.server.texts == [] && app.comments == ["old", "elsewhere", "next"])

    app.test.isConnected = false
    app.store.retry(item.id)
    app.store.retry(item.id)
    await app.test.settle()
    #expect(app.store.outbox.map(\.status) == [.pending] && app.comments == ["old", "elsewhere", "next", "bad"])
    app.test.isConnected = true
    await app.test.settle()
    #expect(app.server.deliveries == first.server.deliveries.filter { $0.text == "bad" })
    #expect(app.store.outbox == [])
  }

  @Test func aRetriedMutationKeepsItsNewPlaceAcrossARelaunch() async throws {
    let first = Launch(scratch)
    first.client.setQueryData(key: Screen.comments, data: ["old"])
    first.server.update { $0.rejected = ["bad"] }
    first.post("bad")
    await first.test.settle()
    first.test.isConnected = false
    first.post("next")
    await first.test.settle()
    first.store.retry(try #require(first.store.outbox.first).id)
    await first.test.settle()
    #expect(first.comments == ["old", "next", "bad"])
    try await first.quit()

    let app = Launch(scratch)
    await app.test.settle()
    #expect(app.server.texts == ["next", "bad"])
  }

  @Test func retryDuringTheFailuresCallbacksIsNotLost() async throws {
    struct Slow: DurableMutationKey {
      static let persistentName = "slow"
      func run(parameter text: String) async throws { try await Server.current.receive(text) }
      func onError(_ error: any Error, parameter: String) async { try? await Server.current.receive("callback") }
    }
    let app = Launch(scratch, mutations: [Slow.self])
    app.server.update { [clock = app.test.clock] server in
      server.rejected = ["a"]
      server.onDelivery = { if $0 == "callback" { try await clock.sleep(for: .seconds(1)) } }
    }
    app.test.start { [client = app.client] in try await client.mutate(Slow(), parameter: "a") }
    await app.test.settle()
    app.server.update { $0.rejected = [] }
    app.store.retry(try #require(app.store.outbox.first).id)
    await app.test.advance(by: .seconds(1))
    #expect(app.server.texts == ["a", "callback", "a"])
    #expect(app.store.outbox == [])
  }

  @Test func discardDropsWaitingFailedAndInFlight() async throws {
    let app = Launch(scratch)
    app.client.setQueryData(key: Screen.comments, data: [String]())
    app.server.update { [clock = app.test.clock] server in
      server.rejected = ["failed"]
      server.onDelivery = { if $0 == "flying" { try await clock.sleep(for: .seconds(1)) } }
    }
    for text in ["failed", "flying", "waiting"] { app.post(text) }
    await app.test.settle()
    for item in app.store.outbox { app.store.discard(item.id) }
    #expect(app.comments == [])
    await app.test.settle()
    #expect(try scratch.sql("SELECT parameter FROM outbox") == [])
    await app.test.advance(by: .seconds(1))
    #expect(app.server.texts == ["failed", "flying"])
    #expect(app.store.outbox == [])
  }

  @Test func supersededAndCancelledMutationsLeaveTheDisk() async throws {
    struct Rename: DurableMutationKey {
      static let persistentName = "rename"
      func scope(for name: String) -> MutationScope { .latest("name") }
      func run(parameter name: String) async throws { try await Server.current.receive(name) }
    }
    let app = Launch(scratch, isConnected: false, mutations: [Rename.self, Post.self])
    let rename = MutationObserver(client: app.client, key: Rename())
    rename.mutate(parameter: "first")
    await app.test.settle()
    for name in ["second", "third"] { rename.mutate(parameter: name) }
    app.post("regret").cancel()
    try await app.quit()
    #expect(try scratch.sql("SELECT parameter FROM outbox") == [#""third""#])
  }

  @Test func unknownAndUndecodableMutationsAreKeptAndReported() async throws {
    struct Changed: DurableMutationKey {
      static let persistentName = "post"
      func run(parameter: Int) async throws { Issue.record("It cannot be decoded, so it cannot run.") }
    }
    let ids = try await queueOffline("a")
    for (types, code) in [([], .unknownMutation), ([Changed.self], .notDecodable)]
      as [([any DurableMutationKey.Type], StoreError.Kind)]
    {
      let app = Launch(scratch, mutations: types)
      app.store.retry(ids[0])
      await app.test.settle()
      #expect(app.store.outbox.map(\.status) == [.unreadable])
      try await app.quit()
      #expect(app.problems == [code])
    }
    let app = Launch(scratch)
    await app.test.settle()
    #expect(app.server.deliveries == [Server.Delivery(text: "a", key: ids[0])])
  }

  @Test func mutationThatCouldNotBeReplayedFailsUnsent() async throws {
    struct OneWay: Codable {
      init() {}
      init(from decoder: any Decoder) throws { throw Outage() }
    }
    struct Upload: DurableMutationKey {
      static let persistentName = "upload"
      func run(parameter: OneWay) async throws { Issue.record("It was not saved, so it must not be sent.") }
    }
    let app = Launch(scratch, mutations: [Upload.self])
    app.client.setQueryData(key: Screen.comments, data: ["old"])
    #expect(await kind { try await app.client.mutate(Upload(), parameter: OneWay()) } == .notEncodable)
    #expect(await kind { try await app.client.mutate(Post(), parameter: "unlisted") } == .unknownMutation)
    #expect(app.server.texts == [] && app.store.outbox == [] && app.comments == ["old"])
  }

  @Test func aTaskThatFollowsTheOutboxLetsATestSettle() async throws {
    let app = Launch(scratch, isConnected: false)
    let follower = app.test.start { [store = app.store] in
      for await items in store.outboxUpdates where !items.isEmpty { return items.count }
      return 0
    }
    await app.test.settle()
    app.post("a")
    #expect(try await follower.value == 1)
  }

  @Test nonisolated func updatesFollowTheOutboxUntilItCloses() async throws {
    let app = await Launch(scratch, isConnected: false)
    var updates = app.store.outboxUpdates.makeAsyncIterator()
    #expect(await updates.next() == [])
    await app.post("a")
    #expect(await updates.next()?.map(\.status) == [.pending])
    app.test.isConnected = true
    #expect(await updates.next() == [])
    try await app.quit()
    #expect(await updates.next() == nil)
  }
}
