import QueryTesting
import Testing

private struct Spot: QueryKey {
  let latitude: Double
  func run() async throws -> Int { 1 }
}

/// Work that would never end, or that nobody wants any more, is stopped.
@MainActor struct EndlessWorkTests {
  let world = World()

  // MARK: First loads

  @Test func aFirstLoadRestartsOnceAndThenLandsStale() async {
    let screen = world.observe("a", QueryOptions(staleTime: .forever))
    for _ in 0..<4 {
      await world.wait(0.25)
      screen.invalidate()
    }
    await world.wait(0.25)
    #expect(screen.data == "a#2")
    #expect(screen.isStale && screen.isFetching)
    await world.wait(10)
    #expect(screen.data == "a#3")
    #expect(!screen.isStale)
    #expect(world.callTimes.value == [0, 0.25, 1.25])
  }

  @Test func mutationsThatInvalidateDoNotStarveAFirstLoad() async throws {
    let screen = world.observe()
    let touch = MutationRequest<Void, Void>(invalidates: [.key("a")], perform: { _ in })
    for _ in 0..<4 {
      await world.wait(0.25)
      try await world.client.mutate(touch, parameter: ())
    }
    await world.wait(0.25)
    #expect(screen.data == "a#2")
  }

  // MARK: Keys that are unequal to themselves

  @Test func anUnequalKeyFailsWithAnErrorThatNamesIt() async {
    let error = await #expect(throws: QueryError.unequalKey) { try await world.client.fetchQuery(Spot(latitude: .nan)) }
    #expect(error?.description.contains("Spot") == true)
  }

  @Test func askingAgainForAnUnequalKeyMakesNoEntryAndNoFetch() async {
    let request = { QueryRequest(key: Spot(latitude: .nan), fetch: { [world] in try await world.answer("spot") }) }
    let screen = world.observe(request())
    for _ in 0..<5 {
      await world.wait(1)
      screen.setRequest(request())
    }
    #expect(screen.error as? QueryError == .unequalKey)
    #expect(world.calls.value.isEmpty)
    #expect(world.cachedKeys.count == 1)
  }

  @Test func writingToAnUnequalKeyWarnsAndStoresNothing() {
    world.client.setQueryData(Spot(latitude: .nan), data: 1)
    world.client.setQueryData(Spot(latitude: .nan)) { _ in 2 }
    #expect(world.cachedKeys.isEmpty)
    #expect(world.test.warnings.contains { $0.contains("Spot is not equal to itself") })
  }

  // MARK: Waiting for oneself

  private nonisolated static func mutation(
    in scope: String, _ body: @escaping @Sendable () async throws -> Void = {}
  ) async throws {
    let request = MutationRequest<Void, Void>(scope: MutationScope(scope), perform: { _ in try await body() })
    try await #require(QueryContext.current?.client).mutate(request, parameter: ())
  }

  private nonisolated static func query(_ body: @escaping @Sendable () async throws -> Void) async throws {
    try await #require(QueryContext.current?.client).fetchQuery(QueryRequest(key: "between", fetch: body))
  }

  private func run(in scope: MutationScope, _ body: @escaping @Sendable () async throws -> Void) async -> Outcome<Void>
  {
    let request = MutationRequest<Void, Void>(scope: scope, perform: { _ in try await body() })
    return await world.begin { [world] in try await world.client.mutate(request, parameter: ()) }
  }

  @Test func aMutationThatAwaitsItsScopeThroughOtherScopesFails() async {
    let outcome = await run(in: "x") {
      try await Self.mutation(in: "y") { try await Self.mutation(in: "z") { try await Self.mutation(in: "x") } }
    }
    #expect(outcome.queryError == .awaitsItself)
    #expect(world.client.mutationCache.pending().isEmpty)
  }

  @Test func aMutationThatAwaitsItsScopeThroughAFetchFails() async {
    let outcome = await run(in: "x") { try await Self.query { try await Self.mutation(in: "x") } }
    #expect(outcome.queryError == .awaitsItself)
  }

  @Test func ofTwoMutationsThatAwaitEachOthersScopeOneFails() async {
    let first = await run(in: "x") { [world] in
      try await world.clock.sleep(for: .seconds(1))
      try await Self.mutation(in: "y")
    }
    let second = await run(in: "y") { try await Self.mutation(in: "x") }
    await world.wait(1)
    #expect(first.queryError == .awaitsItself)
    #expect(second.hasEnded && second.error == nil)
  }

  // MARK: Chains of writes

  @Test func listenersThatWriteToEachOtherReachTheEndOnAShallowStack() async {
    let depth = Shared((current: 0, greatest: 0))
    let screens = [("ping", "pong"), ("pong", "ping")].map { key, other in
      let screen = world.observe(QueryRequest(key: key, fetch: { 0 }, options: QueryOptions(enabled: false)))
      screen.onChange { [world] state in
        depth.update { $0 = ($0.current + 1, max($0.greatest, $0.current + 1)) }
        if let left = state.data, left > 0 { world.client.setQueryData(key: other, data: left - 1) }
        depth.update { $0.current -= 1 }
      }
      return screen
    }
    world.client.setQueryData(key: "ping", data: 2000)
    await world.wait()
    #expect(screens.map(\.data) == [0, 1])
    #expect(depth.value.greatest <= 16)
  }

  // MARK: Paused fetches

  @Test(arguments: [1, 2])
  func aPausedFetchEndsWithItsLastCaller(leaving: Int) async {
    world.test.isConnected = false
    let first = await world.begin { [world] in try await world.client.fetchQuery(world.request()) }
    let second = await world.begin { [world] in try await world.client.fetchQuery(world.request()) }
    for caller in [first, second].prefix(leaving) { caller.task.cancel() }
    await world.wait()
    world.test.isConnected = true
    await world.wait(1)
    #expect(world.calls.value == (leaving == 2 ? [] : ["a#1"]))
    #expect(second.value == (leaving == 2 ? nil : "a#1"))
  }

  @Test func aPausedFetchGoesOnForItsObserver() async {
    world.test.isConnected = false
    let caller = await world.begin { [world] in try await world.client.fetchQuery(world.request()) }
    let screen = world.observe()
    caller.task.cancel()
    await world.wait()
    #expect(screen.isPaused)
    world.test.isConnected = true
    await world.wait(1)
    #expect(screen.data == "a#1")
  }

  @Test func aFetchThatPausesAfterItsCallerHasLeftEnds() async {
    world.failure.value = Outage()
    let request = world.request("a", QueryOptions(retry: 3))
    let caller = await world.begin { [world] in try await world.client.fetchQuery(request) }
    caller.task.cancel()
    world.test.isConnected = false
    await world.wait(10)
    world.test.isConnected = true
    await world.wait(60)
    #expect(world.calls.value == ["a#1"])
  }
}
