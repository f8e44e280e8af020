import Foundation
import QueryTesting
import Testing

@Suite struct FetchingTests {
  let world = World()

  @Test func cancellingOneCallerEndsOnlyItsWait() async {
    let first = await world.begin { try await world.client.fetchQuery(world.request()) }
    let second = await world.begin { try await world.client.fetchQuery(world.request()) }
    first.task.cancel()
    await world.wait()
    #expect(first.error is CancellationError && !second.hasEnded)
    await world.wait(1)
    #expect(second.value == "a#1" && world.calls.value == ["a#1"])
  }

  @Test func ensureQueryDataAcceptsStaleData() async throws {
    let first = await world.begin { try await world.client.ensureQueryData(world.request()) }
    await world.wait(10)
    #expect(first.value == "a#1")
    #expect(try await world.client.ensureQueryData(world.request().select(\.count)) == 3)
    #expect(world.calls.value == ["a#1"])
  }

  @Test func ensureQueryCreatesARefetchableEntryWithoutFetching() async {
    #expect(world.client.getQuery(key: "a") == nil)
    #expect(world.client.ensureQuery(world.request()).status == .idle)
    await world.begin { await world.client.refetchQueries() }
    #expect(world.calls.value == ["a#1"])
  }

  @Test func aHangingFetcherDisturbsNoOtherKey() async throws {
    let hanging = QueryRequest(key: "hang") { await world.sleepStubbornly(1e6) }
    let caller = await world.begin { try await world.client.fetchQuery(hanging) }
    #expect(try await world.client.fetchQuery(QueryRequest(key: "b") { 1 }) == 1)
    world.client.cancelQueries()
    await world.wait()
    #expect(caller.queryError == .cancelled)
    await world.wait(1e6)
    #expect(world.cachedKeys == [])
  }

  @MainActor @Test func aLateAnswerFromACancelledFetcherIsIgnored() async {
    let delays = Shared([5.0, 1])
    let observer = world.observe(
      QueryRequest(key: "a") { [world] in
        let delay = delays.update { $0.removeFirst() }
        await world.sleepStubbornly(delay)
        return delay
      })
    await world.wait()
    observer.invalidate()
    await world.wait(10)
    #expect(observer.data == 1)
  }

  @Test func aFetcherThatAwaitsItsOwnKeyGetsAnError() async {
    @Sendable func request(_ key: String, awaiting other: [String: String]) -> QueryRequest<Int> {
      QueryRequest(key: key) { try await world.client.fetchQuery(request(other[key] ?? "", awaiting: other)) }
    }
    let direct = await world.begin { try await world.client.fetchQuery(request("a", awaiting: ["a": "a"])) }
    let circle = ["x": "y", "y": "z", "z": "x"]
    let indirect = await world.begin { try await world.client.fetchQuery(request("x", awaiting: circle)) }
    #expect(direct.queryError == .awaitsItself && indirect.queryError == .awaitsItself)
  }

  @MainActor @Test func aFetcherThatInvalidatesItselfDoesNotLoop() async {
    let observer = world.observe(
      QueryRequest(
        key: "a",
        fetch: { [world] in
          await world.client.invalidateQueries()
          await world.client.refetchQueries()
          return try await world.answer("a")
        }, options: QueryOptions(staleTime: .forever)))
    await world.wait(10)
    #expect(observer.data == "a#1" && observer.isStale && world.calls.value == ["a#1"])
  }

  @MainActor @Test func cancellationThroughADependencyIsNoError() async {
    let observer = world.observe(
      QueryRequest(key: "outer") { [world] in try await world.client.fetchQuery(world.request()) })
    await world.wait()
    world.client.cancelQueries(filter: .key("a"))
    await world.wait(10)
    #expect(observer.status == .idle && world.calls.value == ["a#1"])
  }

  @Test func appCodeMayCallBackFromAnywhere() async throws {
    let client = world.client
    let count = Shared(0)
    let callBack: @Sendable () -> Void = {
      _ = client.getQuery(key: "any")
      count.update { $0 += 1 }
    }
    client.setQueryData(key: "a", data: Tripwire(callBack))
    client.setQueryData(key: "a", data: Tripwire(callBack))
    #expect(count.value == 1)
    client.setQueryData(key: "a") { (_: Tripwire?) in
      callBack()
      return Tripwire(callBack)
    }
    #expect(count.value == 3)
    client.removeQueries(
      filter: .where { _ in
        callBack()
        return true
      })
    #expect(count.value == 5)
    _ = try await client.fetchQuery(
      QueryRequest(key: "b") { [held = Tripwire(callBack)] in (held, Tripwire(callBack)).1 })
    await world.wait(300)
    #expect(count.value == 7)
  }

  @Test func concurrentUpdatersLoseNothing() async {
    await withTaskGroup(of: Void.self) { group in
      for _ in 0..<8 {
        group.addTask { for _ in 0..<500 { world.client.setQueryData(key: "n") { (n: Int?) in (n ?? 0) + 1 } } }
      }
    }
    #expect(world.client.getQueryData(key: "n") == 4000)
  }

  @Test func anUpdaterThatLostARaceRunsAgain() {
    let runs = Shared(0)
    world.client.setQueryData(key: "n", data: 1)
    world.client.setQueryData(key: "n") { (n: Int?) in
      if runs.update({
        $0 += 1
        return $0
      }) == 1 {
        world.client.setQueryData(key: "n", data: 10)
      }
      return n.map { $0 + 1 }
    }
    #expect(world.client.getQueryData(key: "n") == 11)
  }

  @Test func updatingManyEntries() {
    for id in 1...3 { world.client.setQueryData(key: QueryPath("n", id), data: id) }
    world.client.setQueryData(key: QueryPath("n", 4), data: "text")
    world.client.setQueryData(key: "absent") { (_: Int?) in nil }
    world.client.setQueriesData(filter: .key("n"), as: Int.self) { $0 == 2 ? nil : $0 * 10 }
    #expect(world.client.getQueriesData(as: Int.self).map(\.data).sorted() == [2, 10, 30])
    #expect(world.cachedKeys.count == 4)
  }

  @Test func releasingAClientEndsItsWork() async {
    var test: TestQueryClient? = TestQueryClient()
    let clock = test?.clock
    let (steps, step) = AsyncStream.makeStream(of: String.self)
    var iterator = steps.makeAsyncIterator()
    weak let client = test?.client
    test?.client.setQueryData(key: "held", data: Tripwire { step.yield("released") })
    let request = QueryRequest(key: "a") {
      do { try await clock?.sleep(for: .forever) } catch { step.yield("cancelled") }
    }
    let caller = test?.start { [client] in await client?.prefetchQuery(request) }
    await test?.settle()
    caller?.cancel()
    _ = await caller?.result
    test = nil
    #expect(await Set([iterator.next(), iterator.next()]) == ["released", "cancelled"])
    #expect(client == nil)
  }

  @MainActor @Test func memoryPressureDropsUnobservedEntries() async {
    let observer = world.observe("watched")
    world.client.setQueryData(key: "idle", data: 1)
    await world.begin { [world] in await world.client.prefetchQuery(world.request("fetching")) }
    world.client.lifecycle.reportMemoryPressure()
    #expect(world.cachedKeys == ["fetching", "watched"] && observer.isFetching)
  }

  @MainActor @Test func eventsSayWhatHappenedAndWhy() async {
    let events = world.client.queryCache.events
    let errors = Shared(0)
    world.client.queryCache.onError = { _, _ in errors.update { $0 += 1 } }
    let observers = [world.observe("a", QueryOptions(retry: 1)), world.observe("a", QueryOptions(retry: 1))]
    await world.wait(1)
    world.failure.value = Outage()
    observers[0].invalidate()
    await world.wait(3)
    for observer in observers { observer.unsubscribe() }
    await world.wait(300)
    var log: [String] = []
    for await event in events where event.kind != .observersChanged {
      log.append("\(event.kind)" + (event.kind == .fetchStarted ? ": \(event.cause?.description ?? "")" : ""))
      if event.kind == .removed { break }
    }
    #expect(
      log == [
        "added", "fetch started: appear", "fetch succeeded", "invalidated", "fetch started: invalidation of key a",
        "fetch retrying", "fetch failed", "removed",
      ])
    #expect(errors.value == 1)
  }

  @Test func realTimersRetryAndCollect() async throws {
    let client = QueryClient(network: NetworkMonitor(isConnected: true))
    let events = client.queryCache.events
    let request = QueryRequest(
      key: "a", fetch: { if QueryContext.current?.attempt == 3 { return "third" } else { throw Outage() } },
      options: QueryOptions(gcTime: .milliseconds(1), retry: 2, retryDelay: { _, _ in 0.001 }))
    #expect(try await client.fetchQuery(request) == "third")
    #expect(await events.contains { $0.kind == .removed })
    withExtendedLifetime(client) {}
  }

  @Test func anUpdaterThatWritesItsOwnKeyEnds() {
    world.client.setQueryData(key: "n", data: 1)
    world.client.setQueryData(key: "n") { (_: Int?) in
      world.client.setQueryData(key: "n", data: 10)
      return 2
    }
    #expect(world.client.getQueryData(key: "n") == 2)
    #expect(world.test.warnings == ["An updater of n writes to that same key."])
  }

  @Test func aCancelledFetcherCannotWriteAfterItsEntryIsRemoved() async {
    let request = QueryRequest(key: "a") {
      await world.sleepStubbornly(1)
      world.client.setQueryData(key: "late", data: 1)
    }
    await world.begin { await world.client.prefetchQuery(request) }
    world.client.cancelQueries(key: "a")
    world.client.removeQueries(key: "a")
    await world.wait(1)
    #expect(world.cachedKeys == [])
  }

  @Test(arguments: 0..<8 as Range<UInt64>) func callersComeAndGoInAnyOrder(seed: UInt64) async {
    var random = SeededGenerator(state: seed)
    var waiting: [Outcome<String>] = []
    for _ in 0..<40 {
      if waiting.isEmpty || Int.random(in: 0..<5, using: &random) < 3 {
        waiting.append(await world.begin { try await world.client.fetchQuery(world.request()) })
      } else {
        let leaver = waiting.remove(at: Int.random(in: waiting.indices, using: &random))
        leaver.task.cancel()
        await world.wait()
        #expect(leaver.error is CancellationError && !waiting.contains(where: \.hasEnded))
      }
    }
    await world.wait(1)
    #expect(waiting.allSatisfy { $0.value == "a#1" } && world.calls.value == ["a#1"])
  }

  @Test func fetchesAreCountedWhateverOrderTheyEndIn() async {
    let durations = [3, 1, 5, 2, 4]
    for seconds in durations {
      let request = QueryRequest(key: seconds) { try await world.answer("a", after: Double(seconds)) }
      await world.begin { await world.client.prefetchQuery(request) }
    }
    for elapsed in 1...5 {
      await world.wait(1)
      #expect(world.client.fetchingCount() == 5 - elapsed)
      let running = durations.filter { world.client.fetchingCount(filter: .key($0)) == 1 }
      #expect(running == durations.filter { $0 > elapsed })
    }
  }

  @Test func aReleasedClientLetsGoOfItsOptionsAtOnce() {
    let isReleased = Shared(false)
    var client: QueryClient? = QueryClient(
      defaultOptions: QueryOptions(meta: ["held": Tripwire { isReleased.value = true }]),
      network: NetworkMonitor(isConnected: true))
    client?.ensureQuery(QueryRequest(key: "a", fetch: { 1 }, options: QueryOptions(retry: 1)))
    client = nil
    #expect(isReleased.value)
  }

  @Test func aReleasedClientLetsGoOfItsMonitors() {
    var test: TestQueryClient? = TestQueryClient()
    weak let network = test?.client.network
    test?.client.setQueryData(key: "a", data: 1)
    test = nil
    #expect(network == nil)
  }

  @Test(.timeLimit(.minutes(5))) func aRealClientCancelsItsFetchersTask() async {
    let client = QueryClient(network: NetworkMonitor(isConnected: true))
    let (steps, step) = AsyncStream.makeStream(of: String.self)
    var iterator = steps.makeAsyncIterator()
    let request = QueryRequest(key: "a") {
      step.yield("started")
      // A stream that never yields ends when its task is cancelled.
      let silence = AsyncStream<Void> { _ in }
      for await _ in silence {}
      step.yield(Task.isCancelled ? "cancelled" : "ended")
    }
    let caller = Task { try await client.fetchQuery(request) }
    #expect(await iterator.next() == "started")
    client.cancelQueries()
    #expect(await iterator.next() == "cancelled")
    await #expect(throws: QueryError.cancelled) { try await caller.value }
  }
}
