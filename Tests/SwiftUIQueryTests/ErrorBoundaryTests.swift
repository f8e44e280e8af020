import HeadlessHost
import QueryTesting
import SwiftUI
import SwiftUIQuery
import Testing

@MainActor struct ErrorBoundaryTests {
  let throwing = QueryOptions(throwOnError: true)

  @Test(arguments: System.allCases) func retryFetchesOnceAndCannotLoop(system: System) async throws {
    let stage = Stage(system)
    var resets = 0
    stage.server.failing = ["a"]
    stage.show { UseQuery(stage.key("a"), options: throwing) { Text($0.data ?? "none") }.errorBoundary { resets += 1 } }
    await stage.wait(10)
    #expect(stage.lines == ["Something went wrong", "a is down", "[Retry]"])
    try await stage.tap("Retry")
    #expect(stage.text == "none")
    await stage.wait(10)
    #expect(stage.lines.last == "[Retry]" && stage.requests.count == 2)
    stage.server.failing = []
    try await stage.tap("Retry")
    await stage.wait(10)
    #expect(stage.text == "a3" && resets == 2)
  }

  @Test(arguments: System.allCases, [true, false]) func retryFetchesOnceEvenIfAppearingWouldNot(
    system: System, isShared: Bool
  ) async throws {
    let stage = Stage(system, options: QueryOptions(refetchOnAppear: .never, retry: .none, throwOnError: true))
    stage.show { Probe(isShared ? Query(stage.key("a")) : Query(fetch: stage.key("a").run)).errorBoundary() }
    await stage.wait()
    stage.server.failing = ["a"]
    stage.test.start { [client = stage.client] in await client.refetchQueries() }
    await stage.wait()
    stage.server.failing = []
    try await stage.tap("Retry")
    await stage.wait(3)
    #expect(stage.text == "a3" && stage.requests.count == 3)
  }

  @Test(arguments: System.allCases, [0.0, 5]) func oneRetryServesEveryQueryThatFailedUnderIt(
    system: System, delay: Double
  ) async throws {
    let stage = Stage(system, options: QueryOptions(refetchOnAppear: .never, retry: .none, throwOnError: true))
    stage.show {
      VStack {
        Probe(Query(stage.key("a")))
        Probe(Query(stage.key("b")))
      }
      .errorBoundary()
    }
    await stage.wait()
    stage.server.failing = ["a", "b"]
    for name in ["a", "b"] {
      stage.test.start { [client = stage.client, key = stage.key(name)] in
        await client.refetchQueries(key: key, exact: true)
      }
      await stage.wait(delay)
    }
    await stage.wait()
    stage.server.failing = []
    try await stage.tap("Retry")
    await stage.wait(3)
    #expect(stage.lines == ["a3", "b3"])
  }

  @Test(arguments: System.allCases) func theNearestBoundaryTakesTheError(system: System) async {
    let stage = Stage(system)
    stage.server.failing = ["a"]
    stage.show {
      VStack {
        Text("sibling")
        UseQuery(stage.key("a"), options: throwing) { $0.data.map { Text($0) } }.errorBoundary { error, _ in
          Text(verbatim: "in \(error)")
        }
      }
      .errorBoundary { _, _ in Text("outer") }
    }
    await stage.wait()
    #expect(stage.lines == ["sibling", "in a"])
  }

  @Test(arguments: System.allCases) func aFallbacksErrorGoesToTheNextBoundary(system: System) async {
    let stage = Stage(system)
    stage.server.failing = ["a", "b"]
    stage.show {
      Probe(Query(stage.key("a"), options: throwing))
        .errorBoundary { _, _ in Probe(Query(stage.key("b"), options: throwing)) }
        .errorBoundary { error, _ in Text(verbatim: "outer \(error)") }
    }
    await stage.wait(2)
    #expect(stage.text == "outer b")
  }

  @Test(arguments: System.allCases, [true, false])
  func aBoundaryInTheSameBodyNeedsAttach(system: System, isAttached: Bool) async throws {
    struct Screen: View {
      @Query<String> var item
      let isAttached: Bool
      var body: some View {
        Group { if isAttached { Text(summary(item)).attach(item) } else { Text(summary(item)) } }
          .errorBoundary(reset: { item.reset() }, fallback: { _, retry in Button("Inner", action: retry) })
      }
    }
    let stage = Stage(system)
    stage.server.failing = ["a"]
    stage.show {
      Screen(item: Query(stage.key("a"), options: throwing), isAttached: isAttached)
        .errorBoundary { _, retry in Button("Outer", action: retry) }
    }
    await stage.wait()
    stage.server.failing = []
    try await stage.tap(isAttached ? "Inner" : "Outer")
    await stage.wait(3)
    #expect(stage.text == "a2")
  }

  @Test(arguments: System.allCases) func anErrorWithoutABoundaryStaysAndIsLoggedOnce(system: System) async {
    let stage = Stage(system)
    stage.server.failing = ["a"]
    for _ in 1...3 {
      stage.show { Probe(Query(key: "a", fetch: stage.key("a").run, throwOnError: true)) }
      await stage.wait()
    }
    #expect(stage.text == "error a")
    #expect(stage.test.warnings.count == 1 && stage.test.warnings[0].contains("errorBoundary()"))
  }

  @Test(arguments: System.allCases) func onlyChosenErrorsAreThrownAndEachOnce(system: System) async {
    let stage = Stage(system)
    var reported: [String] = []
    let picky = QueryOptions(throwOnError: .when { "\($0)" == "a" }, refetchInterval: .seconds(10))
    stage.server.failing = ["a", "b"]
    for _ in 1...15 {
      stage.show {
        ForEach(["a", "b"], id: \.self) { Probe(Query(stage.key($0), options: picky)) }
          .environment(\.reportError) { reported.append("\($0)") }
      }
      await stage.wait()
    }
    #expect(reported == ["a", "a"])
  }

  @Test(arguments: System.allCases) func aViewReportsItsOwnErrors(system: System) async throws {
    struct Screen: View {
      @Environment(\.reportError) var reportError
      var body: some View { Button("Fail") { reportError(Outage(description: "form")) } }
    }
    let stage = Stage(system)
    stage.show { Screen() }
    try await stage.tap("Fail")
    #expect(stage.test.warnings.count == 1)
    stage.show { Screen().errorBoundary() }
    try await stage.tap("Fail")
    #expect(stage.lines.contains("form is down"))
    try await stage.tap("Retry")
    #expect(stage.text == "[Fail]")
  }

  @Test(arguments: System.allCases) func anotherAccountDoesNotSeeTheError(system: System) async {
    let (stage, other) = (Stage(system), TestQueryClient(defaultOptions: QueryOptions(staleTime: .forever)))
    other.client.setQueryData(stage.key("a"), data: "theirs")
    stage.server.failing = ["a"]
    func screen() -> some View { Probe(Query(stage.key("a"), options: throwing)).errorBoundary() }
    stage.show(screen)
    await stage.wait()
    #expect(stage.lines.last == "[Retry]")
    stage.show(client: other.client, screen)
    #expect(stage.text == "theirs")
  }
}
