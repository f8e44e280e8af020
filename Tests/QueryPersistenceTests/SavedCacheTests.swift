import Foundation
import QueryPersistence
import QueryTesting
import Testing

@MainActor struct SavedCacheTests {
  let scratch = Scratch()

  private func saveFirstBook() async throws {
    let first = Launch(scratch)
    first.save("Saved", as: 1)
    try await first.quit()
  }

  @Test func firstFrameShowsAFreshValueWithItsTrueAge() async throws {
    try await saveFirstBook()
    let app = Launch(scratch, after: 540)
    let book = app.observe(1)
    #expect(book.data?.title == "Saved")
    #expect(book.dataUpdatedAt == Launch.firstDay)
    #expect(!book.isStale)
    await app.test.advance(by: .seconds(60))
    #expect(book.isStale)
    #expect(app.server.fetchCount == 0)
  }

  @Test(arguments: [601, -60] as [TimeInterval])
  func oldOrFutureValueIsShownThenRefreshed(elapsed: TimeInterval) async throws {
    try await saveFirstBook()
    let app = Launch(scratch, after: elapsed)
    let book = app.observe(1)
    #expect(book.data?.title == "Saved")
    await app.test.settle()
    #expect(book.data?.title == "From the server")
    try await app.quit()
    #expect(Launch(scratch, after: elapsed).title(1) == "From the server")
  }

  @Test func lastGoodValueSurvivesFailuresAndOfflineLaunches() async throws {
    try await saveFirstBook()
    for year in 1...6 {
      let app = Launch(scratch, after: Double(year) * 365 * 86400, isConnected: year.isMultiple(of: 3))
      app.server.update { $0.isDown = true }
      let book = app.observe(1)
      await app.test.advance(by: .minutes(1))
      #expect(book.isError == year.isMultiple(of: 3))
      #expect(book.data?.title == "Saved")
      #expect(book.dataUpdatedAt == Launch.firstDay)
      try await app.quit()
    }
  }

  @Test func collectedEntryComesBackBeforeAndAfterItIsWritten() async throws {
    let app = Launch(scratch)
    app.save("Saved", as: 1)
    app.client.lifecycle.reportMemoryPressure()
    #expect(scratch.files == [])
    #expect(app.title(1) == "Saved")
    await app.test.advance(by: .hours(1))
    #expect(app.client.getQueriesData(filter: .all, as: Book.self).isEmpty)
    #expect(app.title(1) == "Saved")
  }

  @Test func closureAndPagedQueriesAreSaved() async throws {
    let shelf = QueryRequest(key: Screen.shelf(owner: "ann"), fetch: { Book(title: "Ann's") })
    let pages = InfiniteQueryRequest(
      key: Screen.feed, fetch: { ["page \($0)"] }, initialPageParam: 0, getNextPageParam: { _, _, page, _ in page + 1 })
    let first = Launch(scratch)
    _ = try await first.client.fetchQuery(shelf)
    _ = try await first.client.fetchInfiniteQuery(pages, pages: 2)
    _ = try await first.client.fetchInfiniteQuery(Feed(), pages: 2)
    try await first.quit()

    let app = Launch(scratch)
    let shelfObserver = QueryObserver(client: app.client, request: shelf)
    let pagesObserver = InfiniteQueryObserver(client: app.client, request: pages)
    shelfObserver.subscribe()
    pagesObserver.subscribe()
    #expect(shelfObserver.data?.title == "Ann's")
    #expect(pagesObserver.data == InfiniteData(pages: [["page 0"], ["page 1"]], pageParams: [0, 1]))
    let feed = InfiniteQueryObserver(client: app.client, request: InfiniteQueryRequest(Feed()))
    feed.subscribe()
    #expect(try await feed.fetchNextPage()?.pageParams == [0, 1, 2])
    #expect(app.server.fetchCount == 1)
    #expect(first.problems + app.problems == [])
  }

  @Test func nothingReachesDiskByAccident() async throws {
    struct Plain: QueryKey, Codable {}
    let app = Launch(scratch)
    app.client.setQueryData(key: Plain(), data: "private")
    app.client.setQueryData(key: "token", data: "private")
    app.client.setQueryData(key: Screen.secret, data: "private")
    await app.client.invalidateQueries()
    try await app.quit()
    #expect(scratch.files == [])
    #expect(app.problems == [])
  }

  @Test func secondDataTypeOfAKeyNeitherOverwritesNorReadsItsRow() async throws {
    struct Title: Codable { var title: String }
    let key = Screen.shelf(owner: "ann")
    let first = Launch(scratch)
    first.client.setQueryData(key: key, data: Book(title: "Book"))
    first.client.setQueryData(key: key, data: Title(title: "Other"))
    first.client.setQueryData(key: key, data: InfiniteData(pages: [Book(title: "Paged")], pageParams: [0]))
    try await first.quit()
    #expect(first.problems == [.notEncodable, .notEncodable])

    let app = Launch(scratch)
    #expect(app.client.getQueryData(key: key, as: Title.self) == nil)
    #expect(app.client.getQueryData(key: key) == Book(title: "Book"))
  }

  @Test func optimisticEditsAreNotSaved() async throws {
    let app = Launch(scratch, isConnected: false)
    app.post("draft")
    app.client.setQueryData(key: Screen.comments, data: ["old"])
    #expect(app.comments == ["old", "draft"])
    try await app.quit()
    #expect(try scratch.sql("SELECT value FROM contents") == [#"["old"]"#])
  }

  @Test func entriesMadeBeforeTheStoreJoinIt() async throws {
    try await saveFirstBook()
    let test = TestQueryClient()
    test.isConnected = false
    let book = QueryObserver(client: test.client, request: QueryRequest(SavedBook(id: 1)))
    book.subscribe()
    let store = test.client.persist(in: scratch.directory)
    #expect(book.data?.title == "Saved")
    test.client.setQueryData(SavedBook(id: 1), data: Book(title: "Newer"))
    try await store.close()
    #expect(Launch(scratch).title(1) == "Newer")
  }

  @Test func validatorsAreSaved() async throws {
    struct Conditional: PersistentQueryKey {
      static let persistentName = "conditional"
      func run() async throws -> String {
        let context = try #require(QueryContext.current)
        defer { context.record(validator: "etag", isUnchanged: false, for: self) }
        return context.cached(String.self, for: self).map { "\($0.value) had \($0.validator)" } ?? "first"
      }
    }
    let first = Launch(scratch)
    _ = try await first.client.fetchQuery(Conditional())
    try await first.quit()
    #expect(try await Launch(scratch, after: 1).client.fetchQuery(Conditional()) == "first had etag")
  }

  @Test func releasingTheClientWritesWhatIsPending() async throws {
    do {
      let first = Launch(scratch, isConnected: false)
      first.save("Saved", as: 1)
      first.post("unsent")
      await first.test.settle()
    }
    let app = Launch(scratch)
    #expect(app.title(1) == "Saved")
    await app.test.settle()
    #expect(app.server.texts == ["unsent"])
  }
}
