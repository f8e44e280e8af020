import QueryTesting
import Testing

/// Whose settings count when several requests use one entry.
@MainActor struct SharedEntryTests {
  let world = World()
  let disabled = QueryRequest(key: "a", fetch: { "disabled" }, options: QueryOptions(enabled: false))

  @Test func aRetryDoesNotUseADisabledObserversFetcher() async {
    world.failure.value = Outage()
    let screen = world.observe()
    await world.wait(1)
    world.failure.value = nil
    let reader = world.observe(disabled)
    await world.wait(2)
    #expect([screen.data, reader.data] == ["a#2", "a#2"])
  }

  @Test func aPausedFetchDoesNotUseADisabledObserversFetcher() async {
    world.test.isConnected = false
    let caller = await world.begin { [world] in try await world.client.fetchQuery(world.request()) }
    let reader = world.observe(disabled)
    world.test.isConnected = true
    await world.wait(1)
    #expect([caller.value, reader.data] == ["a#1", "a#1"])
  }

  @Test func aRefetchByFilterDoesNotUseTheFetcherOfADisabledObserverThatLeft() async {
    await world.begin { [world] in try await world.client.fetchQuery(world.request()) }
    await world.wait(1)
    world.observe(disabled).unsubscribe()
    await world.begin { [world] in await world.client.refetchQueries() }
    await world.wait(1)
    #expect(world.client.getQueryData(key: "a") == "a#2")
  }

  enum Hit: CaseIterable { case fetch, ensureData, ensureQuery, observe }

  @Test(arguments: Hit.allCases)
  func aCacheHitLengthensGCTime(hit: Hit) async throws {
    world.client.setQueryData(key: "a", data: "cached")
    let request = world.request("a", QueryOptions(staleTime: .forever, gcTime: .hours(1)))
    switch hit {
    case .fetch: _ = try await world.client.fetchQuery(request)
    case .ensureData: _ = try await world.client.ensureQueryData(request)
    case .ensureQuery: world.client.ensureQuery(request)
    case .observe: world.observe(request).unsubscribe()
    }
    await world.wait(3599)
    #expect(world.cachedKeys == ["a"])
    await world.wait(1)
    #expect(world.cachedKeys == [])
  }

  @Test func anObserverThatIsNotSubscribedFollowsTheCache() async {
    let reader = QueryObserver(client: world.client, request: world.request())
    #expect(reader.data == nil)
    #expect(world.cachedKeys == [])
    world.client.setQueryData(key: "a", data: "cached")
    #expect(reader.data == "cached")
    world.client.removeQueries()
    #expect(reader.data == nil)
    await world.wait(1)
    #expect(world.calls.value == [])
  }
}
