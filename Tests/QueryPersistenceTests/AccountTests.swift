import Foundation
import QueryPersistence
import QueryTesting
import Testing

@MainActor struct AccountTests {
  let scratch = Scratch()

  /// Leaves the word "secret" in a row, a free page, the log, the outbox and the pending saves.
  private func launchWithSecrets() async -> Launch {
    // Whatever this SQLite's default, deleted rows must stay in the file for the test to mean anything.
    let storage = SQLiteStorage(account: nil, directory: scratch.directory, setup: "PRAGMA secure_delete = OFF")
    let app = Launch(scratch, isConnected: false, storage: storage)
    for id in 1...40 { app.save(String(repeating: "secret ", count: id * 20), as: id) }
    app.client.setQueryData(SavedSearch(term: "secret"), data: Book(title: ""))
    try? await app.store.flush()
    app.client.removeQueries(filter: .tag("odd"))
    app.post("secret")
    await app.test.settle()
    app.save("secret", as: 100)
    #expect(scratch.files(containing: "secret") == ["default/store.sqlite", "default/store.sqlite-wal"])
    return app
  }

  @Test func wipeLeavesNothing() async throws {
    let app = await launchWithSecrets()
    let damaged = scratch.folder + "/damaged-1"
    try FileManager.default.createDirectory(atPath: damaged, withIntermediateDirectories: true)
    try Data("secret".utf8).write(to: URL(fileURLWithPath: damaged + "/store.sqlite"))

    try await app.store.wipe()
    #expect(try FileManager.default.contentsOfDirectory(atPath: scratch.directory.path) == [])
    #expect([2, 100].map(app.title) == [nil, nil] && app.store.outbox == [])
    app.test.isConnected = true
    await app.test.advance(by: .hours(1))
    #expect(app.server.texts == [] && scratch.files == [])

    app.save("Afterwards", as: 1)
    try await app.quit()
    #expect(Launch(scratch).title(1) == "Afterwards")
  }

  @Test func wipeScrubsAFileThatAnotherProcessHasOpen() async throws {
    let app = await launchWithSecrets()
    let widget = Launch(scratch)
    #expect(widget.title(2) != nil)
    try await app.store.wipe()
    #expect(scratch.files.contains("default/store.sqlite"))
    #expect(scratch.files(containing: "secret") == [])
    #expect(widget.title(4) == nil && widget.problems == [])
  }

  @Test func wipeThatIsLockedOutThrowsAndFinishesLater() async throws {
    let app = Launch(scratch, storage: SQLiteStorage(account: nil, directory: scratch.directory, busyTimeout: 0))
    app.save("secret", as: 1)
    try await app.store.flush()
    let other = OtherConnection(scratch.database)
    try other.run("BEGIN")
    try other.run("SELECT * FROM entries")
    #expect(await kind { try await app.store.wipe() } == .locked)
    #expect(app.title(1) == nil)
    try other.run("COMMIT")
    await app.test.advance(by: .seconds(5))
    #expect(scratch.files(containing: "secret") == [])
  }

  @Test func fetchFromBeforeAWipeCannotWrite() async throws {
    let app = Launch(scratch)
    let request = QueryRequest(key: Screen.shelf(owner: "ann")) { [clock = app.test.clock] in
      try? await clock.sleep(for: .seconds(1))
      QueryContext.current?.client?.setQueryData(SavedBook(id: 1), data: Book(title: "secret"))
      return Book(title: "secret")
    }
    app.test.start { [client = app.client] in try await client.fetchQuery(request) }
    await app.test.settle()
    try await app.store.wipe()
    await app.test.advance(by: .minutes(1))
    #expect(scratch.files == [])
  }

  @Test func clearReachesTheDiskAndAClosedStoreCanBeWiped() async throws {
    let app = await launchWithSecrets()
    app.client.clear()
    #expect(app.title(2) == nil)
    await app.test.settle()
    #expect(scratch.files == [])

    app.save("secret", as: 1)
    try await app.quit()
    app.client.setQueryData(key: "later", data: 1)
    try await app.store.wipe()
    #expect(scratch.files == [] && app.client.getQueryData(key: "later") == 1)
  }

  @Test func switchingAccountsMixesNothing() async throws {
    let app = Launch(scratch, account: "ann", isConnected: false)
    let book = app.observe(1)
    app.save("Ann's", as: 1)
    app.post("from Ann")

    app.client.persist(account: "bob", in: scratch.directory, mutations: [Post.self])
    #expect(book.data == nil)
    app.save("Bob's", as: 1)
    app.test.isConnected = true
    await app.test.settle()
    #expect(app.server.texts == [] && app.client.store?.outbox == [])
    try await app.client.store?.flush()
    #expect(scratch.files(containing: "Ann").allSatisfy { $0.hasPrefix("account-ann/") })

    app.client.persist(account: "ann", in: scratch.directory, mutations: [Post.self])
    #expect(book.data?.title == "Ann's")
    await app.test.settle()
    #expect(app.server.texts == ["from Ann"])
    try await app.client.store?.wipe()
    #expect(Launch(scratch, account: "bob").title(1) == "Bob's")
  }

  @Test func persistingAgainChangesNothingAndClosingDetaches() async throws {
    let app = Launch(scratch)
    app.client.setQueryData(key: "memory", data: 1)
    app.client.persist(in: scratch.directory)
    #expect(app.client.getQueryData(key: "memory") == 1)
    try await app.quit()
    #expect(app.client.store == nil && app.client.getQueryData(key: "memory", as: Int.self) == nil)
  }

  @Test func anyAccountNameGetsItsOwnFolder() async throws {
    let accounts = [nil, "", "default", "ann", "Ann", "_41nn", "../ann", "a/b?c#d%00", "ann@example.com", "ü\0"]
    for (index, account) in accounts.enumerated() {
      let app = Launch(scratch, account: account)
      app.save("\(index)", as: 1)
      try await app.quit()
    }
    #expect(accounts.map { Launch(scratch, account: $0).title(1) } == accounts.indices.map { "\($0)" })
    let folders = try FileManager.default.contentsOfDirectory(atPath: scratch.directory.path)
    #expect(Set(folders.map { $0.lowercased() }).count == accounts.count)
  }
}
