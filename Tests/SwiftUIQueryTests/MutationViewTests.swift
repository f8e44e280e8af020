import HeadlessHost
import QueryTesting
import SwiftUI
import SwiftUIQuery
import Testing

@MainActor struct MutationViewTests {
  struct Rename: MutationKey {
    let item: Item

    func run(parameter: String) async throws -> String { try await item.server.get(parameter) }
    func invalidates(for name: String) -> [QueryFilter] { [.key(item)] }
    func optimisticUpdate(for name: String, in cache: inout OptimisticEdits) { cache.edit(item) { $0 = name } }
  }

  struct Editor: View {
    @Mutation<String, String> var rename

    init(_ mutation: Mutation<String, String>) { _rename = mutation }

    var body: some View {
      switch rename {
      case .idle: Text("idle")
      case .pending: Text("sending")
      case .success(let reply): Text(reply)
      case .error(let error): Text(error.localizedDescription)
      }
      Button("Send") { $rename.mutate(parameter: "new") }
    }
  }

  @Test(arguments: System.allCases) func anEditShowsAtOnceAndGoesOnFailure(system: System) async throws {
    let stage = Stage(system)
    stage.server.failing = ["new"]
    stage.show {
      Probe(Query(stage.key("a")))
      Editor(Mutation(Rename(item: stage.key("a"))))
    }
    await stage.wait()
    try stage.host.tap("Send")
    #expect(stage.lines == ["new", "sending", "[Send]"])
    await stage.wait()
    #expect(stage.lines == ["a1", "new is down", "[Send]"])
  }

  @Test(arguments: System.allCases) func aHiddenViewShowsTheOutcomeOnReturn(system: System) async throws {
    let stage = Stage(system)
    stage.show {
      TabView {
        Editor(Mutation(Rename(item: stage.key("a")))).tabItem { Text("One") }
        Text("").tabItem { Text("Two") }
      }
    }
    try await stage.tap("Send")
    try await stage.tap("Two")
    await stage.wait()
    try stage.host.tap("One")
    #expect(stage.lines.first == "new1")
  }

  @Test(arguments: System.allCases) func aMutationOutlivesItsView(system: System) async throws {
    let stage = Stage(system)
    func screen(isEditing: Bool) -> some View {
      Group {
        Probe(Query(stage.key("a")))
        if isEditing {
          Editor(Mutation(invalidates: [.all]) { [server = stage.server] in try await server.get($0) })
        }
      }
    }
    stage.show { screen(isEditing: true) }
    await stage.wait()
    try await stage.tap("Send")
    stage.show { screen(isEditing: false) }
    await stage.wait(3)
    #expect(stage.text == "a2" && stage.requests == ["a", "new", "a"])
  }

  @Test(arguments: System.allCases) func aRedrawKeepsTheStateAndAnotherClientDropsIt(system: System) async throws {
    let (stage, other) = (Stage(system), TestQueryClient())
    func screen() -> some View { Editor(Mutation(Rename(item: stage.key("a")))) }
    stage.show(screen)
    try await stage.tap("Send")
    stage.show(screen)
    #expect(stage.lines.first == "sending")
    stage.show(client: other.client, screen)
    await stage.wait()
    #expect(stage.lines.first == "idle")
  }

  @Test(arguments: System.allCases) func eachRowHasItsOwnMutationAndABadgeCountsThem(system: System) async throws {
    struct Badge: View {
      @PendingMutationCount var count
      var body: some View { Text("\(count) to send") }
    }
    let stage = Stage(system)
    stage.test.isConnected = false
    stage.show {
      Badge()
      ForEach(["x", "y"], id: \.self) { name in
        UseMutation(Rename(item: stage.key("a"))) { rename in
          Button(name) { rename.mutate(parameter: name) }.disabled(rename.isPending)
        }
      }
    }
    try await stage.tap("y")
    #expect(stage.lines == ["1 to send", "[x]", "[y, disabled]"])
    stage.test.isConnected = true
    await stage.wait()
    #expect(stage.lines == ["0 to send", "[x]", "[y]"])
  }

  @Test(arguments: System.allCases) func anUnassignedMutationSendsNothingAndSaysSo(system: System) async throws {
    let stage = Stage(system)
    stage.show { Editor(Mutation()) }
    try await stage.tap("Send")
    #expect(stage.lines.first == "idle" && stage.test.warnings.count == 1)
  }
}
