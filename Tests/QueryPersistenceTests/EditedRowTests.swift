import Foundation
import QueryPersistence
import QueryTesting
import Testing

@MainActor struct EditedRowTests {
  private struct Row: Codable, Identifiable {
    let id: Int
    var likes = 0
  }

  private struct Rows: PersistentQueryKey {
    static let persistentName = "rows"
    let id: Int
    var queryOptions: QueryOptions { QueryOptions(staleTime: .forever) }
    func run() async throws -> [Row] { [] }
  }

  let scratch = Scratch()

  /// Leaves three lists and a book on disk.
  init() async throws {
    let app = Launch(scratch)
    app.save("Another type", as: 1)
    for id in 1...3 { app.client.setQueryData(Rows(id: id), data: [Row(id: id)]) }
    try await app.quit()
  }

  private func load(_ ids: Int..., in app: Launch) {
    for id in ids { #expect(app.client.getQueryData(Rows(id: id))?.count == 1) }
  }

  private func push(to app: Launch) { app.client.write { $0.editRow(Row.self, id: 1) { $0.likes += 1 } } }
  private func staleLists(in app: Launch) -> [Int] { (1...3).filter { app.isStale(Rows(id: $0)) != false } }

  @Test func anEditMarksOnlyTheRowsThatItCouldHaveChanged() async throws {
    let app = Launch(scratch)
    load(1, 2, in: app)
    let like = MutationRequest<Void, Void>(
      optimisticUpdate: { _, cache in cache.editRow(Row.self, id: 1) { $0.likes += 1 } }, perform: {})
    try await app.client.mutate(like, parameter: ())
    try await app.quit()

    let next = Launch(scratch)
    // The first held the row, the second was seen not to, and the third was only on disk.
    #expect(staleLists(in: next) == [1, 3])
    #expect((1...3).map { next.client.getQuery(key: Rows(id: $0))?.isInvalidated } == [true, false, false])
    #expect(next.isStale(SavedBook(id: 1)) == false)
  }

  /// Each step is followed by a write, or none is. The app is not closed, as one that is killed is not.
  @Test(arguments: [false, true], [false, true])
  func onlyEntriesOutOfMemoryAtThatMomentAreStale(writesEachStep: Bool, relaunches: Bool) async throws {
    let app = Launch(scratch)
    let steps: [() -> Void] = [
      { load(2, 3, in: app) }, app.client.lifecycle.reportMemoryPressure,
      {
        load(2, in: app)
        app.client.setQueryData(Rows(id: 1), data: [Row(id: 1)])
      }, { push(to: app) }, app.client.lifecycle.reportMemoryPressure,
    ]
    for step in steps {
      step()
      if writesEachStep { try await app.store.flush() }
    }
    if relaunches { try await app.store.flush() }
    let reader = relaunches ? Launch(scratch) : app
    #expect(staleLists(in: reader) == [3] && reader.client.getQueryData(Rows(id: 1))?.first?.likes == 1)
  }

  @Test func anEntryThatWasInMemoryUntilAKillIsFresh() async throws {
    let killed = Launch(scratch)
    load(2, in: killed)
    push(to: killed)
    try await killed.store.flush()
    #expect(staleLists(in: Launch(scratch)) == [1, 3])
  }

  @Test(arguments: [false, true]) func aSavedEntryThatHasLeftMemoryIsStale(relaunches: Bool) async throws {
    let app = Launch(scratch)
    app.client.setQueryData(Rows(id: 2), data: [Row(id: 2)])
    app.client.lifecycle.reportMemoryPressure()
    push(to: app)
    if relaunches { try await app.quit() }
    #expect(staleLists(in: relaunches ? Launch(scratch) : app) == [1, 2, 3])
  }

  @Test func anEntryStaysStaleUntilItIsSavedAgain() async throws {
    let first = Launch(scratch)
    push(to: first)
    try await first.quit()
    let second = Launch(scratch)
    load(1, 2, in: second)
    second.client.setQueryData(Rows(id: 2), data: [Row(id: 2)])
    try await second.quit()
    #expect(staleLists(in: Launch(scratch)) == [1, 3])
  }

  @Test func anotherProcesssChangeIsNotHiddenByALaterOne() async throws {
    let (app, widget) = (Launch(scratch), Launch(scratch))
    load(2, in: app)
    try await app.store.flush()
    for process in [widget, app] {
      push(to: process)
      try await process.store.flush()
    }
    #expect(staleLists(in: Launch(scratch)) == [1, 2, 3])
  }

  @Test func aChangeIsOneSmallWriteAndReadsNothing() async throws {
    let storage = WatchedStorage(scratch)
    let app = Launch(scratch, storage: storage)
    for _ in 1...5 { push(to: app) }
    try await app.store.flush()
    #expect(storage.log.changeCount == 1 && storage.log.scans == 0 && storage.log.entryReads == 0)
    #expect(try scratch.sql("SELECT sum(stale) FROM entries") == ["0"])
  }

  @Test func anEntityNestedInALaterPageMakesTheFirstFrameStale() async throws {
    let wall = Wall(newest: 40)
    let first = Launch(scratch)
    try await first.load(wall.timeline, pages: 10)
    first.client.setQueryData(SavedNote(id: 7), data: wall.note(7))
    try await first.quit()
    let second = Launch(scratch)
    second.client.write { $0.editRow(Author.self, id: 1) { $0.name = "Bob" } }
    try await second.quit()

    let (storage, gate) = (WatchedStorage(scratch), DispatchGroup())
    storage.beforeLaterPages { if !isOnMainQueue { gate.wait() } }
    let third = Launch(scratch, isConnected: false, storage: storage)
    gate.enter()
    let list = third.observe(wall.timeline)
    #expect(list.isStale && list.data?.pages.count == 7)
    gate.leave()
    #expect(third.isStale(SavedNote(id: 7)) == false && staleLists(in: third) == [])
  }
}
