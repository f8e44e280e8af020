import HeadlessHost
import QueryTesting
import SwiftUI
import SwiftUIQuery
import Testing

private struct Room: LiveSource {
  let id: Int
  var covers: [QueryFilter] { [] }

  func run(_ channel: LiveChannel) async throws {}
}

private struct Banner: View {
  @LiveUpdates private var live: LiveConnection

  init(room: Int?) { _live = LiveUpdates(room.map(Room.init)) }

  var body: some View {
    VStack {
      Text(live.status.description)
      if live.status == .failed { Button("Reconnect") { live.reconnect() } }
    }
    .attach(_live)
  }
}

@MainActor struct LiveUpdatesTests {
  private struct Refusal: RetryAdvising {
    var retryAdvice: RetryAdvice { .permanent }
  }

  @Test(arguments: System.allCases) func showsTheStatus(system: System) async throws {
    let stage = Stage(system)
    let server = stage.test.stubs.play(Room(id: 1))
    stage.show { Banner(room: 1) }
    #expect(stage.text == "connecting")
    await stage.settle()
    server.connect()
    await stage.settle()
    #expect(stage.text == "connected")
    server.disconnect(throwing: Refusal())
    await stage.settle()
    try await stage.tap("Reconnect")
    #expect(stage.text == "connecting" && server.runCount == 2)
  }

  @Test(arguments: System.allCases) func followsTheSourceThatItIsGiven(system: System) async {
    let stage = Stage(system)
    let servers = [1, 2].map { stage.test.stubs.play(Room(id: $0)) }
    for (room, running) in [(nil, [false, false]), (1, [true, false]), (2, [false, true]), (nil, [false, false])] {
      stage.show { Banner(room: room) }
      await stage.wait(5)
      #expect(servers.map(\.isRunning) == running)
      #expect(stage.text == (room == nil ? "paused" : "connecting"))
    }
    #expect(servers.map(\.runCount) == [1, 1])
  }

  @Test(arguments: System.allCases) func aCoveredScreenLetsGo(system: System) async throws {
    let stage = Stage(system)
    let server = stage.test.stubs.play(Room(id: 1))
    stage.show {
      NavigationStack {
        VStack {
          Banner(room: 1)
          NavigationLink("Open", value: 1)
        }
        .navigationDestination(for: Int.self) { _ in Text("Detail") }
      }
    }
    await stage.settle()
    try await stage.tap("Open")
    await stage.wait(5)
    #expect(!server.isRunning)
    try stage.host.goBack()
    await stage.wait(5)
    #expect(server.isRunning)
    stage.show { Text("Gone") }
    await stage.wait(5)
    #expect(!server.isRunning && server.runCount == 2)
  }
}
