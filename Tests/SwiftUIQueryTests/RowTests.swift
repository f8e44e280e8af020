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
          Row(PhaseQuery(key).startingOnAppear())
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
          UseInfiniteQuery(feed) { _ in Text("row") }.startingOnAppear()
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

  /// A row that branches, in the form of the manual's first example.
  func branching(_ key: Item, options: QueryOptions = .default) -> some View {
    UseQuery(key, options: options) { item in
      switch item.phase {
      case .success(let text): Text(text)
      case .error: Text("error")
      case .pending: ProgressView()
      case .idle: EmptyView()
      }
    }
    .startingOnAppear()
  }

  @Test(arguments: System.allCases) func rowsThatBranchCanStartOnAppearing(system: System) async {
    let stage = Stage(system, visibleRows: 0..<3, options: QueryOptions(refetchInterval: .seconds(10)))
    stage.show { List(0..<2000, id: \.self) { branching(stage.key("\($0)")) } }
    #expect(stage.lines == ["(loading)", "(loading)", "(loading)"])
    await stage.test.advance(by: .seconds(1))
    stage.host.scroll(to: 2..<4)
    await stage.wait(12, step: 12)
    #expect(stage.requests.sorted() == ["0", "1", "2", "2", "3", "3"])
  }

  @Test(arguments: System.allCases) func nothingButAppearingStartsAWaitingQuery(system: System) async {
    let (stage, other) = (Stage(system, visibleRows: 0..<0), TestQueryClient())
    other.client.setQueryData(stage.key("b"), data: "cached")
    for (name, isEnabled, test) in [
      ("a", false, stage.test), ("a", true, stage.test), ("b", true, stage.test), ("b", true, other),
    ] {
      stage.show(client: test.client) { List { branching(stage.key(name), options: QueryOptions(enabled: isEnabled)) } }
      test.start { [client = test.client] in await client.invalidateQueries() }
      await stage.host.settle { await test.settle() }
    }
    #expect(stage.requests.isEmpty)
    stage.host.scroll(to: 0..<1)
    #expect(stage.text == "cached")
    await stage.host.settle { await other.settle() }
    #expect(stage.requests == ["b"])
  }

  @Test(arguments: System.allCases) func aWaitingQueryThrowsNoEarlierError(system: System) async {
    let stage = Stage(system, visibleRows: 0..<0)
    stage.server.failing = ["a"]
    stage.test.start { [client = stage.client, key = stage.key("a")] in await client.prefetchQuery(key) }
    await stage.wait()
    stage.server.failing = []
    stage.show { List { branching(stage.key("a"), options: QueryOptions(throwOnError: true)) }.errorBoundary() }
    await stage.wait()
    stage.host.scroll(to: 0..<1)
    await stage.wait()
    #expect(stage.text == "a2")
  }

  @Test(arguments: System.allCases) func everyWrapperAndViewCanWait(system: System) async {
    struct Attached<Wrapper: DynamicProperty & ViewLifecycleAttachable>: View {
      let wrapper: Wrapper
      var body: some View { Text("row").attach(wrapper) }
    }
    let stage = Stage(system, visibleRows: 0..<0)
    stage.show {
      List {
        Attached(wrapper: Query(stage.key("b")).startingOnAppear())
        Attached(wrapper: PhaseQuery(stage.key("c")).startingOnAppear())
        Attached(wrapper: Queries([stage.key("d")]).startingOnAppear())
        Attached(wrapper: FetcherQuery("a", fetcher: FetcherQueryTests.Search(server: stage.server)).startingOnAppear())
        Attached(wrapper: InfiniteQuery(Feed(sizes: [1], server: stage.server)).startingOnAppear())
        UseInfiniteQuery(Feed(sizes: [2], server: stage.server)) { _ in Text("row") }.startingOnAppear()
      }
    }
    await stage.wait()
    #expect(stage.requests.isEmpty)
    stage.host.scroll(to: 0..<6)
    await stage.wait()
    #expect(stage.requests.sorted() == ["0", "0", "a", "b", "c", "d"] && stage.test.warnings.isEmpty)
  }

  @Test(arguments: System.allCases) func aWaitingQueryThatIsNotAttachedSaysSo(system: System) async {
    let stage = Stage(system)
    for _ in 1...2 {
      stage.show { Probe(Query(stage.key("a")).startingOnAppear()) }
      await stage.wait()
    }
    #expect(stage.text == "loading" && stage.requests.isEmpty)
    #expect(stage.test.warnings.count == 1 && stage.test.warnings[0].contains("attach"))
  }
}
