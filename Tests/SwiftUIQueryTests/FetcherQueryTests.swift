import HeadlessHost
import QueryTesting
import SwiftUI
import SwiftUIQuery
import Testing

@MainActor struct FetcherQueryTests {
  final class Search: FetchProtocol, ObservableObject {
    @Published var term = "a"
    let server: Server

    init(server: Server) { self.server = server }
    func fetch() async throws -> String { try await server.get(term) }
  }

  struct Screen: View {
    @FetcherQuery<Search> var results

    init(server: Server) { _results = FetcherQuery("search", fetcher: Search(server: server)) }

    var body: some View {
      Text("\(_results.fetcher.term): \(summary(results))").attach(_results)
      TextField("Term", text: $results.term)
      Button("Go") { _results.refetch() }
      Button("Poetry") { _results.refetch { $0.term = "poetry" } }
    }
  }

  @Test(arguments: System.allCases) func aRefetchSupersedesEvenTheFirstFetch(system: System) async throws {
    let stage = Stage(system)
    stage.show { Screen(server: stage.server) }
    await stage.wait(0.5, step: 0.5)
    try await stage.tap("Poetry")
    await stage.wait(0.5, step: 0.5)
    #expect(stage.lines.first == "poetry: loading")
    await stage.wait()
    #expect(stage.lines.first == "poetry: poetry1")
  }

  @Test(arguments: System.allCases) func theFirstFetcherIsKeptAndItsInputsRedraw(system: System) async throws {
    let stage = Stage(system)
    stage.show { Screen(server: stage.server) }
    await stage.wait()
    try stage.host.type("b", into: "Term")
    #expect(stage.lines.first == "b: a1")
    stage.show { Screen(server: stage.server) }
    await stage.wait()
    #expect(stage.requests == ["a"])
    try await stage.tap("Go")
    await stage.wait()
    #expect(stage.lines.first == "b: b1")
  }

  @Test(arguments: System.allCases) func aPlainQueryTakesAFetcherToo(system: System) async {
    let stage = Stage(system)
    stage.show { Probe(Query("search", fetcher: Search(server: stage.server))) }
    await stage.wait()
    #expect(stage.text == "a1")
  }
}
