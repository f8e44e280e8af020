import Foundation
import QueryPersistence
import QueryTesting
import Testing

@MainActor struct FailureTests {
  let scratch = Scratch()

  private func storage(busyTimeout: Int32 = 0, setup: String = "") -> SQLiteStorage {
    SQLiteStorage(account: nil, directory: scratch.directory, busyTimeout: busyTimeout, setup: setup)
  }

  private func populate() async throws {
    let app = Launch(scratch, isConnected: false)
    for id in 1...2 { app.save("Saved", as: id) }
    app.post("unsent")
    try await app.quit()
  }

  /// What every failure has in common: a clear error, a working cache, and no mutation sent unsaved.
  private func expectRefusal(_ app: Launch, with expected: StoreError.Kind) async throws {
    #expect(try await app.client.fetchQuery(SavedBook(id: 9)).title == "From the server")
    #expect(await kind { try await app.store.flush() } == expected)
    #expect(await kind { try await app.client.mutate(Post(thread: "new"), parameter: "new") } == expected)
    await app.test.settle()
    #expect(app.title(9) == "From the server")
    #expect(!app.server.texts.contains("new"))
    #expect(Set(app.problems) == [expected])
    #expect(app.store.problems.allSatisfy { $0.description.contains(scratch.database) })
  }

  @Test func folderThatCannotBeMade() async throws {
    // Unlike a file mode, this stops root too.
    try Data().write(to: scratch.directory)
    try await expectRefusal(Launch(scratch), with: .notWritable)
  }

  @Test func readOnlyStoreStillServesItsRows() async throws {
    try await populate()
    let app = Launch(
      scratch, isConnected: true, options: .init(sendsOutbox: false), storage: storage(setup: "PRAGMA query_only = 1"))
    #expect(app.title(1) == "Saved")
    try await expectRefusal(app, with: .notWritable)
    app.client.removeQueries(filter: .key(SavedBook(id: 2)))
    await app.test.advance(by: .seconds(10))
    #expect(app.title(2) == nil)
  }

  @Test func lockedFileIsWrittenOnceItIsFree() async throws {
    try await populate()
    let other = OtherConnection(scratch.database)
    try other.run("BEGIN IMMEDIATE")
    let app = Launch(scratch, storage: storage())
    #expect(app.title(1) == "Saved")
    try await expectRefusal(app, with: .locked)
    try other.run("COMMIT")
    await app.test.advance(by: .seconds(5))
    #expect(try scratch.sql("SELECT count(*) FROM entries UNION ALL SELECT count(*) FROM outbox") == ["3", "0"])
    #expect(app.server.texts == ["unsent"])
  }

  @Test func outboxThatIsLockedAtLaunchIsSentLaterAndFirst() async throws {
    try await populate()
    var other: OtherConnection? = OtherConnection(scratch.database)
    for sql in ["PRAGMA locking_mode = EXCLUSIVE", "BEGIN EXCLUSIVE"] { try other?.run(sql) }
    let app = Launch(scratch, storage: storage())
    #expect(app.title(1) == nil && app.problems == [.locked])
    other = nil
    app.post("newer")
    await app.test.settle()
    #expect(app.server.texts == ["unsent", "newer"])
  }

  @Test func fullDiskRefusesValuesButNotRemovalsOrWhatFits() async throws {
    try await populate()
    // SQLite then fails as it does on a full disk.
    let app = Launch(scratch, isConnected: false, storage: storage(setup: "PRAGMA max_page_count = 1"))
    let large = String(repeating: "x", count: 100_000)
    app.save(large, as: 1)
    app.client.removeQueries(filter: .key(SavedBook(id: 2)))
    #expect(await kind { try await app.store.flush() } == .diskFull)
    #expect(await kind { try await app.client.mutate(Post(), parameter: large) } == .diskFull)
    app.post("small")
    #expect(app.title(1) == large)
    try await app.quit()

    let next = Launch(scratch)
    #expect([1, 2].map(next.title) == ["Saved", nil] && next.isInvalidated(SavedBook(id: 1)) == true)
    await next.test.settle()
    #expect(next.server.texts == ["unsent", "small"])
  }

  @Test func longFailureHoldsNoValuesAndLeavesNothingLookingFresh() async throws {
    try await populate()
    let other = OtherConnection(scratch.database)
    try other.run("BEGIN IMMEDIATE")
    let app = Launch(scratch, isConnected: false, storage: storage())
    for id in 1...1100 { app.save("Newer", as: id) }
    #expect(await kind { try await app.store.flush() } == .locked)
    try other.run("COMMIT")
    try await app.quit()
    #expect(try scratch.sql("SELECT invalidated FROM entries") == ["1", "1"])
  }

  @Test(arguments: ["not a database", "truncated", "somebody else's", "table missing"])
  func damagedFileIsSetAside(damage: String) async throws {
    try await populate()
    switch damage {
    case "not a database": try scratch.writeDatabase(Data(repeating: 65, count: 5000))
    case "truncated": try scratch.writeDatabase(scratch.bytes(of: scratch.database).prefix(6000))
    case "somebody else's": try scratch.sql("PRAGMA application_id = 7")
    default: try scratch.sql("DROP TABLE contents")
    }
    let damaged = scratch.bytes(of: scratch.database)
    let app = Launch(scratch)
    #expect(app.title(1) == nil)
    app.save("New", as: 1)
    try await app.quit()
    #expect(app.problems == [.damaged])
    let copy = try #require(scratch.files.first { $0.contains("damaged-") && $0.hasSuffix(".sqlite") })
    if damage != "table missing" { #expect(scratch.bytes(of: scratch.directory.path + "/" + copy) == damaged) }
    #expect(Launch(scratch).title(1) == "New")
  }

  @Test func newerFormatIsLeftUntouched() async throws {
    // Copied while open, so that the new version is only in the log, as after a kill.
    let source = Scratch()
    let first = Launch(source)
    first.save("Saved", as: 1)
    try await first.quit()
    let later = OtherConnection(source.database)
    try later.run("PRAGMA user_version = 3")
    try scratch.writeDatabase(source.bytes(of: source.database))
    try source.bytes(of: source.database + "-wal").write(to: URL(fileURLWithPath: scratch.database + "-wal"))
    withExtendedLifetime(later) {}
    var contents: [Data] { ["", "-wal"].map { scratch.bytes(of: scratch.database + $0) } }
    let before = contents

    let app = Launch(scratch)
    #expect(app.title(1) == nil)
    try await expectRefusal(app, with: .newerFormat)
    #expect(await kind { try await app.store.wipe() } == .newerFormat)
    #expect(contents == before)
  }

  @Test func emptyFileIsANewStore() async throws {
    try scratch.writeDatabase(Data())
    let app = Launch(scratch)
    app.save("Saved", as: 1)
    try await app.quit()
    #expect(app.problems == [] && Launch(scratch).title(1) == "Saved")
  }
}
