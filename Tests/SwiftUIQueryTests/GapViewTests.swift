import HeadlessHost
import QueryTesting
import SwiftUI
import SwiftUIQuery
import Testing

@MainActor struct GapViewTests {
  struct Row: Identifiable, Equatable { let id: Int }

  /// Pages of two, newest first. The server has the rows up to 2 at its first request, and up to 5 from then on.
  nonisolated static func page(below cursor: Int, from server: Server) async throws -> [Row] {
    try await server.get("\(cursor)")
    let newest = min(cursor - 1, server.requests.count == 1 ? 2 : 5)
    return [Row(id: newest), Row(id: newest - 1)]
  }

  struct Rows: View {
    @ObservedObject var feed: InfiniteQueryObserver<[Row], Int>

    var body: some View {
      ForEach(feed.data?.rows ?? []) { row in
        Text("\(row.id)")
        if let gap = feed.gap(after: row) {
          Text(feed.isFilling(gap) ? "filling" : feed.error(filling: gap) == nil ? "gap" : "failed")
          Button("Fill") { Task { try? await feed.fill(gap) } }
        }
      }
    }
  }

  struct WrapperScreen: View {
    @InfiniteQuery<[Row], Int> var feed

    init(server: Server) {
      let request = InfiniteQueryRequest(
        key: "feed", fetch: { try await page(below: $0, from: server) }, initialPageParam: 99,
        getNextPageParam: { page, _, _, _ in page.last?.id })
      _feed = InfiniteQuery(request.pageRefresh(.merge))
    }

    var body: some View { VStack { Rows(feed: feed) }.attach(_feed) }
  }

  @Test(arguments: System.allCases, [false, true])
  func aListMadeWithClosuresShowsAGapAndFillsIt(system: System, usesWrapper: Bool) async throws {
    let stage = Stage(system)
    let server = stage.server
    stage.show {
      if usesWrapper {
        WrapperScreen(server: server)
      } else {
        UseInfiniteQuery(
          key: "feed", queryFn: { try await Self.page(below: $0, from: server) }, initialPageParam: 99,
          getNextPageParam: { page, _, _, _ in page.last?.id }, content: { feed in VStack { Rows(feed: feed) } }
        )
        .pageRefresh(.merge)
      }
    }
    await stage.wait(2)
    stage.test.start { await stage.client.refetchQueries() }
    await stage.wait(2)
    #expect(stage.lines == ["5", "4", "gap", "[Fill]", "2", "1"])

    for (failing, lines) in [(true, ["5", "4", "failed", "[Fill]", "2", "1"]), (false, ["5", "4", "3", "2", "1"])] {
      server.failing = failing ? ["4"] : []
      try await stage.tap("Fill")
      // The button's task is not one that settling can see.
      while stage.client.fetchingCount() == 0 { await Task.yield() }
      await stage.settle()
      #expect(stage.lines.contains("filling"))
      await stage.wait(2)
      #expect(stage.lines == lines)
    }
    #expect(stage.requests == ["99", "99", "4", "4"])
  }
}
