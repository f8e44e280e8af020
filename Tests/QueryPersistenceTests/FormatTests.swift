import Foundation
import QueryPersistence
import QueryTesting
import Testing

/// The fixture was written by the first release, and is never written again.
@MainActor struct FormatTests {
  let scratch = Scratch()

  init() throws {
    let fixture = URL(fileURLWithPath: #filePath).deletingLastPathComponent()
      .appendingPathComponent("Fixtures/store-version-1.sqlite")
    try scratch.writeDatabase(try Data(contentsOf: fixture))
  }

  @Test func version1EntriesOpen() async throws {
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

  @Test func version1OutboxIsSent() async throws {
    let keys = try scratch.sql("SELECT id FROM outbox WHERE failure IS NULL ORDER BY position")
    let app = Launch(scratch)
    await app.test.settle()
    #expect(app.server.texts == ["first", "second"])
    #expect(app.server.deliveries.map(\.key?.uuidString) == keys)
    #expect(app.store.outbox.map(\.status) == [.failed])
    #expect(app.store.outbox.first?.parameter(of: Post.self) == "rejected")
  }

  @Test func newStoreHasTheSchemaOfAMigratedOne() async throws {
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
