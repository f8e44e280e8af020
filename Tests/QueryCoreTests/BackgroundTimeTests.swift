import Foundation
import QueryCore
import QueryTesting
import Testing

@MainActor struct BackgroundTimeTests {
  private let test = TestQueryClient()
  /// The blocks that the system was asked to run.
  private let blocks = Locked([@Sendable (Bool) -> Void]())

  private func makeTime() -> BackgroundTime {
    BackgroundTime { [blocks] block in blocks.withLock { $0.append(block) } }
  }

  /// Grants a request, and returns when its block does.
  private func grant(_ index: Int, then didReturn: @escaping @Sendable () -> Void = {}) -> Promise<Void> {
    let (block, done) = (blocks.withLock { $0[index] }, Promise<Void>())
    Thread.detachNewThread {
      block(false)
      didReturn()
      done.resolve(.success(()))
    }
    return done
  }

  @Test(.timeLimit(.minutes(5))) func oneGrantCoversAQueueOfMutationsAndEndsWithIt() async throws {
    let base = test.client.environment
    let environment = ClientEnvironment(
      network: base.network, lifecycle: base.lifecycle, time: base.time, backgroundTime: makeTime(), ledger: base.ledger
    )
    let client = QueryClient(defaultOptions: .default, environment: environment)
    let log = Locked([String]())
    let request = MutationRequest<String, Void>(scope: "queue") { [clock = test.clock] name in
      try await clock.sleep(for: .seconds(1))
      log.withLock { $0.append(name) }
    }
    for name in ["sent", "sent"] { test.start { try await client.mutate(request, parameter: name) } }
    await test.settle()
    try #require(blocks.withLock { $0.count } == 1)
    let done = grant(0) { log.withLock { $0.append("released") } }
    await test.advance(by: .seconds(2))
    try await done.value()
    #expect(log.withLock { $0 } == ["sent", "sent", "released"] && blocks.withLock { $0.count } == 1)
  }

  @Test(.timeLimit(.minutes(5))) func expiryEndsTheBlockAndTheNextHoldAsksAgain() async throws {
    let time = makeTime()
    let first = time.hold()
    let done = grant(0)
    blocks.withLock { $0[0] }(true)
    try await done.value()
    let second = time.hold()
    #expect(blocks.withLock { $0.count } == 2)
    for hold in [first, second] { hold.end() }
    try await grant(1).value()
  }
}
