import QueryCore
import QueryPersistence
import QueryTesting
import Testing

/// Options that depend on saved data.
@MainActor struct SavedOptionTests {
  private struct Lease: PersistentQueryKey {
    static let persistentName = "lease"
    func run() async throws -> Book { try Server.current.book() }
    func queryOptions(for book: Book) -> QueryOptions {
      QueryOptions(staleTime: .seconds(book.likes), tags: [book.title])
    }
  }

  private let scratch = Scratch()

  init() async throws {
    let app = Launch(scratch)
    app.client.setQueryData(Lease(), data: Book(title: "saved", likes: 100))
    try await app.quit()
  }

  @Test(arguments: [(99.0, false), (101.0, true)]) func firstFrameJudgesTheRowByItsData(age: Double, fetches: Bool) {
    let observer = QueryObserver(client: Launch(scratch, after: age).client, key: Lease())
    observer.subscribe()
    #expect(observer.data?.title == "saved" && observer.isFetching == fetches)
  }

  @Test func tagsAreSavedAndGoWithTheirData() async throws {
    let app = Launch(scratch)
    await app.client.invalidateQueries(filter: .tag("saved"))
    #expect(app.isInvalidated(Lease()) == true)
    app.client.setQueryData(Lease(), data: Book(title: "newer"))
    try await app.quit()

    let later = Launch(scratch)
    later.client.removeQueries(filter: .tag("saved"))
    #expect(later.client.getQueryData(Lease())?.title == "newer")
    #expect(later.client.getQuery(key: Lease())?.tags == ["newer"])
  }
}
