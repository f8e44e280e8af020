import Foundation
import QueryPersistence
import QueryTesting
import Testing

/// Runs the next hook, if any, as it is decoded.
private struct Counted: Codable {
  static let decodeCount = Locked(0)
  static let duringDecoding = Locked<(@Sendable () -> Void)?>(nil)

  init() {}

  init(from decoder: any Decoder) throws {
    // Bounded, so that reading again after every change fails the test rather than hangs it.
    let count = Self.decodeCount.withLock { count in
      count += 1
      return count
    }
    if count < 10 { Self.duringDecoding.withLock { $0 }?() }
  }
}

private struct CountedKey: PersistentQueryKey {
  static let persistentName = "counted"
  func run() async throws -> Counted { Counted() }
}

/// The disk shows what the screen showed.
@MainActor struct ScreenAndDiskTests {
  enum Reply: CaseIterable { case none, value, edit }

  let scratch = Scratch()

  private func like(replying reply: Reply = .none, scope: MutationScope = .unordered) -> MutationRequest<Void, Void> {
    MutationRequest(
      scope: scope, optimisticUpdate: { _, cache in cache.edit(SavedBook(id: 1)) { $0.likes += 1 } },
      write: { _, _, cache in
        if reply == .value { cache.set(SavedBook(id: 1), to: Book(title: "Saved", likes: 7)) }
        if reply == .edit { cache.edit(SavedBook(id: 1)) { $0.likes = 7 } }
      }, perform: { _ in })
  }

  private func relaunchOffline(_ app: Launch) async throws -> Launch {
    try await app.quit()
    return Launch(scratch, isConnected: false)
  }

  @Test(arguments: Reply.allCases, [true, false])
  func aConfirmedChangeIsThereAfterARelaunch(reply: Reply, isInMemory: Bool) async throws {
    let app = Launch(scratch)
    app.save("Saved", as: 1)
    if !isInMemory { app.client.lifecycle.reportMemoryPressure() }
    try await app.client.mutate(like(replying: reply), parameter: ())
    let next = try await relaunchOffline(app)
    #expect(next.client.getQueryData(SavedBook(id: 1))?.likes == (reply == .none ? 1 : 7))
    #expect(next.isInvalidated(SavedBook(id: 1)) == (reply == .none))
  }

  @Test(arguments: Reply.allCases, [true, false])
  func aChangeBeneathAnUnsentEditIsSavedWithoutIt(reply: Reply, isCancelled: Bool) async throws {
    let app = Launch(scratch)
    app.save("Saved", as: 1)
    let blocker = MutationRequest<Void, Void>(
      scope: "slow", perform: { [clock = app.test.clock] _ in try await clock.sleep(for: .hours(1)) })
    MutationObserver(client: app.client, request: blocker).mutate()
    let unsent = MutationObserver(client: app.client, request: like(scope: "slow"))
    unsent.mutate()
    try await app.client.mutate(like(replying: reply), parameter: ())
    if isCancelled { #expect(unsent.cancel()) }
    let next = try await relaunchOffline(app)
    #expect(next.client.getQueryData(SavedBook(id: 1))?.likes == (reply == .none ? 1 : 7))
  }

  @Test func aFailedFetchLeavesARowStaleButNotInvalidated() async throws {
    let app = Launch(scratch)
    app.save("Saved", as: 1)
    app.server.update { $0.isDown = true }
    await app.client.refetchQueries()
    let next = try await relaunchOffline(app)
    #expect(next.observe(1).isStale)
    #expect(next.isInvalidated(SavedBook(id: 1)) == false)
  }

  /// Each is false of the entry in memory, and true of what is known of a row that is only on disk.
  nonisolated static let conditions: [QueryFilter] = [
    .all.active(false), .all.stale(), .type(SavedBook.self).where { $0.data == nil },
  ]

  @Test(arguments: conditions, [true, false])
  func aConditionSparesTheRowOfAnEntryThatItDidNotPick(filter: QueryFilter, removes: Bool) async throws {
    let app = Launch(scratch)
    app.save("Open", as: 1)
    app.save("On disk", as: 2)
    let screen = app.observe(1)
    app.client.lifecycle.reportMemoryPressure()
    if removes { app.client.removeQueries(filter: filter) } else { await app.client.invalidateQueries(filter: filter) }
    #expect(screen.data?.title == "Open")
    let next = try await relaunchOffline(app)
    #expect(next.isInvalidated(SavedBook(id: 1)) == false)
    #expect(next.isInvalidated(SavedBook(id: 2)) == (removes ? nil : true))
  }

  @Test func aConditionReachesTheRowOfAnEntryThatItPicked() async throws {
    let app = Launch(scratch)
    app.save("Open", as: 1)
    app.save("Closed", as: 2)
    let screen = app.observe(1)
    app.client.removeQueries(filter: .all.active())
    #expect(screen.data == nil)
    let next = try await relaunchOffline(app)
    #expect([next.title(1), next.title(2)] == [nil, "Closed"])
  }

  @Test func aRowIsDecodedOnceWhateverElseChangesMeanwhile() async throws {
    let app = Launch(scratch)
    app.client.setQueryData(CountedKey(), data: Counted())
    let next = try await relaunchOffline(app)
    Counted.decodeCount.withLock { $0 = 0 }
    Counted.duringDecoding.withLock { [client = next.client] hook in
      hook = {
        client.setQueryData(SavedBook(id: 1), data: Book(title: "Other"))
        client.removeQueries(filter: .tag("odd"))
      }
    }
    defer { Counted.duringDecoding.withLock { $0 = nil } }
    #expect(next.client.getQueryData(CountedKey()) != nil)
    #expect(Counted.decodeCount.withLock { $0 } == 1)
  }

  @Test func anObserverThatIsNotSubscribedShowsASavedRow() async throws {
    let app = Launch(scratch)
    app.save("Saved", as: 1)
    try await app.quit()
    let next = Launch(scratch)
    let reader = QueryObserver(client: next.client, key: SavedBook(id: 1))
    #expect(reader.data?.title == "Saved")
    await next.test.settle()
    #expect(next.server.fetchCount == 0)
  }

  @Test(arguments: [true, false])
  func anOpenScreenLoadsForTheNextAccount(closesFirst: Bool) async throws {
    let app = Launch(scratch, account: "ann")
    let screen = app.observe(1)
    await app.test.settle()
    app.server.update { $0.title = "Bob's" }
    if closesFirst { try await app.quit() }
    let store = app.client.persist(account: "bob", in: scratch.directory)
    #expect(screen.data == nil)
    await app.test.settle()
    #expect(screen.data?.title == "Bob's")
    #expect(app.server.fetchCount == 2)
    try await store.close()
  }
}
