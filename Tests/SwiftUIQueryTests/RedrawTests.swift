import HeadlessHost
import QueryTesting
import SwiftUI
import SwiftUIQuery
import Testing

@MainActor struct RedrawTests {
  @Test(arguments: System.allCases) func anEqualRefetchRedrawsOnlyReadersOfTheFetch(system: System) async {
    let stage = Stage(system)
    let request = QueryRequest(key: "a") { [server = stage.server] in try await server.get("a").count }
    let (data, fetching) = (Tally(), Tally())
    stage.show {
      UseQuery(request) { query in
        data.mark()
        Text("\(query.data ?? 0)")
      }
      UseQuery(request) { query in
        fetching.mark()
        Text(verbatim: "\(query.isFetching)")
      }
    }
    await stage.wait()
    #expect(data.count == 2 && fetching.count == 2)
    stage.test.start { [client = stage.client] in await client.refetchQueries() }
    await stage.wait()
    #expect(data.count == 2 && fetching.count == 4)
  }

  @Test(arguments: System.allCases) func anEqualSelectionRedrawsNothing(system: System) async {
    let stage = Stage(system)
    stage.show { Probe(Query(stage.key("a"), select: { $0.count })) }
    await stage.wait()
    stage.client.setQueryData(stage.key("a"), data: "xy")
    #expect(stage.host.bodyCount(of: Probe<Int>.self) == 2)
    stage.client.setQueryData(stage.key("a"), data: "xyz")
    #expect(stage.text == "3" && stage.host.bodyCount(of: Probe<Int>.self) == 3)
  }

  @Test(arguments: System.allCases) func oneRowOfAThousandRedraws(system: System) async {
    let stage = Stage(system)
    stage.show {
      List(0..<1000, id: \.self) { row in
        Probe(Query(row, fetch: { row }, initialData: row, options: QueryOptions(staleTime: .forever)))
      }
    }
    await stage.settle()
    stage.client.setQueryData(key: 500, data: -1)
    await stage.settle()
    #expect(stage.lines[500] == "-1")
    #expect(stage.host.bodyCount(of: Probe<Int>.self) == 1001)
  }

  @Test(arguments: System.allCases.filter(\.usesObservation)) func withObservationOnlyTheChildThatReadRedraws(
    system: System
  ) async {
    struct Child: View {
      let query: QueryObserver<String>
      var body: some View { Text(summary(query)) }
    }
    let (stage, parent) = (Stage(system), Tally())
    stage.show {
      UseQuery(stage.key("a")) { query in
        parent.mark()
        Child(query: query)
      }
    }
    await stage.wait()
    #expect(stage.text == "a1" && parent.count == 1)
  }

  @Test(arguments: System.allCases) func anObservedObjectChildFollowsDataAndKeyChanges(system: System) async {
    struct Child: View {
      @ObservedObject var query: QueryObserver<String>
      var body: some View { Text(summary(query)) }
    }
    let stage = Stage(system)
    for name in ["a", "b"] {
      stage.show { UseQuery(stage.key(name)) { Child(query: $0) } }
      await stage.settle()
      #expect(stage.text == "loading")
      await stage.wait()
      #expect(stage.text == "\(name)1")
    }
  }

  @Test(arguments: System.allCases) func aStoredClosureFollowsWhatWasReadOutsideIt(system: System) async {
    struct Card<Content: View>: View {
      let content: () -> Content
      var body: some View { content() }
    }
    let stage = Stage(system)
    stage.show {
      UseQuery(stage.key("a")) { query in
        let data = query.data
        Card { Text(data ?? "loading") }
      }
    }
    await stage.wait()
    #expect(stage.text == "a1")
  }

  @Test(arguments: System.allCases) func aViewThatStartsAFetchTellsOthersAfterTheUpdate(system: System) async throws {
    struct Screen: View {
      let key: Item
      @State var showsMore = false
      var body: some View {
        UseQuery(key) { Text(verbatim: "fetching: \($0.isFetching)") }
        if showsMore { Probe(Query(key)) } else { Button("More") { showsMore = true } }
      }
    }
    let stage = Stage(system)
    stage.show { Screen(key: stage.key("a")) }
    await stage.wait()
    try await stage.tap("More")
    #expect(stage.lines == ["fetching: true", "a1"])
  }

  @Test(arguments: System.allCases) func aSelectionThatCannotBeComparedDoesNotLoop(system: System) async {
    struct Opaque { let text: String }
    let (stage, tally) = (Stage(system), Tally())
    stage.show {
      UseQuery(QueryRequest(stage.key("a")).select { Opaque(text: $0) }) { query in
        tally.mark()
        Text(query.data?.text ?? "")
      }
    }
    await stage.wait(3)
    #expect(stage.text == "a1" && tally.count == 2)
  }
}
