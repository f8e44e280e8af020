import Foundation
import QueryTesting
import Testing

@MainActor @Suite struct OptionTests {
  private struct Declaring: QueryKey {
    var options = false
    var resultLifetime: Duration { .seconds(20) }
    var retryDelay: Duration { .seconds(5) }
    var retryLimit: Int { 1 }
    var queryOptions: QueryOptions { options ? QueryOptions(staleTime: .seconds(30)) : .default }
  }

  private struct Silent: QueryKey {}

  private func secondsUntilStale(_ key: some QueryKey, _ options: QueryOptions = .default) async -> Int {
    let world = World(QueryOptions(staleTime: .seconds(10)))
    let observer = world.observe(QueryRequest(key: key, fetch: { 1 }, options: options))
    await world.wait()
    for second in 0..<100 {
      if observer.isStale { return second }
      await world.wait(1)
    }
    return -1
  }

  private func tryTimes(_ options: QueryOptions, throwing error: any Error = Outage()) async -> [Double] {
    let world = World()
    world.failure.value = error
    let observer = world.observe(
      QueryRequest(key: "a", fetch: { try await world.answer("a", after: 0) }, options: options))
    await world.wait(200)
    #expect(observer.isError)
    #expect(observer.failureCount == world.calls.value.count)
    return world.callTimes.value
  }

  @Test func callSiteThenKeyThenClient() async {
    #expect(await secondsUntilStale(Silent()) == 10)
    #expect(await secondsUntilStale(Declaring()) == 20)
    #expect(await secondsUntilStale(Declaring(options: true)) == 30)
    #expect(await secondsUntilStale(Declaring(options: true), QueryOptions(staleTime: .seconds(40))) == 40)
  }

  @Test func aKeysRetryLimitCountsRetries() async {
    let world = World()
    world.failure.value = Outage()
    let observer = world.observe(QueryRequest(key: Declaring(), fetch: { try await world.answer("a", after: 0) }))
    await world.wait(100)
    #expect(world.callTimes.value == [0, 5])
    #expect(observer.isError)
  }

  @Test func everyKindOfRetry() async {
    #expect(await tryTimes(.default) == [0, 1, 3, 7])
    #expect(await tryTimes(QueryOptions(retry: .none)) == [0])
    #expect(await tryTimes(QueryOptions(retry: -4)) == [0])
    #expect(await tryTimes(QueryOptions(retry: 7)) == [0, 1, 3, 7, 15, 31, 61, 91])
    let backoff = RetryConfig.exponentialBackoff(maxAttempts: 4, initialInterval: 2, maxInterval: 5)
    #expect(await tryTimes(QueryOptions(retry: backoff)) == [0, 2, 6, 11])
    #expect(await tryTimes(QueryOptions(retry: .custom { count, _ in count < 3 })) == [0, 1, 3])
    #expect(await tryTimes(QueryOptions(retryDelay: { count, _ in Double(count * 10) })) == [0, 10, 30, 60])
  }

  @Test func jitterShortensEachWaitAtRandom() async {
    let times = await tryTimes(QueryOptions(retry: .fixed(count: 15).jittered(by: 0.5), retryDelay: { _, _ in 10 }))
    let waits = zip(times.dropFirst(), times).map(-)
    #expect(waits.allSatisfy { (4.999...10).contains($0) })
    #expect(Set(waits).count > 5)
  }

  @Test func anErrorsAdviceIsObeyed() async {
    #expect(await tryTimes(.default, throwing: Advised(retryAdvice: .permanent)) == [0])
    #expect(await tryTimes(QueryOptions(retry: 2), throwing: Advised(retryAdvice: .after(.seconds(9)))) == [0, 9, 18])
  }

  @Test func automaticRefetchesWaitOutAnErrorsDelay() async {
    let world = World()
    world.failure.value = Advised(retryAdvice: .after(.seconds(25)))
    let observer = world.observe("a", QueryOptions(retry: .none, refetchInterval: .seconds(10)))
    await world.wait(2)
    world.test.isAppActive = false
    world.test.isAppActive = true
    world.test.isConnected = false
    world.test.isConnected = true
    await world.wait(29)
    #expect(world.callTimes.value == [0, 31])
    #expect(observer.isFetching)
  }

  @Test func fetchQueryRetriesOnlyIfTold() async {
    let world = World()
    world.failure.value = Outage()
    let plain = await world.begin { try await world.client.fetchQuery(world.request("a")) }
    let told = await world.begin { try await world.client.fetchQuery(world.request("b", QueryOptions(retry: 1))) }
    await world.wait(100)
    #expect(world.calls.value.sorted() == ["a#1", "b#1", "b#2"])
    #expect(plain.error is Outage && told.error is Outage)
  }

  @Test(arguments: [
    Duration.seconds(-5), .forever, .forever * 10, .zero - .forever, .hours(Double.infinity), .minutes(Double.nan),
    .hours(Int.max),
  ])
  func extremeDurationsSaturate(duration: Duration) async {
    let world = World()
    let options = QueryOptions(staleTime: duration, gcTime: duration, refetchInterval: duration, debounce: duration)
    let observer = world.observe("a", options)
    await world.wait(1_000_000)
    #expect(world.calls.value == ["a#1"])
    #expect(observer.isStale == (duration <= .zero))
    observer.unsubscribe()
    await world.wait(1_000_000)
    #expect(world.cachedKeys.isEmpty == (duration <= .zero))
  }

  @Test func extremeRetryDelaysSaturate() async {
    #expect(await tryTimes(QueryOptions(retry: 1, retryDelay: { _, _ in .nan })) == [0, 0])
    #expect(await tryTimes(QueryOptions(retry: 1, retryDelay: { _, _ in -.infinity })) == [0, 0])
    let instant = RetryConfig.exponentialBackoff(maxAttempts: 1100, initialInterval: 0, maxInterval: .infinity)
    #expect(await tryTimes(QueryOptions(retry: instant)).count == 1100)
    let world = World()
    world.failure.value = Outage()
    let observer = world.observe("a", QueryOptions(retryDelay: { _, _ in .infinity }))
    await world.wait(1e9)
    #expect(observer.failureCount == 1 && observer.isFetching)
  }

  @Test func debounceDelaysOnlyAKeyChange() async {
    let world = World()
    let options = QueryOptions(debounce: .seconds(0.3))
    let observer = world.observe("s", options)
    await world.wait(1)
    for term in ["sw", "swi", "swif", "swift"] {
      observer.setRequest(world.request(term, options))
      #expect(observer.status == .loading && observer.fetchStatus == .idle)
      await world.wait(0.25)
    }
    await world.wait(2)
    #expect(world.calls.value == ["s#1", "swift#1"])
    #expect(world.callTimes.value == [0, 2.05])
  }

  @Test func aRefetchCutsADebounceShort() async {
    let world = World()
    let observer = world.observe("a", QueryOptions(debounce: .seconds(60)))
    observer.setRequest(world.request("b", QueryOptions(debounce: .seconds(60))))
    await world.begin { await observer.refetch() }
    #expect(world.calls.value.contains("b#1"))
  }

  @Test func cancelWhenUnobservedCancelsTheCall() async {
    let world = World()
    let eager = world.observe("a", QueryOptions(cancelWhenUnobserved: true))
    let patient = world.observe("b")
    await world.wait()
    eager.unsubscribe()
    patient.unsubscribe()
    await world.wait(1)
    #expect(world.cancellations.value == ["a#1"])
    #expect(world.client.getQuery(key: "a")?.error == nil)
    #expect(world.client.getQueryData(key: "b") == "b#1")
  }

  @Test func pollingSlowsInTheBackground() async {
    let world = World()
    let observer = world.observe(
      "a", QueryOptions(refetchInterval: .seconds(10), refetchIntervalInBackground: .seconds(60)))
    await world.wait(12)
    world.test.isAppActive = false
    await world.wait(70)
    #expect(world.callTimes.value == [0, 11, 72])
    #expect(observer.data == "a#3")
  }

  @Test func aConditionDecidesATrigger() async {
    let world = World()
    let isWatching = Shared(false)
    let observer = world.observe(
      "a", QueryOptions(staleTime: .forever, refetchOnSceneActive: .when { isWatching.value }))
    for watching in [false, true] {
      await world.wait(1)
      isWatching.value = watching
      world.test.isAppActive = false
      world.test.isAppActive = true
      #expect(observer.isFetching == watching)
    }
  }

  @Test func metaReachesTheFetcherAndTheCallbacks() async throws {
    let world = World()
    let seen = Shared<String?>(nil)
    world.client.queryCache.onSuccess = { seen.value = $0.meta?["screen"] as? String }
    let request = QueryRequest(
      key: "a", fetch: { QueryContext.current?.meta?["screen"] as? String ?? "" },
      options: QueryOptions(meta: ["screen": "home"]))
    #expect(try await world.client.fetchQuery(request) == "home")
    #expect(seen.value == "home")
  }

  @Test func changingTheDateDoesNotAgeData() async {
    let world = World()
    let observer = world.observe("a", QueryOptions(staleTime: .seconds(60)))
    await world.wait(1)
    world.clock.date += 86_400
    await world.wait(59)
    #expect(!observer.isStale)
    await world.wait(1)
    #expect(observer.isStale)
  }

  @Test func aSuccessEndsAnErrorsDelay() async {
    let world = World()
    world.failure.value = Advised(retryAdvice: .after(.hours(1)))
    let observer = world.observe("a", QueryOptions(retry: .none, refetchInterval: .seconds(10)))
    await world.wait(1)
    world.failure.value = nil
    observer.invalidate()
    await world.wait(12)
    #expect(observer.data == "a#3")
  }

  @Test func equalOptionsFollowAChangeOfTheClientsDefaults() {
    let world = World()
    let options = QueryOptions(retry: 1)
    #expect(world.observe("a", options).isFetching)
    world.client.defaultOptions.enabled = false
    #expect(!world.observe("b", options).isFetching)
  }

  @Test func theLongestGCTimeWins() async {
    let world = World()
    for seconds in [100, 10] { world.client.ensureQuery(world.request("a", QueryOptions(gcTime: .seconds(seconds)))) }
    world.client.setQueryData(key: "a", data: "written")
    await world.wait(99)
    #expect(world.cachedKeys == ["a"])
    await world.wait(1)
    #expect(world.cachedKeys == [])
  }

  @Test func aBackgroundIntervalIsInheritedFromTheClient() async {
    let world = World()
    world.client.defaultOptions.backgroundRefetchInterval = .seconds(60)
    let observer = world.observe("a", QueryOptions(refetchInterval: .seconds(10), refetchIntervalInBackground: true))
    await world.wait(12)
    world.test.isAppActive = false
    await world.wait(70)
    #expect(world.callTimes.value == [0, 11, 72])
    #expect(observer.data == "a#3")
  }

  @Test func changingACopyOfOptionsLeavesTheOriginal() {
    let backoff = RetryConfig.exponentialBackoff(maxAttempts: 2, initialInterval: 1, maxInterval: 1)
    let original = QueryOptions(staleTime: .seconds(1), retry: backoff, retryDelay: { _, _ in 7 }, tags: ["a"])
    var copy = original
    copy.staleTime = nil
    copy.tags?.insert("b")
    #expect(original.staleTime == .seconds(1) && original.tags == ["a"])
    #expect(copy.staleTime == nil && copy.tags == ["a", "b"] && copy.retryDelay?(1, Outage()) == 7)
  }

  @Test func inheritingChangesNeitherSide() {
    let world = World(QueryOptions(gcTime: .seconds(9)))
    let options = QueryOptions(staleTime: .seconds(1))
    _ = world.observe("a", options)
    #expect(options.gcTime == nil && world.client.defaultOptions.staleTime == nil)
  }

  @Test func anObserverThatIsHandedEqualOptionsFollowsTheClientsNewDefaults() {
    let world = World(QueryOptions(enabled: false))
    let observer = world.observe("a", QueryOptions(retry: 1))
    world.client.defaultOptions.enabled = true
    #expect(!observer.isFetching)
    observer.setRequest(world.request("a", QueryOptions(retry: 1)))
    #expect(observer.isFetching)
  }

  @Test func anObserverDropsAClosureThatItsNewOptionsLack() async {
    let world = World()
    world.failure.value = Outage()
    let observer = world.observe("a", QueryOptions(retry: 1, retryDelay: { _, _ in 50 }))
    observer.setRequest(world.request("b", QueryOptions(retry: 1)))
    await world.wait(3)
    #expect(observer.isError)
  }
}
