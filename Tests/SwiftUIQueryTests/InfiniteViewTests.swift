import HeadlessHost
import QueryTesting
import SwiftUI
import SwiftUIQuery
import Testing

@MainActor struct InfiniteViewTests {
  struct Row: Identifiable, Equatable { let id: Int }

  /// Pages of the given sizes, whose rows are numbered through.
  struct Feed: InfiniteQueryKey {
    let sizes: [Int]
    let server: Server
    var initialPageParam: Int { 0 }

    func run(page: Int) async throws -> [Row] {
      try await server.get("\(page)")
      let start = sizes.prefix(page).reduce(0, +)
      return (start..<start + sizes[page]).map(Row.init)
    }

    func nextPageParam(after page: [Row], param: Int) -> Int? { param + 1 < sizes.count ? param + 1 : nil }
  }

  struct FeedScreen: View {
    @InfiniteQuery<[Row], Int> var feed

    init(_ sizes: [Int], _ stage: Stage) { _feed = InfiniteQuery(Feed(sizes: sizes, server: stage.server)) }

    var body: some View {
      let rows = feed.data?.rows ?? []
      List(rows) { row in Text("\(row.id)").loadsNextPage(of: feed, row: row, in: rows, threshold: 3) }.attach(_feed)
      if feed.isFetchNextPageError { Button("Retry") { _feed.fetchNextPage() } }
    }
  }

  @Test(arguments: System.allCases) func rowsNearTheEndLoadOnePage(system: System) async {
    let stage = Stage(system, visibleRows: 0..<5)
    stage.show { FeedScreen([10, 10, 10], stage) }
    await stage.wait(3)
    stage.host.scroll(to: 2..<7)
    await stage.wait(3)
    #expect(stage.requests == ["0"])
    stage.host.scroll(to: 5..<10)
    await stage.wait(3)
    #expect(stage.requests == ["0", "1"])
    for rows in [15..<20, 25..<30] {
      stage.host.scroll(to: rows)
      await stage.wait(3)
    }
    #expect(stage.requests == ["0", "1", "2"] && stage.lines.last == "29")
  }

  @Test(arguments: System.allCases) func shortAndEmptyPagesDoNotStallIt(system: System) async {
    let stage = Stage(system, visibleRows: 0..<5)
    stage.show { FeedScreen([2, 0, 0, 1, 10, 10], stage) }
    await stage.wait(10)
    #expect(stage.requests == ["0", "1", "2", "3", "4"])
  }

  @Test(arguments: System.allCases) func anErrorStopsItUntilARetry(system: System) async throws {
    let stage = Stage(system, visibleRows: 0..<5)
    stage.server.failing = ["1"]
    stage.show { FeedScreen([4, 1, 10], stage) }
    await stage.wait(5)
    for rows in [0..<1, 0..<5] {
      stage.host.scroll(to: rows)
      await stage.wait(5)
    }
    #expect(stage.requests == ["0", "1"])
    stage.server.failing = []
    try await stage.tap("Retry")
    await stage.wait(5)
    #expect(stage.requests == ["0", "1", "1", "2"])
  }

  @Test(arguments: System.allCases) func theEndReachedDuringAReloadLoadsAfterIt(system: System) async {
    let stage = Stage(system, visibleRows: 0..<5)
    stage.show { FeedScreen([10, 10, 10], stage) }
    await stage.wait()
    stage.test.start { [client = stage.client] in await client.invalidateQueries() }
    await stage.settle()
    stage.host.scroll(to: 5..<10)
    await stage.wait(5)
    #expect(stage.requests == ["0", "0", "1"])
  }

  @Test(arguments: System.allCases) func offlineItWaitsForTheNetwork(system: System) async {
    let stage = Stage(system, visibleRows: 0..<5)
    stage.show { FeedScreen([10, 10, 10], stage) }
    await stage.wait()
    stage.test.isConnected = false
    stage.host.scroll(to: 5..<10)
    await stage.wait(3)
    #expect(stage.requests == ["0"])
    stage.test.isConnected = true
    await stage.wait(5)
    stage.host.scroll(to: 10..<11)
    #expect(stage.text == "10" && !stage.requests.contains("2"))
  }

  @Test(arguments: System.allCases) func aFooterLoadsEvenWhenThereAreNoRows(system: System) async {
    let stage = Stage(system, visibleRows: 0..<5)
    stage.show {
      UseInfiniteQuery(Feed(sizes: [0, 2, 10, 10], server: stage.server)) { feed in
        List {
          ForEach(feed.data?.rows ?? []) { Text("\($0.id)") }
          if feed.hasNextPage { ProgressView().loadsNextPage(of: feed) }
        }
      }
    }
    await stage.wait(10)
    #expect(stage.requests == ["0", "1", "2"])
  }

  @Test(arguments: System.allCases) func aServerThatRepeatsItsCursorDoesNotLoop(system: System) async {
    let stage = Stage(system)
    let request = InfiniteQueryRequest(
      key: "feed", fetch: { [server = stage.server] in try await server.get($0) }, initialPageParam: "first",
      getNextPageParam: { _, _, _, _ in "same" })
    stage.show { UseInfiniteQuery(request) { Text(verbatim: "\($0.isFetchNextPageError)").loadsNextPage(of: $0) } }
    await stage.wait(10)
    #expect(stage.text == "true" && stage.requests == ["first", "same"])
  }
}
