import Foundation
import QueryPersistence
import QueryTesting
import Testing

/// Each fixture was written by the release that introduced its version, and is never written again.
@MainActor struct FormatTests {
  let scratch = Scratch()

  @Test(arguments: [1, 2]) func entriesOpen(version: Int) async throws {
    try scratch.installFixture(version: version)
    let app = Launch(scratch, after: 60, isConnected: false)
    await app.client.invalidateQueries(filter: .key("books"))
    app.client.removeQueries(filter: .tag("even"))
    try await app.store.flush()
    #expect(app.client.getQueryData(SavedBook(id: 1)) == Book(title: "Dune", likes: 3))
    #expect(app.client.getQuery(key: SavedBook(id: 1))?.dataUpdatedAt == Launch.firstDay)
    #expect((1...3).map { app.isInvalidated(SavedBook(id: $0)) } == [false, nil, true])
    #expect(app.isInvalidated(SavedSearch(term: "caf\u{E9}")) == true)
    #expect(app.client.getQueryData(Feed()) == InfiniteData(pages: [["a"], ["b"]], pageParams: [0, 1]))
    #expect(app.comments == ["old", "first", "second"])
    #expect(app.problems == [])
  }

  @Test func pagesOpenWithTheirNotesAndStamps() async throws {
    try scratch.installFixture(version: 2)
    let wall = Wall(newest: 27, noteSize: 1, id: try #require(UUID(uuidString: "00000000-0000-0000-0000-000000000001")))
    let timeline = Timeline(wall: wall.id, merges: true)
    let app = Launch(scratch, after: 60)
    // It was only on disk when a note was removed, and its copy of note 19 is later than the timeline's.
    #expect(app.isStale(SavedNote(id: 19)) == true)
    let list = app.observe(timeline)
    #expect(list.data?.rows.map(\.id) == [27, 26, 25, 24, 20, 19, 18, 17, 16, 15, 14] && !list.isStale)
    #expect(list.data?.rows.map(\.likes).max() == 4 && list.data?.pageParams == [nil, nil, 16])
    try await list.fill(try #require(list.gap(after: Note(id: 24))))
    #expect(wall.counts.requests == [23] && app.problems == [])
  }

  @Test(arguments: [1, 2]) func outboxIsSent(version: Int) async throws {
    try scratch.installFixture(version: version)
    let keys = try scratch.sql("SELECT id FROM outbox WHERE failure IS NULL ORDER BY position")
    let app = Launch(scratch)
    await app.test.settle()
    #expect(app.server.texts == ["first", "second"])
    #expect(app.server.deliveries.map(\.key?.uuidString) == keys)
    #expect(app.store.outbox.map(\.status) == [.failed])
    #expect(app.store.outbox.first?.parameter(of: Post.self) == "rejected")
  }

  @Test func migrationKeepsEveryRowAndPutsTheOutboxInDoubt() async throws {
    try scratch.installFixture(version: 1)
    let queries = [
      "SELECT json_array(id, name, key, version, path, updated_at, invalidated, last_use, size) FROM entries",
      "SELECT json_array(entry, hex(validators), hex(value)) FROM contents", "SELECT entry || tag FROM tags",
      "SELECT json_array(position, id, name, hex(key), hex(parameter), queued_at, failure) FROM outbox",
    ]
    let before = try queries.map(scratch.sql)
    #expect(
      try SQLiteStorage(account: nil, directory: scratch.directory).outbox().map(\.isInDoubt) == [true, true, true])
    #expect(try scratch.sql("PRAGMA user_version") == ["2"])
    #expect(try queries.map(scratch.sql) == before)
    #expect(try scratch.sql("SELECT DISTINCT stale FROM entries") == ["0"])
  }

  /// A kill leaves the old file, and some part of the migration's log.
  @Test func migrationKilledAtAnyPointIsFinishedByTheNextLaunch() async throws {
    try scratch.installFixture(version: 1)
    let storage = SQLiteStorage(account: nil, directory: scratch.directory)
    let mutations = try storage.outbox()
    let log = withExtendedLifetime(storage) { scratch.bytes(of: scratch.database + "-wal") }
    try #require(log.count > Scratch.pageSize)

    for length in Array(stride(from: 0, to: log.count, by: 1500)) + [log.count] {
      let killed = Scratch()
      try killed.installFixture(version: 1)
      try log.prefix(length).write(to: URL(fileURLWithPath: killed.database + "-wal"))
      let app = Launch(killed, isConnected: false)
      #expect(app.store.outbox.map(\.id) == mutations.map(\.id))
      #expect(app.title(1) == "Dune" && app.problems == [])
      try await app.quit()
    }
  }

  @Test func outboxCommitsAreFlushedToTheDrive() async throws {
    let spy = """
      CREATE TABLE IF NOT EXISTS seen (settings);
      CREATE TEMP TRIGGER spy AFTER INSERT ON outbox BEGIN
        INSERT INTO seen SELECT fullfsync || ' ' || synchronous FROM pragma_fullfsync, pragma_synchronous;
      END
      """
    let app = Launch(scratch, storage: SQLiteStorage(account: nil, directory: scratch.directory, setup: spy))
    app.post("a")
    try await app.quit()
    #expect(try scratch.sql("SELECT settings FROM seen") == ["1 2"])
  }

  @Test func newStoreHasTheSchemaOfAMigratedOne() async throws {
    try scratch.installFixture(version: 1)
    let new = Scratch()
    for place in [scratch, new] {
      let app = Launch(place, isConnected: false)
      app.save("Saved", as: 9)
      try await app.quit()
    }
    for sql in ["SELECT sql FROM sqlite_master ORDER BY name", "PRAGMA user_version", "PRAGMA application_id"] {
      #expect(try new.sql(sql) == scratch.sql(sql))
    }
    #expect(try new.sql("PRAGMA auto_vacuum") == ["1"] && new.sql("PRAGMA journal_mode") == ["wal"])
  }
}
