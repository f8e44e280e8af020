import HeadlessHost
import QueryTesting
import SwiftUI
import SwiftUIQuery
import Testing

/// Faults that users have reported against other libraries.
@MainActor struct ReportedBugTests {
  @Test(arguments: System.allCases)
  func emptyContentFetchesAndSwappingContentDoesNotRefetch(system: System) async {
    let stage = Stage(system)
    let always = QueryOptions(refetchOnAppear: .always)
    stage.show {
      UseQuery(stage.key("a"), options: always) { if let data = $0.data { Text(data) } }
      UseQuery(stage.key("b"), options: always) { if let data = $0.data { Text(data) } else { ProgressView() } }
    }
    #expect(stage.lines == ["(loading)"])
    await stage.wait(5)
    #expect(stage.lines == ["a1", "b1"])
    #expect(stage.requests.sorted() == ["a", "b"])
    #expect(stage.client.getQuery(key: stage.key("b"))?.isActive == true)
  }

  @Test(arguments: System.allCases) func aNewKeyShowsInTheSameRender(system: System) async {
    let stage = Stage(system)
    var frames: [String] = []
    func screen(_ name: String) -> some View {
      UseQuery(stage.key(name)) { query in
        let _ = frames.append("\(name): \(summary(query))")
        Text("")
      }
    }
    stage.client.setQueryData(stage.key("c"), data: "cached")
    for name in ["a", "b", "c"] {
      stage.show { screen(name) }
      await stage.wait()
    }
    let distinct = frames.reduce(into: [String]()) { if $0.last != $1 { $0.append($1) } }
    #expect(distinct == ["a: loading", "a: a1", "b: loading", "b: b1", "c: cached", "c: c1"])
    #expect(["a", "b", "c"].map(stage.observerCount) == [0, 0, 1])
  }

  @Test(arguments: System.allCases) func anEqualKeyRestartsNothing(system: System) async {
    let stage = Stage(system)
    stage.show { Probe(Query(stage.key("a"))) }
    await stage.wait()
    let events = Locked(0)
    let token = stage.client.queryCache.broadcast.listen { _ in events.withLock { $0 += 1 } }
    let before = stage.host.bodyCount(of: Probe<String>.self)
    for _ in 1...10 {
      stage.show { Probe(Query(stage.key("a"))) }
      await stage.settle()
    }
    token.cancel()
    #expect(stage.host.bodyCount(of: Probe<String>.self) - before <= 10, "no redraw beyond the parent's own")
    #expect(events.withLock { $0 } == 0)
    #expect(stage.requests == ["a"])
  }

  @Test(arguments: System.allCases) func flippingEnabledStartsTheQuery(system: System) async {
    let stage = Stage(system)
    stage.show { Probe(Query(stage.key("a"), options: QueryOptions(enabled: false))) }
    await stage.wait()
    #expect(stage.text == "idle")
    stage.show { Probe(Query(stage.key("a"), options: QueryOptions(enabled: true))) }
    #expect(stage.text == "loading")
    await stage.wait()
    #expect(stage.text == "a1")
  }

  @Test(arguments: System.allCases) func frequentRedrawsDoNotStarvePolling(system: System) async {
    let stage = Stage(system)
    for _ in 1...35 {
      stage.show { Probe(Query(stage.key("a"), options: QueryOptions(refetchInterval: .seconds(10)))) }
      await stage.wait()
    }
    #expect(stage.text == "a4")
  }

  @Test(arguments: System.allCases)
  func pollingLastsWhileAnyPollerIsVisible(system: System) async throws {
    let stage = Stage(system)
    let polling = QueryOptions(refetchOnAppear: .never, refetchInterval: .seconds(10))
    stage.show {
      TabView {
        UseQuery(stage.key("a"), options: polling) { Text(summary($0)) }.tabItem { Text("One") }
        UseQuery(stage.key("a"), options: polling) { Text(summary($0)) }.tabItem { Text("Two") }
        Text("nothing").tabItem { Text("Three") }
      }
    }
    await stage.wait()
    try await stage.tap("Two")
    await stage.wait(25)
    #expect(stage.lines.first == "a3")
    try await stage.tap("Three")
    await stage.wait(60, step: 10)
    #expect(stage.requests.count == 3)
    try await stage.tap("One")
    await stage.wait(11)
    #expect(stage.lines.first == "a4")
  }

  @Test(arguments: System.allCases) func aChildShownOnlyWhenNotLoadingCannotLoop(system: System) async {
    let stage = Stage(system)
    stage.server.failing = ["a"]
    stage.show {
      UseQuery(stage.key("a")) { parent in
        if parent.isFetching { ProgressView() } else { Probe(Query(stage.key("a"))) }
      }
    }
    await stage.wait(30)
    #expect(stage.text == "error a")
    #expect(stage.requests == ["a"])
  }

  @Test(arguments: System.allCases) func anotherClientTakesOverEveryQuery(system: System) async {
    struct Screen: View {
      let stage: Stage
      var body: some View {
        Probe(Query(stage.key("a")))
        UseQuery(stage.key("b")) { Text(summary($0)) }
      }
    }
    let stage = Stage(system)
    let other = TestQueryClient(defaultOptions: QueryOptions(staleTime: .forever))
    other.client.setQueryData(stage.key("a"), data: "their a")
    other.client.setQueryData(stage.key("b"), data: "their b")
    stage.show { Screen(stage: stage) }
    await stage.wait()
    stage.show(client: other.client) { Screen(stage: stage) }
    #expect(stage.lines == ["their a", "their b"])
    #expect(stage.host.bodyCount(of: Screen.self) == 1)
    #expect(["a", "b"].map(stage.observerCount) == [0, 0])
    stage.client.setQueryData(stage.key("a"), data: "old account")
    other.client.setQueryData(stage.key("b"), data: "new b")
    #expect(stage.lines == ["their a", "new b"])
  }

  @Test(arguments: System.allCases) func aPlaceholderCarriesNothingOverToAnotherClient(system: System) async {
    let stage = Stage(system)
    let other = TestQueryClient()
    func screen(_ name: String) -> some View { Probe(Query(stage.key(name), placeholderData: { $0 })) }
    stage.show { screen("a") }
    await stage.wait()
    stage.show { screen("b") }
    #expect(stage.text == "a1")
    stage.show(client: other.client) { screen("b") }
    #expect(stage.text == "loading")
  }

  struct Search: View {
    let server: Server
    var options = QueryOptions()
    @State private var term = "a"

    var body: some View {
      TextField("Term", text: $term)
      Probe(Query(["search", term], fetch: { [term] in try await server.get(term) }, options: options))
    }
  }

  @Test(arguments: System.allCases) func aRetryNeverRunsTheNextKeysClosure(system: System) async throws {
    let stage = Stage(system, options: QueryOptions(retry: 3))
    let holder = QueryObserver(
      client: stage.client,
      request: QueryRequest(key: ["search", "a"], fetch: { "" }, options: QueryOptions(enabled: false)))
    holder.subscribe()
    stage.server.failing = ["a"]
    stage.show { Search(server: stage.server) }
    await stage.wait(1.5, step: 0.5)
    try stage.host.type("b", into: "Term")
    stage.server.failing = []
    await stage.wait(10)
    #expect(stage.lines.last == "b1")
    #expect(holder.data == "a2")
  }

  @Test(arguments: System.allCases) func keystrokesWithinTheDebounceSendOneRequest(system: System) async throws {
    let stage = Stage(system)
    stage.show { Search(server: stage.server, options: QueryOptions(debounce: .milliseconds(300))) }
    await stage.wait()
    for length in 1...10 {
      try stage.host.type(String("abcdefghijk".prefix(length + 1)), into: "Term")
      await stage.wait(0.1, step: 0.1)
      #expect(stage.lines.last == "loading")
    }
    await stage.wait(2)
    #expect(stage.requests == ["a", "abcdefghijk"])
  }

  @Test(arguments: System.allCases) func pullToRefreshOutlastsItsCancellation(system: System) async throws {
    let stage = Stage(system)
    var result: String?
    stage.show {
      UseQuery(stage.key("a")) { query in
        List { Text(query.isFetching ? "fetching" : summary(query)) }
          .refreshable { result = try? await query.refetch().get() }
      }
    }
    await stage.wait()
    let refresh = try stage.host.pullToRefresh()
    await stage.wait(0.5, step: 0.5)
    #expect(refresh.wasCancelled && refresh.isRunning)
    await stage.wait()
    await refresh.finish()
    #expect(result == "a2")
  }

  @Test(arguments: System.allCases) func closedScreensLeaveNothingAlive(system: System) async {
    final class Token: Sendable {
      let alive: Locked<Int>
      init(_ alive: Locked<Int>) {
        self.alive = alive
        alive.withLock { $0 += 1 }
      }
      deinit { alive.withLock { $0 -= 1 } }
    }
    struct Weak { weak var object: AnyObject? }
    let stage = Stage(system)
    let closures = Locked(0)
    var observers: [Weak] = []
    for id in 1...1000 {
      let token = Token(closures)
      let fetch: @Sendable () async throws -> Int = { withExtendedLifetime(token) { id } }
      stage.show {
        UseQuery(key: id, queryFn: fetch, refetchInterval: 5, throwOnError: true) { query in
          let _ = observers.append(Weak(object: query))
          Text(summary(query)).task { await query.refetch() }
        }
        .errorBoundary().id(id)
      }
      if id.isMultiple(of: 10) { await stage.settle() }
    }
    #expect(stage.text == "1000")
    stage.show {}
    await stage.settle()
    await stage.wait(600, step: 300)
    #expect(observers.count >= 1000 && observers.allSatisfy { $0.object == nil })
    #expect(closures.withLock { $0 } == 0)
    #expect(stage.client.queryCache.queries().isEmpty && stage.test.pendingTimerCount == 0)
  }
}
