import Foundation
import QueryDevtools
import QueryTesting
import Testing

@MainActor struct InspectorModelTests {
  let test = TestQueryClient()
  let model: InspectorModel

  init() {
    model = InspectorModel(client: test.client)
    model.open()
  }

  @Test func entriesShowTheirStateAgeAndObservers() async {
    test.stubs.reply(to: Note(id: 2), with: .loading)
    test.stubs.reply(to: Note(id: 3), with: .failure(Refusal.rejected(reason: "no")))
    let observers = [1, 1, 2, 3].map {
      test.observe(Note(id: $0), options: .init(staleTime: .minutes(1), retry: .none))
    }
    await test.advance(by: .seconds(59))
    #expect(
      model.entries.map { "\($0.title), \($0.state), \($0.age), \($0.observers)" } == [
        "Note(id: 1), fresh, 59 s ago, 2 observers", "Note(id: 2), fetching, no data, 1 observer",
        "Note(id: 3), error, no data, 1 observer",
      ])
    await test.advance(by: .seconds(1))
    #expect(model.entries[0].state == .stale && model.entries[0].age == "1 min ago")
    #expect(model.entries[2].error == #"rejected(reason: "no")"#)
    withExtendedLifetime(observers) {}
  }

  @Test func searchMatchesKeysTagsAndStates() async {
    await test.client.prefetchQuery(Note(id: 1))
    test.client.setQueryData(key: "other", data: 1)
    await test.settle()
    for (text, count) in [("", 2), ("OTHER", 1), ("notes", 1), ("stale", 2), ("absent", 0)] {
      model.searchText = text
      #expect(model.entries.count == count)
    }
  }

  @Test func theTimelineSaysWhyEachFetchStarted() async throws {
    let observer = test.observe(Note(id: 1), options: QueryOptions(refetchInterval: .seconds(10)))
    await test.advance(by: .seconds(10))
    test.isAppActive = false
    test.isAppActive = true
    await test.settle()
    model.isOffline = true
    #expect(!test.isConnected && model.isOffline)
    model.isOffline = false
    await test.settle()
    await test.client.invalidateQueries(filter: .tag("notes"))
    try await test.client.mutate(Save(), parameter: "")
    await test.settle()
    model.searchText = "fetch started"
    let causes = [
      "appear", "poll", "foreground", "reconnect", "invalidation of tag notes",
      "mutation that invalidates prefix Note/1",
    ]
    #expect(model.timeline.reversed().map(\.activity.summary) == causes.map { "fetch started (\($0))" })
    withExtendedLifetime(observer) {}
  }

  @Test func theTimelineKeepsTheLatestThousandAndCanBeCleared() async {
    for number in 1...700 { test.client.setQueryData(key: number, data: 0) }
    await test.settle()
    #expect(model.timeline.count == 1000)
    #expect(
      model.timeline.first?.activity.subject == "query 700" && model.timeline.last?.activity.subject == "query 201")
    model.clearTimeline()
    test.client.setQueryData(key: 1, data: 1)
    await test.settle()
    #expect(model.timeline.map(\.activity.summary) == ["data set"])
  }

  @Test func aBurstCostsOneRefreshAndAClosedInspectorNone() async {
    var refreshes = 0
    let subscription = model.objectWillChange.sink { refreshes += 1 }
    for number in 1...100 { test.client.setQueryData(key: number, data: 0) }
    await test.settle()
    #expect(refreshes == 1)
    model.close()
    refreshes = 0
    test.client.setQueryData(key: "while closed", data: 0)
    await test.advance(by: .seconds(5))
    #expect(refreshes == 0)
    model.open()
    #expect(model.timeline.first?.activity.subject == "query while closed")
    subscription.cancel()
  }

  @Test func dataIsAnOutline() async {
    struct Shelf { let name: String?, ids: [Int], owner: String?, id: UUID }
    let id = UUID()
    test.client.setQueryData(key: "a", data: Shelf(name: "Mine", ids: [4, 5], owner: nil, id: id))
    await test.settle()
    #expect(
      model.entries[0].outline
        == ["Shelf", #"  name: "Mine""#, "  ids: 2 items", "    0: 4", "    1: 5", "  owner: nil", "  id: \(id)"])
  }

  @Test func hugeOrCyclicDataIsCutShort() async {
    final class Loop: @unchecked Sendable {  // Set once, before it is shared.
      var next: [Loop] = []
    }
    let loop = Loop()
    loop.next = Array(repeating: loop, count: 50)
    test.client.setQueryData(key: "a", data: loop)
    test.client.setQueryData(key: "b", data: Array(0..<1_000_000))
    await test.settle()
    for outline in model.entries.map(\.outline) {
      #expect((300..<320).contains(outline.count) && outline.last?.hasSuffix("…") == true)
    }
    #expect(model.entries[1].outline.first == "1000000 items")
  }

  @Test func eachMutationSaysWhatItWaitsFor() async throws {
    struct Row: Identifiable { var id: ServerID<Int> = .local() }
    struct Make: CreatingMutationKey {
      var retryLimit: Int { 1 }
      func scope(for row: Row) -> MutationScope { "rows" }
      func run(parameter: Row) throws -> Row { throw Refusal.rejected(reason: "no") }
    }
    test.isConnected = false
    let draft = Row()
    for row in [draft, Row()] { MutationObserver(client: test.client, key: Make()).mutate(parameter: row) }
    MutationObserver(client: test.client, request: MutationRequest<Row, Void> { _ in }).mutate(parameter: draft)
    await test.settle()
    let create = try #require(model.mutations.first).id.uuidString.prefix(4)
    #expect(model.mutations.map(\.wait) == ["the network", "its turn", "an id from Make #\(create)"])
    test.isConnected = true
    await test.settle()
    #expect(model.mutations.first?.wait == "its next try")
  }

  @Test func aWaitingMutationIsListedAndCanBeCancelled() async {
    test.isConnected = false
    let call = test.start { [test] in try await test.client.mutate(Save(), parameter: "text") }
    await test.advance(by: .seconds(3))
    #expect(model.mutations.map { [$0.status, $0.age, $0.note] } == [["waiting", "3 s ago", "text"]])
    #expect(model.outbox == nil)
    model.cancel(model.mutations[0])
    await #expect(throws: QueryError.cancelled) { try await call.value }
    await test.settle()
    #expect(model.mutations.isEmpty)
  }
}
