import Foundation
import QueryPersistence
import QueryTesting
import Testing

@MainActor struct SavedPageTests {
  typealias Pages = InfiniteData<[String], Int>

  let scratch = Scratch()
  let wall = Wall(newest: 200, noteSize: 1000)

  /// How many pages `change` had encoded, and how many kilobytes written. A page is a little over 4 kB.
  private func cost(in app: Launch, _ storage: WatchedStorage, of change: () async throws -> Void) async throws -> [Int]
  {
    wall.resetCounts()
    let before = storage.log.savedBytes
    try await change()
    await app.test.settle()
    try await app.store.flush()
    #expect(wall.counts.decodes == wall.counts.encodes, "Each page that is encoded is verified, and no other")
    return [wall.counts.encodes, (storage.log.savedBytes - before) / 1000]
  }

  private func expectConsistentFile(pageCount: Int) throws {
    for table in ["pages", "page_contents"] {
      #expect(try scratch.sql("SELECT count(*) FROM \(table)") == ["\(pageCount)"])
    }
    #expect(try scratch.sql("SELECT size FROM totals") == scratch.sql("SELECT coalesce(sum(size), 0) FROM entries"))
  }

  @Test(arguments: [false, true]) func aChangeCostsOnlyItsPages(afterRelaunch: Bool) async throws {
    let storage = WatchedStorage(scratch)
    var app = Launch(scratch, storage: storage)
    try await app.load(wall.timeline, pages: 30)
    if afterRelaunch {
      try await app.quit()
      app = Launch(scratch, storage: storage)
    }
    let list = app.observe(wall.timeline)
    await app.test.settle()

    #expect(try await cost(in: app, storage) { try await list.fetchNextPage() } == [1, 4])
    let refresh = try await cost(in: app, storage) { _ = await list.refetch() }
    #expect(wall.counts.unchangedCount == 31 && refresh[0] == 0)
    #expect(refresh[1] < 8, "Only the stamps of its entities are new")
    let edit = try await cost(in: app, storage) {
      app.client.write { $0.editRow(Note.self, id: 150) { $0.likes += 1 } }
    }
    #expect(edit == [1, 4])
    let front = wall.page(from: 204)
    let prepend = try await cost(in: app, storage) { [timeline = wall.timeline] in
      app.client.setQueryData(timeline) {
        $0.map { InfiniteData(pages: [front] + $0.pages, pageParams: [204] + $0.pageParams) }
      }
    }
    #expect(prepend == [1, 4])

    let data = list.data
    try await app.quit()
    try expectConsistentFile(pageCount: 32)
    let next = Launch(scratch)
    #expect(next.client.getQueryData(wall.timeline) == data && next.problems == [])
  }

  @Test func gapsAndCursorsOutlastARelaunch() async throws {
    let timeline = Timeline(wall: wall.id, merges: true)
    let app = Launch(scratch)
    try await app.load(timeline, pages: 2)
    let list = app.observe(timeline)
    wall.state.withLock { $0.newest = 207 }
    _ = await list.refetch()
    app.client.write { $0.removeRow(Note.self, id: 193) }
    await app.test.settle()
    let gaps = list.gaps.map(\.id)
    try #require(gaps.count == 1)
    try await app.quit()
    #expect(try scratch.sql("SELECT sum(json_extract(CAST(notes AS TEXT), '$.removedCount')) FROM pages") == ["1"])

    let next = Launch(scratch)
    let restored = next.observe(timeline)
    #expect(restored.gaps.map(\.id) == gaps)
    wall.resetCounts()
    try await restored.fill(try #require(restored.gaps.first))
    #expect(restored.gaps.isEmpty && wall.counts.requests == [203])
    try await restored.fetchNextPage()
    // The cursor comes from the page as it was fetched, which ended with the removed note.
    #expect(wall.counts.requests.last == 192)
    let ids = next.ids(in: timeline)
    try await next.quit()
    let last = Launch(scratch)
    #expect(last.observe(timeline).gaps.isEmpty && last.ids(in: timeline) == ids)
  }

  @Test func anySequenceOfListsComesBack() async throws {
    let (a, b, c) = (["a"], ["b"], ["c"])
    let lists: [Pages] = [
      Pages(pages: [a, b, c], pageParams: [0, 1, 2]), Pages(pages: [a, b, c], pageParams: [5, 1, 7]),
      Pages(pages: [b, c], pageParams: [1, 7]), Pages(pages: [b, b, c], pageParams: [1, 1, 7]),
      Pages(pages: [b, c, b, c], pageParams: [1, 2]), Pages(pages: [b], pageParams: [1, 2, 3]),
      Pages(pages: [b, b], pageParams: [1, 2]), Pages(pages: [[], [], []], pageParams: [0, 1, 2]),
      Pages(pages: [], pageParams: []), Pages(pages: [a], pageParams: [0]),
    ]
    let app = Launch(scratch)
    for list in lists {
      app.client.setQueryData(Feed(), data: list)
      try await app.store.flush()
      let other = Launch(scratch)
      #expect(other.client.getQueryData(Feed()) == list)
      try await other.quit()
      try expectConsistentFile(pageCount: list.pages.count)
    }
    #expect(app.problems == [])
  }

  @Test func aListFromFormat1IsSavedByPagesFromItsNextChange() async throws {
    try scratch.installFixture(version: 1)
    try scratch.sql(#"UPDATE contents SET validators = CAST('["tag",null]' AS BLOB) WHERE entry = 5"#)
    let app = Launch(scratch, isConnected: false)
    var versions: [[String]] = []
    for page in ["c", "d"] {
      app.client.setQueryData(Feed()) { $0.map { Pages(pages: $0.pages + [[page]], pageParams: $0.pageParams + [9]) } }
      try await app.store.flush()
      versions.append(try scratch.sql("SELECT version FROM page_contents ORDER BY rowid"))
    }
    #expect(versions[1].starts(with: versions[0]))
    try expectConsistentFile(pageCount: 4)
    #expect(
      try scratch.sql("SELECT json_extract(CAST(notes AS TEXT), '$.validator') FROM pages WHERE previous = 0") == [
        "tag"
      ])
    #expect(Launch(scratch).client.getQueryData(Feed())?.pages == [["a"], ["b"], ["c"], ["d"]])
  }

  @Test(arguments: [false, true]) func pagesThatAnotherProcessTookAwayAreWrittenAgain(duringTheWrite: Bool) async throws
  {
    let storage = WatchedStorage(scratch)
    let app = Launch(scratch, storage: storage)
    try await app.load(wall.timeline, pages: 3)
    if duringTheWrite {
      storage.duringNextWrite { [scratch] in _ = try? scratch.sql("DELETE FROM entries") }
    } else {
      let widget = Launch(scratch)
      widget.client.setQueryData(wall.timeline, data: InfiniteData(pages: [wall.page(from: 8)], pageParams: [8]))
      try await widget.quit()
    }
    try await app.observe(wall.timeline).fetchNextPage()
    try await app.quit()
    try expectConsistentFile(pageCount: 4)
    #expect(Launch(scratch).ids(in: wall.timeline) == (185...200).reversed() && app.problems == [])
  }

  @Test func pagesCountAgainstTheBudgetAndGoWithTheirEntry() async throws {
    let app = Launch(scratch, options: QueryStore.Options(sizeBudget: 20_000))
    app.save(String(repeating: "t", count: 5000), as: 1)
    try await app.load(wall.timeline, pages: 3)
    let list = app.observe(wall.timeline)
    try await list.fetchNextPage()
    try await app.store.flush()
    #expect(try scratch.sql("SELECT name FROM entries") == ["timeline"])

    try await list.fetchNextPage()
    try await app.store.flush()
    #expect(try app.problems == [.tooLarge] && scratch.sql("SELECT invalidated FROM entries") == ["1"])
    try expectConsistentFile(pageCount: 4)

    app.save(String(repeating: "t", count: 5000), as: 2)
    try await app.store.flush()
    try expectConsistentFile(pageCount: 0)
  }

  @Test func aWipeLeavesNoPageInAFileThatIsOpenElsewhere() async throws {
    let app = Launch(scratch)
    try await app.load(wall.timeline, pages: 3)
    app.client.write { $0.editRow(Note.self, id: 200) { $0.likes += 1 } }
    try await app.store.flush()
    let other = OtherConnection(scratch.database)
    try other.run("SELECT * FROM totals")
    try await app.store.wipe()
    #expect(try other.run("SELECT count(*) FROM row_changes") == ["0"])
    #expect(scratch.files(containing: "nnnnnnnn") == [])
  }

  @Test func aListThatLacksAPageIsAMiss() async throws {
    let app = Launch(scratch)
    try await app.load(wall.timeline, pages: 3)
    try await app.quit()
    try scratch.sql("DELETE FROM page_contents WHERE rowid = 2")
    let next = Launch(scratch)
    #expect(next.client.getQueryData(wall.timeline) == nil && next.problems == [.damaged])
  }
}
