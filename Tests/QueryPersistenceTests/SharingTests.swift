import Foundation
import QueryPersistence
import QueryTesting
import Testing

/// Two clients on one store stand for two processes: they share only its files.
@MainActor struct SharingTests {
  let scratch = Scratch()

  /// SQLite refuses an exclusive lock while any other connection has the file open in write-ahead mode.
  private var isUnlocked: Bool {
    let other = OtherConnection(scratch.database)
    return (try? ["PRAGMA locking_mode = EXCLUSIVE", "BEGIN EXCLUSIVE"].map(other.run)) != nil
  }

  @Test func widgetAndAppSeeEachOthersData() async throws {
    let (app, widget) = (Launch(scratch), Launch(scratch))
    app.save("From the app", as: 1)
    widget.save("From the widget", as: 2)
    for process in [app, widget] { await process.test.advance(by: .milliseconds(250)) }
    #expect(widget.title(1) == "From the app")
    #expect(app.title(2) == "From the widget")
  }

  @Test func appTakesInLaterRowsAsItReturnsToTheForeground() async throws {
    let storage = WatchedStorage(scratch)
    let app = Launch(scratch, isConnected: false, storage: storage)
    for id in 1...3 { app.save("From the app", as: id) }
    app.client.setQueryData(key: Screen.comments, data: ["old"])
    app.post("queued")
    let (book, empty) = (app.observe(1), app.observe(4))
    var titles: [String?] = []
    book.onChange { titles.append($0.data?.title) }
    app.test.isAppActive = false
    await app.test.advance(by: .seconds(120))

    let widget = Launch(scratch, after: 60, options: QueryStore.Options(sendsOutbox: false))
    for id in [1, 4] { widget.save("Later", as: id) }
    widget.client.setQueryData(key: SavedBook(id: 2), data: Book(title: "Earlier"), updatedAt: Launch.firstDay - 60)
    widget.client.setQueryData(key: Screen.comments, data: ["new"])
    try await widget.quit()

    let readsBefore = storage.log.entryReads
    app.test.isAppActive = true
    await app.test.settle()
    #expect(book.data?.title == "Later" && empty.data?.title == "Later" && !titles.contains(nil))
    #expect(app.client.getQuery(key: SavedBook(id: 1))?.dataUpdatedAt == Launch.firstDay + 60)
    #expect([2, 3].map(app.title) == ["From the app", "From the app"] && app.comments == ["new", "queued"])
    #expect(storage.log.entryReads - readsBefore == 3)
  }

  @Test func rowFromBeforeTheDateWasSetBackDoesNotReplaceLaterData() async throws {
    let earlier = Launch(scratch, after: 3600)
    for id in 1...2 { earlier.save("Old", as: id) }
    try await earlier.quit()

    let app = TestQueryClient(date: Launch.firstDay)
    for id in 1...2 { app.client.setQueryData(SavedBook(id: id), data: Book(title: "New")) }
    app.client.persist(in: scratch.directory)
    app.isAppActive = false
    await app.settle()
    let widget = Launch(scratch, after: 3601)
    widget.save("From the widget", as: 2)
    try await widget.quit()

    app.isAppActive = true
    await app.settle()
    #expect([1, 2].map { app.client.getQueryData(SavedBook(id: $0))?.title } == ["New", "From the widget"])
  }

  @Test func noLockIsHeldWhileIdleEvenWithAnOutbox() async throws {
    let app = Launch(scratch, isConnected: false)
    app.post("unsent")
    await app.test.settle()
    #expect(!isUnlocked)
    await app.test.advance(by: .seconds(1))
    #expect(isUnlocked)

    _ = app.title(1)
    #expect(!isUnlocked)
    try await app.store.flush()
    #expect(isUnlocked)

    _ = app.title(2)
    app.test.isAppActive = false
    await app.test.settle()
    #expect(isUnlocked)
    _ = app.title(3)
    await app.test.settle()
    #expect(isUnlocked)
  }

  @Test func widgetQueuesAndTheAppSends() async throws {
    let app = Launch(scratch)
    let widget = Launch(scratch, options: QueryStore.Options(sendsOutbox: false))
    #expect(await kind { try await widget.client.mutate(Post(), parameter: "a") } == .leftForSender)
    try await widget.store.flush()
    #expect(widget.store.outbox.map(\.status) == [.pending])
    app.test.isAppActive = false
    app.test.isAppActive = true
    await app.test.settle()
    #expect(app.server.texts == ["a"] && widget.server.texts == [])
  }

  @Test func widgetShowsQueuedEditsOnceUntilTheAppHasSentThem() async throws {
    let options = QueryStore.Options(sendsOutbox: false)
    let intent = Launch(scratch, options: options)
    intent.client.setQueryData(key: Screen.comments, data: ["old"])
    _ = try? await intent.client.mutate(Post(), parameter: "a")
    #expect(intent.comments == ["old", "a"])
    try await intent.store.flush()
    #expect(intent.comments == ["old", "a"])
    let timeline = Launch(scratch, options: options)
    #expect(timeline.comments == ["old", "a"] && timeline.client.mutationCache.pending().isEmpty)

    let app = Launch(scratch, isConnected: false)
    #expect(app.comments == ["old", "a"])
    app.test.isConnected = true
    try await app.quit()
    for widget in [intent, timeline] {
      try await widget.store.flush()
      #expect(widget.comments == ["old", "a"] && widget.store.outbox == [] && widget.server.texts == [])
    }
  }

  @Test(arguments: ["discarded", "wiped", "taken over"]) func queuedEditFollowsItsMutation(ending: String) async throws
  {
    let sender = Launch(scratch, isConnected: false)
    sender.client.setQueryData(key: Screen.comments, data: ["old"])
    sender.post("a")
    try await sender.store.flush()
    let other = Launch(scratch, isConnected: false)
    #expect(other.comments == ["old", "a"])
    if ending == "discarded" { sender.store.discard(try #require(sender.store.outbox.first).id) }
    try await sender.quit()
    if ending == "wiped" {
      try await other.store.wipe()
      other.client.setQueryData(key: Screen.comments, data: ["old"])
    }
    try await other.store.flush()
    #expect(other.comments == (ending == "taken over" ? ["old", "a"] : ["old"]))
  }

  @Test func widgetsOlderMutationGoesBeforeTheAppsNewOne() async throws {
    let app = Launch(scratch)
    let widget = Launch(scratch, options: QueryStore.Options(sendsOutbox: false))
    widget.post("older")
    await widget.test.settle()
    app.post("newer")
    await app.test.settle()
    #expect(app.server.texts == ["older", "newer"])
  }

  @Test func widgetsOlderIntentDoesNotSupersedeTheApps() async throws {
    struct Rename: DurableMutationKey {
      static let persistentName = "rename"
      func scope(for name: String) -> MutationScope { .latest("name") }
      func run(parameter name: String) async throws { try await Server.current.receive(name) }
    }
    let app = Launch(scratch, after: 1, mutations: [Rename.self])
    let widget = Launch(scratch, mutations: [Rename.self], options: QueryStore.Options(sendsOutbox: false))
    _ = try? await widget.client.mutate(Rename(), parameter: "older")
    await widget.test.settle()
    try await app.client.mutate(Rename(), parameter: "newer")
    #expect(app.server.texts.last == "newer")
  }

  @Test func ofTwoWillingProcessesOneSendsEverything() async throws {
    let sender = Launch(scratch, isConnected: false)
    sender.post("a")
    await sender.test.settle()
    let other = Launch(scratch)
    #expect(await kind { try await other.client.mutate(Post(), parameter: "b") } == .leftForSender)
    await other.test.settle()
    sender.test.isConnected = true
    await sender.test.settle()
    #expect(sender.server.texts == ["a", "b"] && other.server.texts == [])

    // With nothing left to send, it has let go.
    try await other.client.mutate(Post(), parameter: "c")
    #expect(other.server.texts == ["c"])
  }

  @Test func anotherProcessTakesOverWhenTheSenderHasGone() async throws {
    let sender = Launch(scratch, isConnected: false)
    sender.post("a")
    await sender.test.settle()
    let other = Launch(scratch)
    try await sender.quit()
    try await other.store.flush()
    await other.test.settle()
    #expect(other.server.texts == ["a"])
  }
}
