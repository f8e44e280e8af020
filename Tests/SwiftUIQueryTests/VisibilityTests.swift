import HeadlessHost
import QueryTesting
import SwiftUI
import SwiftUIQuery
import Testing

@MainActor struct VisibilityTests {
  struct Root: View {
    @Query<String> var item
    let isAttached: Bool

    init(key: Item, isAttached: Bool) {
      _item = Query(key)
      self.isAttached = isAttached
    }

    var body: some View {
      let link = NavigationLink(summary(item), value: 1)
      NavigationStack {
        Group { if isAttached { link.attach(_item) } else { link } }
          .navigationDestination(for: Int.self) { _ in Text("detail") }
      }
    }
  }

  @Test(arguments: System.allCases, [true, false])
  func aCoveredScreenIsInactiveOnlyIfAttached(system: System, isAttached: Bool) async throws {
    let stage = Stage(system)
    stage.show { Root(key: stage.key("a"), isAttached: isAttached) }
    await stage.wait()
    try await stage.tap("a1")
    stage.test.start { [client = stage.client] in await client.invalidateQueries() }
    await stage.wait()
    #expect(stage.requests.count == (isAttached ? 1 : 2))
    try stage.host.goBack()
    await stage.wait()
    #expect(stage.text == "a2 >")
  }

  @Test(arguments: System.allCases)
  func contentThatItsOwnDataEmptiesGoesOnPolling(system: System) async {
    let stage = Stage(system)
    stage.show {
      UseQuery(stage.key("a"), options: QueryOptions(refetchInterval: .seconds(10))) { banner in
        if let news = banner.data, news != "a2" { Text(news) }
      }
    }
    await stage.wait(15)
    #expect(stage.text == "")
    await stage.wait(10)
    #expect(stage.text == "a3")
  }

  @Test(arguments: System.allCases)
  func aGroupIsVisibleWhileAnyMemberIs(system: System) async {
    let stage = Stage(system, visibleRows: 0..<2)
    stage.show { List { UseQuery(stage.key("a")) { _ in ForEach(0..<3) { Text("\($0)") } } } }
    await stage.wait()
    for (rows, isActive) in [(2..<4, true), (5..<7, false), (0..<1, true)] {
      stage.host.scroll(to: rows)
      await stage.settle()
      #expect(stage.client.getQuery(key: stage.key("a"))?.isActive == isActive)
    }
    #expect(stage.requests == ["a", "a"])
  }

  @Test(arguments: System.allCases) func aViewModelsObserverCanBeAttached(system: System) async {
    struct Screen: View {
      @ObservedObject var item: QueryObserver<String>
      var body: some View { Text(summary(item)).attach(item) }
    }
    let stage = Stage(system)
    let observer = QueryObserver(client: stage.client, request: QueryRequest(stage.key("a")))
    stage.show { Screen(item: observer) }
    await stage.wait()
    #expect(stage.text == "a1")
    stage.show {}
    await stage.settle()
    #expect(stage.client.getQuery(key: stage.key("a"))?.isActive == false)
  }

  @Test(arguments: System.allCases) func aScreenOpenedAfterAFailureFetchesAgain(system: System) async {
    let stage = Stage(system)
    stage.server.failing = ["a"]
    func screen(count: Int) -> some View { ForEach(0..<count, id: \.self) { _ in Probe(Query(stage.key("a"))) } }
    stage.show { screen(count: 1) }
    await stage.wait(2)
    stage.server.failing = []
    stage.show { screen(count: 2) }
    await stage.wait()
    #expect(stage.lines == ["a2", "a2"])
  }
}
