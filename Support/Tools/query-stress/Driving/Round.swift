import Foundation
import QueryPersistence
import QueryTesting

/// One client's life, in beats: every thread acts at once while time moves, then all stand still for the checks.
@MainActor final class Round {
  private static let beatCount: Int = 36
  private static let operationsPerBeat: Int = 30

  private let folder: URL
  private let crew: Crew
  private var dice: Dice

  init(folder: URL, crew: Crew, dice: Dice) {
    self.folder = folder
    self.crew = crew
    self.dice = dice
  }

  func run() async {
    await live()
    // The client has just been let go with its fetchers, mutations and timers under way.
    await calmDown()
    await LeakCheck.verify()
    Report.add(.clients)
  }

  private func live() async {
    var caller = Caller(client: World.makeClient(), folder: folder)
    caller.openStore()
    let screens = Screens(client: caller.client)
    for _ in 0..<Self.beatCount where Report.isClean { await beat(caller, screens) }

    await calmDown()
    WaiterCheck.verify()
    Posts.verifyCopies(in: caller.client)

    // A task that awaits the client keeps it alive, so the last beats await nothing.
    caller.awaits = false
    for _ in 0..<2 where Report.isClean { await beat(caller, screens) }
  }

  private func beat(_ caller: Caller, _ screens: Screens) async {
    let (count, step): (Int, Duration) = (Self.operationsPerBeat, .milliseconds(dice.roll(1500)))
    Server.isCalm = false
    if dice.oneIn(8) { Server.letHungGo() }
    crew.start { dice in
      for _ in 0..<count { caller.act(&dice) }
    }
    let time = Task.detached { await World.test.advance(by: step) }
    for _ in 0..<count {
      screens.act(as: caller, &dice)
      if dice.oneIn(2) { await Task.yield() }
    }
    await crew.finish()
    await time.value
    await WaiterCheck.endStreams()
    await World.test.settle()

    FetchCheck.verify()
    screens.inspect()
    Report.add(.operations, count * (crew.size + 1))
    Watchdog.feed()
  }

  /// Gives all work the chance to end by itself: nothing is cancelled or cleared.
  private func calmDown() async {
    Server.isCalm = true
    World.test.isConnected = true
    Server.letHungGo()
    await World.test.advance(by: .seconds(20))
    FetchCheck.verify()
    Watchdog.feed()
  }
}
