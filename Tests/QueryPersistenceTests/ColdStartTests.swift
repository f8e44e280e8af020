import Foundation
import QueryPersistence
import QueryTesting
import Testing

/// Twelve saved pages of 40 kB, of which a first frame gets seven. The server has one more.
@MainActor @Suite(.serialized) struct ColdStartTests {
  let scratch = Scratch()
  let wall = Wall(newest: 52)
  let savedIDs = Array((5...52).reversed())

  init() async throws {
    let app = Launch(scratch)
    try await app.load(wall.timeline, pages: 12)
    try await app.quit()
    wall.resetCounts()
  }

  /// Shows the list, and runs `action` before any other thread can read its later pages.
  private func launch(doing action: (Launch, InfiniteQueryObserver<NotePage, Int?>) throws -> Void) async throws
    -> (app: Launch, list: InfiniteQueryObserver<NotePage, Int?>)
  {
    let (storage, gate) = (WatchedStorage(scratch), DispatchGroup())
    storage.beforeLaterPages { if !isOnMainQueue { gate.wait() } }
    let app = Launch(scratch, after: 60, storage: storage)
    gate.enter()
    let list = app.observe(wall.timeline)
    #expect(list.data?.pages.count == 7)
    do {
      defer { gate.leave() }
      try action(app, list)
    }
    await app.test.settle()
    return (app, list)
  }

  /// The list as it is shown, which must also be what the next launch finds.
  private func rows(of list: InfiniteQueryObserver<NotePage, Int?>, quitting app: Launch) async throws -> [Note] {
    let data = list.data
    #expect(app.problems == [])
    try await app.quit()
    let isSaved = Launch(scratch, after: 120).client.getQueryData(wall.timeline) == data
    #expect(isSaved)
    return data?.rows ?? []
  }

  @Test func theMainThreadDecodesOnlyTheLeadingPages() async throws {
    let (app, list) = try await launch { _, _ in }
    #expect(wall.counts.decodesOnMain == 7 && wall.counts.decodes == 12)
    try await app.store.flush()
    #expect(wall.counts.encodes == 0 && wall.counts.requests == [])
    #expect(try await rows(of: list, quitting: app).map(\.id) == savedIDs)
  }

  @Test func getQueryDataReturnsEveryPage() async throws {
    _ = try await launch { app, _ in #expect(app.ids(in: wall.timeline) == savedIDs) }
    #expect(Launch(scratch).ids(in: wall.timeline) == savedIDs)
  }

  #if compiler(>=6.2)
    @available(iOS 26, macOS 26, tvOS 26, watchOS 26, visionOS 26, *)
    @Test func loadingMoreContinuesFromTheLastSavedPage() async throws {
      var task: Task<Void, any Error>?
      let (app, list) = try await launch { app, list in
        task = Task.immediate { try await list.fetchNextPage() }
        #expect(list.isFetchingNextPage && list.data?.pages.count == 7)
      }
      try await task?.value
      #expect(wall.counts.requests == [4])
      #expect(try await rows(of: list, quitting: app).map(\.id) == savedIDs + [4, 3, 2, 1])
    }
  #endif

  @Test func aRefreshReloadsEverySavedPage() async throws {
    wall.state.withLock { $0.likes = [6: 3] }
    let (app, list) = try await launch { app, _ in app.client.write { $0.invalidate(.all) } }
    #expect(wall.counts.requests.count == 12)
    let rows = try await rows(of: list, quitting: app)
    #expect(rows.map(\.id) == savedIDs && rows.first { $0.id == 6 }?.likes == 3)
  }

  @Test(arguments: [50, 6]) func anEditReachesAnyPage(id: Int) async throws {
    let like = MutationRequest<Void, Void>(
      optimisticUpdate: { _, cache in cache.editRow(Note.self, id: id) { $0.likes += 1 } },
      perform: { [wall] in wall.state.withLock { $0.likes[id] = 1 } })
    let (app, list) = try await launch { app, _ in
      MutationObserver(client: app.client, request: like).mutate(parameter: ())
    }
    let rows = try await rows(of: list, quitting: app)
    #expect(rows.map(\.id) == savedIDs && rows.filter { $0.likes > 0 }.map { [$0.id, $0.likes] } == [[id, 1]])
  }

  @Test(arguments: [50, 6]) func anEntityThatArrivesReachesAnyPage(id: Int) async throws {
    let (app, list) = try await launch { app, _ in
      app.client.setQueryData(SavedNote(id: id), data: Note(id: id, likes: 9))
    }
    let rows = try await rows(of: list, quitting: app)
    #expect(rows.map(\.id) == savedIDs && rows.filter { $0.likes == 9 }.map(\.id) == [id])
  }

  @Test func pushesApplyToTheWholeList() async throws {
    let (app, list) = try await launch { app, _ in
      app.client.write { cache in
        cache.removeRow(Note.self, id: 6)
        cache.insertRow(Note(id: 99), into: .key(wall.timeline), at: .end)
      }
    }
    #expect(try await rows(of: list, quitting: app).map(\.id) == savedIDs.filter { $0 != 6 } + [99])
  }

  @Test func newDataIsNotFollowedByTheOldPages() async throws {
    let (app, list) = try await launch { app, _ in
      app.client.setQueryData(wall.timeline, data: InfiniteData(pages: [wall.page(from: 4)], pageParams: [4]))
    }
    #expect(try await rows(of: list, quitting: app).map(\.id) == [4, 3, 2, 1])
  }

  @Test(arguments: [false, true]) func removedPagesDoNotComeBack(byClearing: Bool) async throws {
    let (app, list) = try await launch { app, _ in
      if byClearing { app.client.clear() } else { app.client.removeQueries(filter: .all) }
    }
    #expect(try await rows(of: list, quitting: app).count <= 4)
  }

  @Test func leavingMemoryLosesNoPage() async throws {
    let (app, _) = try await launch { app, list in
      list.unsubscribe()
      app.client.lifecycle.reportMemoryPressure()
    }
    #expect(app.ids(in: wall.timeline) == savedIDs)
    try await app.quit()
    #expect(Launch(scratch).ids(in: wall.timeline) == savedIDs)
  }

  @Test(arguments: ["DELETE FROM entries", "UPDATE lists SET digest = ~digest"])
  func aListThatChangesOnDiskKeepsItsLeadingPagesAndIsInvalidated(sql: String) async throws {
    let (app, list) = try await launch { _, _ in try scratch.sql(sql) }
    #expect(list.data?.rows.map(\.id) == Array(savedIDs.prefix(28)) && list.hasNextPage)
    #expect(app.client.getQuery(key: wall.timeline)?.isInvalidated == true && app.problems == [])
  }

  @Test func aLaterListFromAnotherProcessIsTakenInWhole() async throws {
    let (app, list) = try await launch { _, _ in }
    app.test.isAppActive = false
    await app.test.advance(by: .seconds(600))
    let widget = Launch(scratch, after: 300)
    try await widget.observe(wall.timeline).fetchNextPage()
    try await widget.quit()
    app.test.isAppActive = true
    await app.test.settle()
    #expect(list.data?.pages.count == 13)
  }
}
