import Foundation
import QueryPersistence
import QueryTesting
import Testing

@MainActor struct WritingTests {
  let scratch = Scratch()

  @Test func burstCostsOneWriteOfWhatChanged() async throws {
    let storage = WatchedStorage(scratch)
    let app = Launch(scratch, storage: storage)
    for id in 0..<50 { app.save("First", as: id) }
    try await app.store.flush()
    for count in 1...1000 { app.save("\(count)", as: 7) }
    await app.test.advance(by: .milliseconds(249))
    #expect(storage.log.writes == 1)
    await app.test.advance(by: .milliseconds(1))
    #expect(storage.log.writes == 2)
    #expect(storage.log.savedKeys.dropFirst(50) == [#"{"id":7}"#])
    #expect(!storage.log.wroteOnMainThread)
    #expect(Launch(scratch).title(7) == "1000")
  }

  @Test func invalidatingRewritesNoValue() async throws {
    let storage = WatchedStorage(scratch)
    let app = Launch(scratch, storage: storage)
    app.save("Saved", as: 1)
    try await app.store.flush()
    await app.client.invalidateQueries(filter: .all.where { $0.data != nil })
    try await app.quit()
    #expect(storage.log.savedKeys.count == 1)
    #expect(Launch(scratch).isInvalidated(SavedBook(id: 1)) == true)
  }

  @Test func openingReadsNoEntryAndAKeyFilterScansNone() async throws {
    let first = Launch(scratch)
    for id in 0..<50 { first.save("Saved", as: id) }
    try await first.quit()
    let storage = WatchedStorage(scratch)
    let app = Launch(scratch, storage: storage)
    await app.client.invalidateQueries(key: SavedBook(id: 3))
    try await app.store.flush()
    #expect(app.isInvalidated(SavedBook(id: 3)) == true)
    #expect(storage.log.entryReads == 1)
    #expect(storage.log.scans == 0)
  }

  @Test func leavingTheForegroundWritesAtOnce() async throws {
    let app = Launch(scratch)
    app.save("Before", as: 1)
    app.test.isAppActive = false
    await app.test.settle()
    #expect(try scratch.sql("SELECT count(*) FROM entries") == ["1"])
    app.save("In the background", as: 2)
    await app.test.settle()
    #expect(try scratch.sql("SELECT count(*) FROM entries") == ["2"])
  }

  @Test func idleStoreSetsNoTimer() async throws {
    let app = Launch(scratch)
    app.save("Saved", as: 1)
    await app.test.advance(by: .hours(1))
    #expect(app.test.pendingTimerCount == 0)
  }

  @Test func changesMadeDuringAWriteAreNeitherLostNorUndone() async throws {
    let storage = WatchedStorage(scratch)
    let app = Launch(scratch, storage: storage)
    for id in 1...2 { app.save("Old", as: id) }
    storage.duringNextWrite { [client = app.client] in
      client.setQueryData(SavedBook(id: 1), data: Book(title: "New"))
      client.lifecycle.reportMemoryPressure()
      _ = client.getQueryData(SavedBook(id: 2))
    }
    app.client.lifecycle.reportMemoryPressure()
    await app.client.invalidateQueries()
    try await app.store.flush()
    try await app.quit()
    let next = Launch(scratch)
    #expect(next.title(1) == "New")
    #expect([1, 2].map { next.isInvalidated(SavedBook(id: $0)) } == [false, true])
  }

  @Test func maxAgeMakesAMissAndDeletes() async throws {
    let options = QueryStore.Options(maxAge: .hours(1))
    let first = Launch(scratch, options: options)
    first.save("Old", as: 1)
    await first.test.advance(by: .seconds(10))
    first.save("Young", as: 2)
    try await first.quit()
    let app = Launch(scratch, after: 3605, options: options)
    #expect([1, 2].map(app.title) == [nil, "Young"])
    try await app.quit()
    #expect(try scratch.sql("SELECT key FROM entries") == [#"{"id":2}"#])
  }

  @Test func leastRecentlyUsedGoesFirst() async throws {
    let options = QueryStore.Options(sizeBudget: 3500)
    let text = String(repeating: "x", count: 1000)
    let first = Launch(scratch, options: options)
    for id in 1...3 { first.save(text, as: id) }
    try await first.quit()
    // Earlier by the calendar, which must not matter.
    let second = Launch(scratch, after: -1000, options: options)
    _ = second.title(1)
    second.save(text, as: 4)
    try await second.quit()
    #expect((1...4).filter { Launch(scratch).title($0) != nil } == [1, 3, 4])
    #expect(try scratch.sql("SELECT size FROM totals") == scratch.sql("SELECT sum(size) FROM entries"))
    #expect(try scratch.sql("SELECT count(*) FROM contents UNION ALL SELECT count(*) FROM tags") == ["3", "3"])
  }

  @Test func valueOverTheBudgetEvictsNothingAndOutdatesItsRow() async throws {
    let first = Launch(scratch, options: QueryStore.Options(sizeBudget: 500))
    for id in 1...2 { first.save("Small", as: id) }
    try await first.store.flush()
    first.save(String(repeating: "x", count: 1000), as: 1)
    try await first.quit()
    #expect(first.problems == [.tooLarge])
    let app = Launch(scratch)
    #expect([1, 2].map { app.isInvalidated(SavedBook(id: $0)) } == [true, false])
  }

  @Test(arguments: [Duration.seconds(-1), .zero, .forever], [Int.min, 0, .max])
  func extremeLimitsSaturate(age: Duration, budget: Int) async throws {
    let options = QueryStore.Options(maxAge: age, sizeBudget: budget)
    let first = Launch(scratch, options: options)
    first.save("Saved", as: 1)
    try await first.quit()
    #expect((Launch(scratch, after: 1, options: options).title(1) != nil) == (age == .forever && budget == .max))
  }
}
