import HeadlessHost
import QueryTesting
import SwiftUI
import SwiftUIQuery
import Testing

@MainActor struct AttachTests {
  struct Pair: View {
    @Query<String> var a
    @Query<String> var b
    let attachesFirst: Bool

    var body: some View { Text("\(summary(a)) \(summary(b))").attach(attachesFirst ? _a : _b) }
  }

  let polling = QueryOptions(refetchInterval: .seconds(10))

  func tabs(@ViewBuilder _ first: () -> some View) -> some View {
    TabView {
      first().tabItem { Text("One") }
      Text("").tabItem { Text("Two") }
    }
  }

  @Test(arguments: System.allCases) func aBoundaryAfterItCatchesOverEmptyContent(system: System) async {
    struct Screen: View {
      @Query<String> var item
      var body: some View { Group { if let data = item.data { Text(data) } }.attach(_item).errorBoundary() }
    }
    let stage = Stage(system)
    stage.server.failing = ["a"]
    stage.show { Screen(item: Query(stage.key("a"), options: QueryOptions(throwOnError: true))) }
    await stage.wait()
    #expect(stage.lines.contains("a is down"))
  }

  @Test(arguments: System.allCases) func anotherQueryTakesOverTheViewsVisibility(system: System) async throws {
    let stage = Stage(system)
    func show(attachesFirst: Bool) {
      stage.show { tabs { Pair(a: Query(stage.key("a")), b: Query(stage.key("b")), attachesFirst: attachesFirst) } }
    }
    show(attachesFirst: true)
    await stage.wait()
    show(attachesFirst: false)
    // A view that never comes to rest would never settle.
    for _ in 1...5 {
      stage.host.render()
      await stage.test.advance(by: .seconds(1))
    }
    try #require(stage.requests.count == 2 && ["a", "b"].map(stage.observerCount) == [1, 1])
    try await stage.tap("Two")
    #expect(["a", "b"].map(stage.isActive) == [true, false])
    show(attachesFirst: true)
    await stage.settle()
    #expect(
      ["a", "b"].map(stage.isActive) == (system.modes.contains(.skipsHiddenViews) ? [true, false] : [false, true]))
    try await stage.tap("One")
    #expect(["a", "b"].map(stage.isActive) == [true, true])
  }

  @Test(arguments: System.allCases) func anObserverThatReplacesAnotherIsSubscribed(system: System) async {
    struct Screen: View {
      @ObservedObject var item: QueryObserver<String>
      var body: some View { Text(summary(item)).attach(item) }
    }
    let stage = Stage(system)
    for name in ["a", "b"] {
      stage.show { Screen(item: QueryObserver(client: stage.client, key: stage.key(name))) }
      await stage.wait()
      #expect(stage.text == "\(name)1")
    }
  }

  @Test(arguments: System.allCases) func aWriteARenderAndAHideInOneTurnStopPolling(system: System) async throws {
    let stage = Stage(system)
    stage.show { tabs { UseQuery(stage.key("a"), options: polling) { Text(summary($0)) } } }
    await stage.wait()
    stage.client.setQueryData(stage.key("a"), data: "written")
    #expect(stage.lines.first == "written")
    try stage.host.tap("Two")
    await stage.wait(30, step: 10)
    #expect(stage.requests == ["a"])
  }

  @Test(arguments: System.allCases) func aBannerThatFadesOutPollsOnInAStack(system: System) async {
    let stage = Stage(system)
    stage.show {
      UseQuery(stage.key("a"), options: polling) { banner in
        VStack { if let news = banner.data, news != "a2" { Text(news) } }.animation(.default, value: banner.data)
      }
    }
    await stage.wait(15)
    #expect(stage.text == "")
    await stage.wait(10)
    #expect(stage.text == "a3")
  }

  @Test(arguments: System.allCases) func aHiddenViewLeavesThePreviousClientAlone(system: System) async throws {
    let (stage, other) = (Stage(system), TestQueryClient(defaultOptions: QueryOptions(staleTime: .forever)))
    other.client.setQueryData(stage.key("a"), data: "theirs")
    func screen() -> some View { tabs { UseQuery(stage.key("a"), options: polling) { Text(summary($0)) } } }
    stage.show(screen)
    await stage.wait()
    try await stage.tap("Two")
    stage.show(client: other.client, screen)
    await stage.wait(30, step: 10)
    try stage.host.tap("One")
    #expect(stage.requests == ["a"] && stage.lines.first == "theirs")
  }
}
