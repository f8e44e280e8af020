import HeadlessHost
import QueryTesting
import SwiftUI
import SwiftUIQuery
import Testing

@MainActor struct QueryWrapperTests {
  @Test(arguments: System.allCases) func everyWayInSharesOneEntryAndOneFetch(system: System) async {
    struct Phased: View {
      @PhaseQuery<String> var item
      init(key: Item) { _item = PhaseQuery(key) }
      var body: some View {
        if case .success(let text) = item { Text(text) } else if $item.isLoading { Text("loading") }
      }
    }
    let stage = Stage(system)
    let key = stage.key("a")
    stage.show {
      Probe(Query(key))
      Probe(RemoteQuery(QueryRequest(key)))
      Probe(Query(key: key, fetch: key.run))
      Phased(key: key)
      UseQuery(key: key, queryFn: key.run) { Text(summary($0)) }
    }
    #expect(stage.lines == Array(repeating: "loading", count: 5))
    await stage.wait()
    #expect(stage.lines == Array(repeating: "a1", count: 5))
    #expect(stage.requests == ["a"])
  }

  @Test(arguments: System.allCases) func stringArrayAndPathKeysAreOneFamily(system: System) async {
    let stage = Stage(system)
    let fetch = stage.key("a").run
    stage.show {
      Probe(Query("a", fetch: fetch))
      Probe(Query(["a"], fetch: fetch))
      Probe(Query(QueryPath("a"), fetch: fetch))
    }
    await stage.wait()
    #expect(stage.lines == ["a1", "a1", "a1"])
  }

  @Test(arguments: System.allCases) func aNilKeyWaitsForWhatItDependsOn(system: System) async {
    let stage = Stage(system)
    stage.show { UseQuery(stage.key("a")) { first in Probe(Query(first.data.map(stage.key))) } }
    #expect(stage.text == "idle")
    await stage.wait(2)
    #expect(stage.text == "a11")
    stage.client.removeQueries(filter: .key(stage.key("a"), exact: true))
    #expect(stage.text == "idle")
    #expect(stage.observerCount("a1") == 0)
  }

  @Test(arguments: System.allCases) func aQueryWithoutAKeyBelongsToItsView(system: System) async {
    let stage = Stage(system)
    let fetch = stage.key("a").run
    for _ in 1...3 {
      stage.show { ForEach(0..<2) { _ in Probe(Query(fetch: fetch)) } }
      await stage.wait()
    }
    #expect(stage.lines.sorted() == ["a1", "a2"])
    stage.show {}
    await stage.wait()
    #expect(stage.client.queryCache.queries().isEmpty)
  }

  @Test(arguments: System.allCases) func anUnassignedWrapperIsIdle(system: System) async {
    let stage = Stage(system)
    stage.show { Probe(Query<Int>()) }
    await stage.wait()
    #expect(stage.text == "idle")
  }

  @Test(arguments: System.allCases) func selectChangesTheTypeAndLeavesTheCacheWhole(system: System) async {
    let stage = Stage(system)
    let key = stage.key("abc")
    func screen(plus: Int) -> some View {
      Group {
        Probe(Query(key, select: { $0.count + plus }))
        Probe(Query(key: key, fetch: key.run, select: { $0.uppercased() }))
        UseQuery(key: key, queryFn: key.run, select: { $0.count }, content: { Text(summary($0)) })
      }
    }
    stage.show { screen(plus: 0) }
    await stage.wait()
    #expect(stage.lines == ["4", "ABC1", "4"])
    stage.show { screen(plus: 10) }
    #expect(stage.lines.first == "14")
    await stage.settle()
    #expect(stage.client.getQueryData(key) == "abc1")
  }

  @Test(arguments: System.allCases) func aPlaceholderKeepsThePreviousKeysData(system: System) async {
    let stage = Stage(system)
    for (name, first) in [("a", "loading"), ("b", "a1")] {
      stage.show { Probe(Query(stage.key(name), placeholderData: { $0 })) }
      #expect(stage.text == first)
      await stage.wait()
      #expect(stage.text == "\(name)1")
    }
  }

  @Test(arguments: System.allCases) func theWrappersActionsReachTheEntry(system: System) async throws {
    struct Screen: View {
      @Query<String> var item
      init(key: Item) { _item = Query(key, initialData: "seed", options: QueryOptions(staleTime: .forever)) }
      var body: some View {
        Text(summary(item))
        Button("Refetch") { _item.refetch() }
        Button("Invalidate") { _item.invalidate() }
        Button("Reset") { _item.reset() }
      }
    }
    let stage = Stage(system)
    stage.show { Screen(key: stage.key("a")) }
    for (button, before, after) in [("Refetch", "seed", "a1"), ("Invalidate", "a1", "a2"), ("Reset", "seed", "a3")] {
      try await stage.tap(button)
      #expect(stage.lines.first == before)
      await stage.wait()
      #expect(stage.lines.first == after)
    }
  }

  @Test(arguments: System.allCases) func theNewestClosureIsUsedWithoutRestarting(system: System) async {
    let stage = Stage(system)
    for name in ["old", "new"] { stage.show { Probe(Query("key", fetch: stage.key(name).run)) } }
    await stage.wait()
    #expect(stage.text == "old1")
    stage.test.start { [client = stage.client] in await client.invalidateQueries() }
    await stage.wait()
    #expect(stage.text == "new1")
  }

  @Test(arguments: System.allCases) func theClientComesFromTheWrapperThenTheEnvironment(system: System) async throws {
    struct Screen: View {
      @EnvironmentObject var object: QueryClient
      @Environment(\.queryClient) var client
      let expected: QueryClient
      var body: some View { Text(verbatim: "\(object === expected) \(client === expected)") }
    }
    let (stage, own) = (Stage(system), TestQueryClient())
    own.client.setQueryData(stage.key("a"), data: "own")
    stage.show {
      Probe(Query(stage.key("a"), options: QueryOptions(staleTime: .forever), queryClient: own.client))
      Screen(expected: stage.client)
      QueryClientProviderView(queryClient: own.client) { Screen(expected: own.client) }
      QueryClientProviderView { Screen(expected: QueryClientProvider.shared.queryClient) }
    }
    #expect(stage.lines == ["own", "true true", "true true", "true true"])
    #expect(EnvironmentValues().queryClient === QueryClientProvider.shared.queryClient)
  }
}
