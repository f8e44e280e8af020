import Foundation
import QueryTesting
import Testing

/// Where plain queries differ from TanStack Query on purpose.
@MainActor @Suite struct DepartureTests {
  let world = World(QueryOptions(staleTime: .forever))

  @Test func invalidatingAnObservedFirstLoadRestartsIt() async {
    let observer = world.observe()
    await world.wait(0.5)
    observer.invalidate()
    await world.wait(1)
    #expect(world.cancellations.value == ["a#1"])
    #expect(observer.data == "a#2" && !observer.isStale)
  }

  @Test func invalidatingAnUnobservedFetchLeavesItsAnswerStale() async {
    let caller = await world.begin { [world] in try await world.client.fetchQuery(world.request()) }
    await world.client.invalidate(key: "a")
    await world.wait(1)
    #expect(caller.value == "a#1")
    #expect(world.client.getQuery(key: "a")?.isInvalidated == true)
  }

  @Test func anObserverDoesNotSettleForAFetchFromBeforeAnInvalidation() async {
    await world.begin { [world] in await world.client.prefetchQuery(world.request()) }
    await world.client.invalidate(key: "a")
    let observer = world.observe()
    await world.wait(1)
    #expect(observer.data == "a#2" && !observer.isStale)
  }

  @Test func callersOfARestartedFetchGetTheReplacementsResult() async {
    let observer = world.observe()
    let caller = await world.begin { [world] in try await world.client.fetchQuery(world.request()) }
    let refresher = await world.begin { try await observer.refetch().get() }
    observer.invalidate()
    await world.wait(1)
    #expect(caller.value == "a#2" && refresher.value == "a#2")
  }

  @Test func anAwaitedFetchOutlivesItsLastObserverWithItsRetries() async {
    world.failure.value = Outage()
    let observer = world.observe("a", QueryOptions(cancelWhenUnobserved: true))
    let caller = await world.begin { [world] in try await world.client.fetchQuery(world.request()) }
    observer.unsubscribe()
    await world.wait(1)
    world.failure.value = nil
    await world.wait(2)
    #expect(caller.value == "a#2")
  }

  @Test func observedAgainAFetchResumesRetrying() async {
    world.failure.value = Outage()
    world.observe().unsubscribe()
    let observer = world.observe("a", QueryOptions(enabled: false))
    await world.wait(3)
    #expect(observer.failureCount == 2 && observer.isFetching)
  }

  @Test func anObserverThatJoinsAPrefetchGetsItsRetries() async {
    world.failure.value = Outage()
    await world.begin { [world] in await world.client.prefetchQuery(world.request()) }
    let observer = world.observe()
    await world.wait(60)
    #expect(observer.failureCount == 4)
  }

  @Test(arguments: [true, false]) func openScreensLoseDataAndPlaceholdersAtOnce(clears: Bool) async {
    func request(_ key: String) -> QueryRequest<String> {
      QueryRequest(key: key, fetch: { [world] in try await world.answer(key) }, placeholderData: { $0 ?? "seed" })
    }
    let settled = world.observe(request("a"))
    let moving = world.observe(request("a"))
    await world.wait(1)
    moving.setRequest(request("b"))
    await world.wait()
    #expect(moving.data == "a#1" && moving.isPlaceholderData)
    clears ? world.client.clear() : world.client.removeQueries()
    #expect(settled.data == nil && moving.data == nil)
    await world.wait(10)
    #expect(settled.status == .idle && moving.status == .idle)
    world.test.isAppActive = false
    world.test.isAppActive = true
    await world.wait(1)
    #expect(settled.data == "a#2" && moving.data == "b#2")
  }

  @Test(arguments: [true, false]) func earlierWorkCannotWrite(clears: Bool) async {
    let request = QueryRequest(key: "a") { [world] in
      await world.sleepStubbornly(1)
      world.client.setQueryData(key: "seeded", data: "old user")
      world.client.setQueryData(key: "updated") { (_: String?) in "old user" }
      await world.client.prefetchQuery(QueryRequest(key: "fetched") { "old user" })
      return "old user"
    }
    let caller = await world.begin { [world] in try await world.client.fetchQuery(request) }
    clears ? world.client.clear() : world.client.removeQueries()
    await world.wait()
    #expect(caller.queryError == .cancelled)
    await world.wait(1)
    #expect(world.cachedKeys == [])
  }

  @Test func aRetryRunsInTheBackground() async {
    world.failure.value = Outage()
    let observer = world.observe()
    world.test.isAppActive = false
    await world.wait(2)
    #expect(world.calls.value == ["a#1", "a#2"] && !observer.isPaused)
  }

  @Test func writingOrResettingRestartsCollection() async {
    for key in ["written", "reset", "read"] { world.client.setQueryData(key: key, data: 1) }
    await world.wait(200)
    world.client.setQueryData(key: "written", data: 2)
    world.client.resetQueries(filter: .key("reset"))
    #expect(world.client.getQueryData(key: "read") == 1)
    await world.wait(299)
    #expect(world.cachedKeys == ["reset", "written"])
    await world.wait(1)
    #expect(world.cachedKeys == [])
  }

  @Test func aDisabledObserverDoesNotRefetch() async {
    let observer = world.observe("a", QueryOptions(enabled: false))
    let outcome = await world.begin { try await observer.refetch().get() }
    #expect(outcome.queryError == .disabled)
    #expect(world.calls.value == [] && observer.status == .idle && observer.isPending)
  }

  @Test(arguments: [60, .infinity, .nan]) func aTimestampInTheFutureIsStale(offset: Double) async {
    world.client.setQueryData(key: "a", data: "written", updatedAt: world.clock.date + offset)
    let observer = world.observe()
    #expect(observer.data == "written" && observer.isStale && observer.isFetching)
  }

  @Test func aPlaceholderDoesNotCarryDataPastAClear() async {
    func request(_ key: String) -> QueryRequest<String> {
      QueryRequest(key: key, fetch: { [world] in try await world.answer(key) }, placeholderData: { $0 })
    }
    let observer = world.observe(request("alice"))
    await world.wait(1)
    observer.unsubscribe()
    world.client.clear()
    observer.setRequest(request("bob"))
    observer.subscribe()
    #expect(observer.data == nil)
  }
}
