import HeadlessHost
import QueryTesting
import SwiftUI
import SwiftUIQuery
import Testing

@MainActor struct QueriesTests {
  struct Items: View {
    @Queries<String> var items

    init(_ keys: [Item], options: QueryOptions = .default) { _items = Queries(keys, options: options) }

    var body: some View { HStack { ForEach(items) { Text(summary($0)) } }.attach(_items) }
  }

  @Test(arguments: System.allCases) func onlyNewKeysFetchAsTheListChanges(system: System) async {
    let stage = Stage(system)
    stage.show { Items(["a", "b"].map(stage.key)) }
    await stage.wait()
    stage.show { Items(["c", "b", "b"].map(stage.key), options: QueryOptions(staleTime: .forever)) }
    #expect(stage.text == "loading b1 b1")
    await stage.wait()
    stage.show { Items(["b", "c"].map(stage.key)) }
    await stage.wait()
    #expect(stage.text == "b1 c1")
    #expect(["a", "b", "c"].map(stage.observerCount) == [0, 1, 1])
  }

  @Test func aHiddenListHidesItsLaterQueriesToo() async throws {
    let stage = Stage()
    func screen(_ names: [String]) -> some View {
      TabView {
        Items(names.map(stage.key)).tabItem { Text("One") }
        Text("").tabItem { Text("Two") }
      }
    }
    stage.show { screen(["a"]) }
    await stage.wait()
    try await stage.tap("Two")
    stage.show { screen(["a", "b"]) }
    await stage.wait()
    #expect(stage.client.queryCache.queries().map(\.isActive) == [false, false])
    try await stage.tap("One")
    #expect(stage.client.queryCache.queries().map(\.isActive) == [true, true])
  }

  @Test func anyMemberCanThrow() async {
    let stage = Stage()
    stage.server.failing = ["b"]
    stage.show { Items(["a", "b"].map(stage.key), options: QueryOptions(throwOnError: true)).errorBoundary() }
    await stage.wait()
    #expect(stage.lines.contains("b is down"))
  }

  @Test(arguments: System.allCases) func aViewCountsRunningFetches(system: System) async {
    struct Spinner: View {
      @FetchingCount var all
      @FetchingCount(filter: .tag("slow")) var tagged
      var body: some View { Text("\(all) \(tagged)") }
    }
    let stage = Stage(system)
    stage.show {
      Spinner()
      Probe(Query(stage.key("a")))
      Probe(Query(stage.key("b"), options: QueryOptions(tags: ["slow"])))
    }
    await stage.settle()
    #expect(stage.lines.first == "2 1")
    await stage.wait()
    #expect(stage.lines.first == "0 0")
  }
}
