import QueryPersistence
import QueryTesting
import Testing

@MainActor @Suite struct EditedRowTests {
  private struct Row: Codable, Identifiable {
    let id: Int
    var likes = 0
  }

  private struct Rows: PersistentQueryKey {
    static let persistentName = "rows"
    let id: Int
    func run() async throws -> [Row] { [] }
  }

  @Test func anEditInvalidatesOnlyTheRowsThatItCouldHaveChanged() async throws {
    let scratch = Scratch()
    let app = Launch(scratch)
    app.save("Another type", as: 1)
    for id in 1...3 { app.client.setQueryData(Rows(id: id), data: [Row(id: id)]) }
    try await app.store.flush()
    app.client.lifecycle.reportMemoryPressure()
    for id in 1...2 { #expect(app.client.getQueryData(Rows(id: id))?.count == 1) }

    let like = MutationRequest<Void, Void>(
      optimisticUpdate: { _, cache in cache.editRow(Row.self, id: 1) { $0.likes += 1 } }, perform: {})
    try await app.client.mutate(like, parameter: ())
    try await app.quit()

    let next = Launch(scratch)
    let invalidated = (1...3).map { id in
      next.client.getQueryData(Rows(id: id)).flatMap { _ in next.client.getQuery(key: Rows(id: id))?.isInvalidated }
    }
    // The first held the row, the second was seen not to, and the third was only on disk.
    #expect(invalidated == [true, false, false])
    let isStale = (1...3).map {
      next.client.ensureQuery(QueryRequest(Rows(id: $0), options: QueryOptions(staleTime: .forever))).isStale
    }
    #expect(isStale[0] && isStale[2])
    #expect(next.isInvalidated(SavedBook(id: 1)) == false)
  }
}
