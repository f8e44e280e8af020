import HeadlessHost
import QueryTesting
import SwiftUI
import SwiftUIQuery
import Testing

/// Queries in the rows of long lists.
@MainActor struct RowTests {
  typealias Feed = InfiniteViewTests.Feed
  typealias Rename = MutationViewTests.Rename

  /// Holds any of the wrappers.
  struct Row<Property: DynamicProperty>: View {
    let property: Property

    init(_ property: Property) { self.property = property }

    var body: some View { Text("row") }
  }

  /// A closure that checks its executor would end the whole test run.
  @Test(arguments: System.allCases) func everySpellingCanBeBuiltOffTheMainThread(system: System) async {
    let stage = Stage(system)
    let (key, feed) = (stage.key("a"), Feed(sizes: [1], server: stage.server))
    let search = FetcherQueryTests.Search(server: stage.server)
    let pages = InfiniteQueryObserver(client: stage.client, request: InfiniteQueryRequest(feed))
    let rows = [InfiniteViewTests.Row(id: 0)]
    stage.show {
      LazyVStack {
        ForEach(rows) { row in
          Row(Query(key))
          Row(Query(key, select: { $0.count }))
          Row(Query("a", fetch: key.run))
          Row(Query(key: "a", fetch: key.run, select: { $0.count }))
          Row(Query(fetch: key.run))
          Row(Query("search", fetcher: search))
          Row(PhaseQuery(key))
          Row(Queries([key]))
          Row(FetcherQuery("search", fetcher: search))
          Row(InfiniteQuery(feed))
          Row(Mutation(Rename(item: key)))
          Row(Mutation { (name: String) in name })
          Row(FetchingCount())
          Row(PendingMutationCount())
          UseQuery(key) { _ in Text("row") }
          UseQuery(key: "a", queryFn: key.run, staleTime: 1, throwOnError: true) { _ in Text("row") }
          UseQuery(key: "a", queryFn: key.run, select: { $0.count }, content: { _ in Text("row") })
          UseInfiniteQuery(feed) { _ in Text("row") }
          UseInfiniteQuery(
            key: "pages", queryFn: feed.run, initialPageParam: 0, getNextPageParam: { _, _, _, _ in nil },
            select: { $0 }, content: { _ in Text("row") })
          UseMutation(Rename(item: key)) { _ in Text("row") }
          Text("row").loadsNextPage(of: pages, row: row, in: rows).attach(pages).errorBoundary()
          QueryClientProviderView { Text("row").loadsNextPage(of: pages) }
        }
      }
    }
    await stage.wait()
    #expect(stage.lines == Array(repeating: "row", count: 22))
  }

  @Test(arguments: System.allCases) func aRowsClosureCanReadItsListsQueries(system: System) async {
    struct Screen: View {
      @Query<String> var item
      @Queries<String> var items
      @Mutation<String, String> var rename
      @FetchingCount var count

      var body: some View {
        LazyVStack {
          ForEach(0..<1) { _ in
            Text(verbatim: "\(summary(item)) \(summary(items[0])) \($rename.isPending) \(count)").attach(_item)
          }
        }
      }
    }
    let stage = Stage(system)
    let key = stage.key("a")
    stage.show { Screen(item: Query(key), items: Queries([key]), rename: Mutation(Rename(item: key))) }
    await stage.wait()
    #expect(stage.text == "a1 a1 false 0")
  }

  @Test(arguments: System.allCases) func rowsInStacksFetchAndPollOnlyOnScreen(system: System) async {
    let stage = Stage(system, visibleRows: 0..<3, options: QueryOptions(refetchInterval: .seconds(10)))
    stage.show {
      List(0..<2000, id: \.self) { row in
        UseQuery(stage.key("\(row)")) { item in
          HStack { if let data = item.data { Text(data) } else { ProgressView() } }
        }
      }
    }
    await stage.wait()
    stage.host.scroll(to: 2..<4)
    await stage.wait(12, step: 4)
    #expect(stage.requests.sorted() == ["0", "1", "2", "2", "3", "3"])
  }
}
