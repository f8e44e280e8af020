import Foundation
import QueryTesting
import Testing

@MainActor struct TestClockTests {
  let test = TestQueryClient()

  @Test func sleepersWakeAtTheirOwnTimes() async throws {
    let clock = test.clock
    let sleepers = [3, 1, 2].map { seconds in
      test.start {
        try await clock.sleep(for: .seconds(seconds))
        return clock.now.offset
      }
    }
    await test.advance(by: .seconds(10))
    for (sleeper, seconds) in zip(sleepers, [3, 1, 2]) { #expect(try await sleeper.value == .seconds(seconds)) }
    #expect(clock.now.offset == .seconds(10))
  }

  @Test func aCancelledSleeperThrows() async {
    let sleeper = test.start { [test] in try await test.clock.sleep(for: .forever) }
    await test.advance(by: .forever)
    sleeper.cancel()
    await #expect(throws: CancellationError.self) { try await sleeper.value }
  }

  @Test func aTaskThatFollowsAQueryIsIdleBetweenItsStates() async throws {
    test.stubs.reply(to: Title(id: 1), with: .value("late").after(.seconds(5)))
    let follower = test.start { [test] in
      for await state in test.client.updates(of: Title(id: 1)) where state.isSuccess { return state.data }
      return nil
    }
    await test.settle()
    #expect(test.client.getQuery(key: Title(id: 1))?.observerCount == 1)
    await test.advance(by: .seconds(5))
    #expect(test.client.getQuery(key: Title(id: 1))?.observerCount == 0)
    #expect(try await follower.value == "late")
  }

  @Test func settingTheDateMovesNoTimer() async {
    test.clock.date = Date(timeIntervalSince1970: 100)
    #expect(test.clock.now.offset == .zero)
    await test.advance(by: .seconds(5))
    #expect(test.clock.date == Date(timeIntervalSince1970: 105))
  }

  @Test func connectivityAndForegroundDriveTheClient() async {
    test.isConnected = false
    let observer = test.client.observe(Title(id: 1))
    await test.settle()
    #expect(observer.isPaused && test.stubs.calls.isEmpty)
    test.isConnected = true
    await test.settle()
    test.isAppActive = false
    test.isAppActive = true
    await test.settle()
    #expect(test.stubs.keys(of: Title.self) == [Title(id: 1), Title(id: 1)])
  }
}
