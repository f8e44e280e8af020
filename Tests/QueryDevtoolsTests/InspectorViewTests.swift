import Foundation
import HeadlessHost
import QueryDevtools
import QueryPersistence
import QueryTesting
import SwiftUI
import Testing

private struct NoteView: View {
  @Query(Note(id: 1)) var note

  var body: some View { Text(note.data ?? (note.isError ? "failed" : "loading")) }
}

@MainActor struct InspectorViewTests {
  let test = TestQueryClient()

  func start() async -> ViewHost {
    let host = ViewHost { NoteView().queryClient(test.client).queryInspector(test.client) }
    await host.settle { await test.settle() }
    return host
  }

  func tap(_ names: String..., in host: ViewHost) async throws {
    for name in names {
      try host.tap(name)
      await host.settle { await test.settle() }
    }
    #expect(host.problems.isEmpty)
  }

  @Test func itListsConnectionsWithTheirStatus() async throws {
    struct Room: LiveSource {
      let id: Int
      var covers: [QueryFilter] { [] }
      func run(_ channel: LiveChannel) {}
    }
    let server = test.stubs.play(Room(id: 1))
    let connection = test.client.follow(Room(id: 1))
    let host = await start()
    try await tap("Queries", in: host)
    #expect(host.text.contains("Room(id: 1)") && host.text.contains("connecting, 1 follower"))
    server.connect(resumed: true)
    await test.advance(by: .seconds(1))
    await host.settle { await test.settle() }
    #expect(connection.status == .connected && host.text.contains("connected, 1 follower"))
  }

  @Test func itListsEntriesAndActsOnThem() async throws {
    let host = await start()
    #expect(host.lines == ["secret 1", "[Queries]"])
    try await tap("Queries", in: host)
    let bodyCount = host.bodyCount(of: NoteView.self)
    #expect(host.lines.contains(["## 1 entry", "Note(id: 1) stale · 0 s ago · 1 observer >"]))
    try host.type("absent", into: "Search")
    #expect(host.lines.contains("## 0 entries"))
    try host.type("", into: "Search")
    try await tap("Note(id: 1)", in: host)
    #expect(host.lines.contains(["## Data", #""secret 1""#]))
    #expect(host.bodyCount(of: NoteView.self) == bodyCount)
    try await tap("Force error", in: host)
    try host.goBack()
    try await tap("Done", in: host)
    #expect(host.lines == ["failed", "[Queries]"])
  }

  @Test func anEntityLeadsToTheEntriesThatHoldIt() async throws {
    struct Reader: QueryEntity { let id: Int }
    test.client.setQueryData(key: "club", data: [Reader(id: 1), Reader(id: 2), Reader(id: 1)])
    test.client.setQueryData(key: "host", data: Reader(id: 1))
    test.client.setQueryData(key: "guest", data: Reader(id: 2))
    let host = await start()
    let club = try #require(test.client.getQuery(key: "club"))
    try await tap("Queries", "\(club.key)", in: host)
    #expect(
      host.lines.contains(["## Entities", "Reader 1 >", "Reader 2 >"]) && host.lines.count { $0 == "Reader 1 >" } == 1)
    try await tap("Reader 1", in: host)
    let holders = ["club", "host", "guest"].filter { name in host.lines.contains { $0.contains(name) } }
    #expect(host.lines.contains("## Held by") && holders == ["club", "host"])
  }

  @Test func theTimelineHasTheFirstScreensFetchAndOfflineIsASwitch() async throws {
    let host = await start()
    try await tap("Queries", "Timeline", "Offline", in: host)
    #expect(host.lines.contains("fetch started (appear)"))
    #expect(!test.isConnected && host.lines.contains("[x] Offline"))
  }

  @Test func aFailedMutationInTheOutboxCanBeRetriedOrDiscarded() async throws {
    let directory = FileManager.default.temporaryDirectory.appendingPathComponent("inspector-\(UUID())")
    defer { try? FileManager.default.removeItem(at: directory) }
    let store = test.client.persist(in: directory, mutations: [Save.self])
    let refusal: StubReply<String, String> = .failure(Refusal.rejected(reason: "no"))
    test.stubs.reply(to: Save(), with: refusal, refusal, .original)
    for text in ["kept", "dropped"] { _ = try? await test.client.mutate(Save(), parameter: text) }
    try await store.flush()

    let host = await start()
    try await tap("Queries", "Mutations", in: host)
    #expect(host.lines.count { $0 == "failed · 0 s ago" } == 2)
    try host.tap("Discard", index: 1)
    try host.tap("Retry")
    await test.advance(by: .seconds(2))
    #expect(test.stubs.parameters(of: Save.self) == ["kept", "dropped", "kept"])
    #expect(host.lines.contains(["## Outbox", "Empty"]))
  }

  @Test func withoutAClientThereIsNothingAndANewClientGetsItsOwnInspector() async throws {
    func root(_ client: QueryClient?) -> some View { Text("app").queryInspector(client, isPresented: .constant(true)) }
    let host = ViewHost { root(nil) }
    #expect(host.lines == ["app"])
    test.client.setQueryData(key: "a", data: 1)
    host.show { root(test.client) }
    #expect(host.lines.contains("## 1 entry"))
    host.show { root(TestQueryClient().client) }
    #expect(host.lines.contains("## 0 entries"))
  }

  @Test func removingItLeavesNoTimerAndNoHoldOnTheClient() async {
    weak var released: QueryClient?
    let host = ViewHost {}
    do {
      let test = TestQueryClient()
      released = test.client
      host.show { Text("app").queryInspector(test.client, isPresented: .constant(true)) }
      #expect(test.pendingTimerCount == 1)
      host.close()
      #expect(test.pendingTimerCount == 0)
    }
    #expect(released == nil)
  }
}
