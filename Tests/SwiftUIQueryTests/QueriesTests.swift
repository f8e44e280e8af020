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

  @Test(arguments: System.allCases) func aHiddenListHidesItsLaterQueriesToo(system: System) async throws {
    let stage = Stage(system)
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
    #expect(
      stage.client.queryCache.queries().map(\.isActive)
        == (system.modes.contains(.skipsHiddenViews) ? [false] : [false, false]))
    try await stage.tap("One")
    #expect(stage.client.queryCache.queries().map(\.isActive) == [true, true])
  }

  @Test(arguments: System.allCases) func anyMemberCanThrow(system: System) async {
    let stage = Stage(system)
    stage.server.failing = ["b"]
    stage.show { Items(["a", "b"].map(stage.key), options: QueryOptions(throwOnError: true)).errorBoundary() }
    await stage.wait()
    #expect(stage.lines.contains("b is down"))
  }

  @Test(arguments: System.allCases) func aChangeOfOneKeyDoesNoWorkForTheOthers(system: System) async {
    struct Counted: QueryKey {
      let id: Int
      let comparisons: Locked<Int>

      func run() async throws -> Int { id }
      func hash(into hasher: inout Hasher) { hasher.combine(id) }

      static func == (lhs: Self, rhs: Self) -> Bool {
        lhs.comparisons.withLock { $0 += 1 }
        return lhs.id == rhs.id
      }
    }
    struct Screen: View {
      @Queries<Int> var numbers
      var body: some View { Text("\(numbers[3].data ?? 0)").attach(_numbers) }
    }
    let (stage, comparisons) = (Stage(system), Locked(0))
    let keys = (0..<200).map { Counted(id: $0, comparisons: comparisons) }
    stage.show { Screen(numbers: Queries(keys)) }
    await stage.settle()
    comparisons.withLock { $0 = 0 }
    stage.client.setQueryData(keys[3], data: -1)
    await stage.settle()
    #expect(stage.text == "-1")
    #expect(comparisons.withLock { $0 } < 10)
  }

  @Test(arguments: System.allCases) func aScreenOpenedAfterAMembersFailureFetchesAgain(system: System) async {
    struct Screen: View {
      @Queries<String> var items
      var body: some View { Text(summary(items[0])) }
    }
    let stage = Stage(system)
    let items = Screen(items: Queries([stage.key("a")]))
    stage.server.failing = ["a"]
    for isOpen in [false, true] {
      stage.show {
        items
        if isOpen { Probe(Query(stage.key("a"))) }
      }
      await stage.wait()
      stage.server.failing = []
    }
    #expect(stage.lines == ["a2", "a2"])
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
