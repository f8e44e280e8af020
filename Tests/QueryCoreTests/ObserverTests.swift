import Foundation
import Observation
import QueryTesting
import Testing

@MainActor @Suite struct ObserverTests {
  let world = World()

  /// Whether what `read` reads has changed since.
  @available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
  private func track(_ read: () -> Void) -> Shared<Bool> {
    let changed = Shared(false)
    withObservationTracking(read) { changed.value = true }
    return changed
  }

  @Test func readsItsOwnWrites() {
    let observer = world.observe("a", QueryOptions(enabled: false))
    world.client.setQueryData(key: "a", data: "written")
    #expect(observer.data == "written" && observer.dataUpdatedAt == world.clock.date)
  }

  @Test func isUpToDateWhenAnAwaitedCallReturns() async throws {
    let count = Shared(0)
    let request = QueryRequest(key: "a") {
      count.update {
        $0 += 1
        return $0
      }
    }
    let observer = world.observe(request)
    for _ in 0..<200 {
      await world.client.invalidateQueries()
      #expect(observer.data == count.value)
    }
  }

  @Test func aBurstFromAnotherThreadCostsOneDelivery() async {
    let observer = world.observe(QueryRequest(key: "n", fetch: { 0 }, options: QueryOptions(enabled: false)))
    let history = observer.history()
    func writeWhileHoldingTheMainActor() {
      let done = DispatchSemaphore(value: 0)
      Thread.detachNewThread { [world] in
        for n in 1...1000 { world.client.setQueryData(key: "n", data: n) }
        done.signal()
      }
      done.wait()
    }
    writeWhileHoldingTheMainActor()
    await world.wait()
    #expect(history.value == [nil, 1000])
  }

  @Test func aListenerThatWritesNeverTakesAnObserverBack() {
    let request = QueryRequest(key: "n", fetch: { 0 }, options: QueryOptions(enabled: false))
    let observers = (0..<3).map { _ in world.observe(request) }
    defer { withExtendedLifetime(observers) {} }
    observers[1].onChange { [world] in if $0.data == 1 { world.client.setQueryData(key: "n", data: 2) } }
    let histories = observers.map { $0.history() }
    world.client.setQueryData(key: "n", data: 1)
    #expect(histories.map(\.value) == [[nil, 1, 2], [nil, 2], [nil, 2]])
  }

  @Test func fetchersRunOffTheMainActor() async {
    let key = DispatchSpecificKey<Bool>()
    DispatchQueue.main.setSpecific(key: key, value: true)
    let observer = world.observe(QueryRequest(key: "a") { DispatchQueue.getSpecific(key: key) == nil })
    await world.wait()
    #expect(observer.data == true)
  }

  @Test func anErrorKeepsTheData() async {
    let observer = world.observe("a", QueryOptions(retry: 1))
    #expect(observer.isLoading && observer.isPending && !observer.isRefetching)
    await world.wait(1)
    world.failure.value = Outage()
    observer.invalidate()
    await world.wait(1)
    #expect(observer.isRefetching && observer.error == nil && observer.failureReason is Outage)
    await world.wait(2)
    #expect(observer.status == .error && observer.isRefetchError && observer.errorUpdatedAt == world.clock.date)
    guard case .success("a#1") = observer.phase else {
      Issue.record("The phase is \(observer.phase).")
      return
    }
  }

  @available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
  @Test func anEqualRefetchChangesNothingForReadersOfData() async {
    final class Model: Equatable, Sendable {
      static func == (_: Model, _: Model) -> Bool { true }
    }
    let observer = world.observe(QueryRequest(key: "a") { Model() })
    await world.wait()
    let first = observer.data
    let data = track { _ = (observer.data, observer.phase, observer.isLoading) }
    let fetching = track { _ = observer.isFetching }
    observer.invalidate()
    await world.wait()
    #expect(!data.value && fetching.value)
    #expect(observer.data === first && world.client.getQueryData(key: "a", as: Model.self) === first)
  }

  @available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
  @Test func selectRerunsOnlyForNewDataOrANewClosure() async {
    let runs = Shared(0)
    let request = world.request().select { text in
      runs.update { $0 += 1 }
      return text.count
    }
    let observer = world.observe(request)
    await world.wait(1)
    let data = track { _ = observer.data }
    observer.setRequest(request)
    observer.invalidate()
    #expect(runs.value == 1)
    await world.wait(1)
    #expect(runs.value == 2 && observer.data == 3 && !data.value)
    observer.setRequest(world.request().select { $0.count * 2 })
    #expect(observer.data == 6 && data.value)
    #expect(world.client.getQueryData(key: "a") == "a#2")
  }

  @available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
  @Test func monitorsAreObservable() {
    let network = track { _ = world.client.network.isConnected }
    let lifecycle = track { _ = world.client.lifecycle.isAppActive }
    world.test.isConnected = false
    world.test.isAppActive = true
    #expect(network.value && !lifecycle.value)
  }

  @Test func initialDataNeverGoesOverData() {
    func request(_ key: String, age: Double) -> QueryRequest<String> {
      QueryRequest(
        key: key, fetch: { "fetched" }, initialData: "initial", initialDataUpdatedAt: world.clock.date - age,
        options: QueryOptions(staleTime: .seconds(60)))
    }
    world.client.setQueryData(key: "held", data: "newer")
    #expect(world.observe(request("held", age: 1)).data == "newer")
    let young = world.observe(request("young", age: 59))
    let old = world.observe(request("old", age: 60))
    #expect(young.data == "initial" && !young.isFetching && young.dataUpdatedAt == world.clock.date - 59)
    #expect(old.data == "initial" && old.isFetching)
  }

  @Test func aPlaceholderIsNotCachedAndYieldsToAnError() async {
    let observer = world.observe(
      QueryRequest<String>(
        key: "a", fetch: { throw Outage() }, placeholderData: { _ in "soon" }, options: QueryOptions(retry: 0)))
    #expect(observer.data == "soon" && observer.isSuccess && observer.isPlaceholderData)
    #expect(world.client.getQueryData(key: "a", as: String.self) == nil)
    await world.wait()
    #expect(observer.data == nil && observer.isError)
  }

  @Test func aRetryUsesTheNewestClosureOfItsOwnKey() async {
    world.failure.value = Outage()
    let keeper = world.observe("a", QueryOptions(enabled: false))
    let observer = world.observe("a")
    await world.wait(1)
    observer.setRequest(QueryRequest(key: "a") { "newest a" })
    observer.setRequest(QueryRequest(key: "b") { "b" })
    await world.wait(1)
    #expect(keeper.data == "newest a" && observer.data == "b")
  }

  @Test func refetchOutlastsCancellationButNotAPause() async {
    let observer = world.observe()
    let pull = await world.begin { try await observer.refetch().get() }
    pull.task.cancel()
    await world.wait(1)
    #expect(pull.value == "a#1")

    world.failure.value = Outage()
    let pausing = await world.begin { try await observer.refetch().get() }
    world.test.isConnected = false
    await world.wait(2)
    let offline = await world.begin { try await observer.refetch().get() }
    #expect(pausing.queryError == .offline && offline.queryError == .offline && observer.isPaused)
  }

  @Test func releasingAnObserverUnsubscribesIt() async {
    var observer: QueryObserver<String>? = world.observe("a", QueryOptions(refetchInterval: .seconds(5)))
    observer?.onChange { _ in }
    await world.wait(1)
    observer = nil
    await world.wait(300)
    #expect(world.cachedKeys == [] && world.calls.value == ["a#1"])
  }

  @Test func anUnsubscribedObserverShowsTheCacheAndCanRefetch() async {
    world.client.setQueryData(key: "a", data: "cached")
    let observer = QueryObserver(client: world.client, request: world.request())
    await world.wait(5)
    #expect(observer.data == "cached" && world.calls.value == [])
    await world.begin { await observer.refetch() }
    await world.wait(1)
    #expect(observer.data == "a#1")
  }

  @Test func aCancelledListenerHearsNoMore() {
    let observer = world.observe("a", QueryOptions(enabled: false))
    var heard: [String?] = []
    let token = observer.onChange { heard.append($0.data) }
    world.client.setQueryData(key: "a", data: "one")
    token.cancel()
    world.client.setQueryData(key: "a", data: "two")
    #expect(heard == ["one"])
  }

  @Test func aQueryCanBeFollowedFromAnyTask() async {
    let updates = world.client.updates(of: world.request())
    let (statuses, report) = AsyncStream.makeStream(of: QueryStatus.self)
    let follower = Task.detached { for await state in updates { report.yield(state.status) } }
    #expect(await statuses.first { @Sendable _ in true } == .loading)
    await world.wait(1)
    #expect(await statuses.first { @Sendable _ in true } == .success)
    #expect(world.client.getQuery(key: "a")?.observerCount == 1)
    follower.cancel()
    await follower.value
    await world.wait()
    #expect(world.client.getQuery(key: "a")?.observerCount == 0)
  }

  @Test func aResetRestoresInitialDataWithItsOriginalDate() async {
    let date = world.clock.date - 30
    let observer = world.observe(
      QueryRequest(key: "a", fetch: { "fetched" }, initialData: "initial", initialDataUpdatedAt: date))
    await world.wait(60)
    observer.reset()
    #expect(observer.data == "initial" && observer.dataUpdatedAt == date && observer.isFetching)
  }

  @Test func refetchingByFilterSkipsAnEntryWhoseObserversAreAllDisabled() async {
    let observer = world.observe("a", QueryOptions(enabled: false))
    await world.begin { [world] in await world.client.refetchQueries() }
    #expect(world.calls.value == [] && !observer.isFetching)
  }

  @Test func listenersHearInOrderAndOnlyOfLaterChanges() {
    let observer = world.observe("a", QueryOptions(enabled: false))
    var heard: [String] = []
    let first = observer.onChange { [unowned observer] state in
      heard.append("first")
      if state.data == "one" { observer.onChange { _ in heard.append("third") } }
    }
    observer.onChange { _ in heard.append("second") }
    world.client.setQueryData(key: "a", data: "one")
    #expect(heard == ["first", "second"])
    heard = []
    first.cancel()
    observer.onChange { _ in heard.append("fourth") }
    world.client.setQueryData(key: "a", data: "two")
    #expect(heard == ["second", "third", "fourth"])
  }

  @Test func aTriggerReachesThoseThatStayWhoeverHasLeft() async {
    let observers = ["a", "b", "c", "d", "e"].map { world.observe($0) }
    await world.wait(1)
    for index in [0, 4, 2] { observers[index].unsubscribe() }
    observers[0].subscribe()
    await world.wait(1)
    world.test.isAppActive = false
    world.test.isAppActive = true
    #expect(observers.map(\.isFetching) == [true, true, false, true, false])
  }

  @Test func aSelectThatWritesLeavesItsObserverOnTheNewestData() {
    let request = QueryRequest(key: "n", fetch: { 0 }, options: QueryOptions(enabled: false)).select { [world] in
      if $0 == 1 { world.client.setQueryData(key: "n", data: 2) }
      return $0 * 10
    }
    let observer = world.observe(request)
    world.client.setQueryData(key: "n", data: 1)
    #expect(observer.data == 20)
    observer.invalidate()
    #expect(observer.data == 20)
  }

  @Test func equalDataIsComparedOnceAndDroppingASelectShowsTheData() {
    struct Counted: Equatable {
      var number = 1
      let comparisons: Shared<Int>
      static func == (lhs: Self, rhs: Self) -> Bool {
        lhs.comparisons.update { $0 += 1 }
        return lhs.number == rhs.number
      }
    }
    let value = Counted(comparisons: Shared(0))
    let request = QueryRequest(key: "a", fetch: { value }, options: QueryOptions(enabled: false))
    let observer = world.observe(request)
    for _ in 0..<2 { world.client.setQueryData(key: "a", data: value) }
    observer.invalidate()
    #expect(value.comparisons.value == 1)
    observer.setRequest(request.select { Counted(number: 2, comparisons: $0.comparisons) })
    #expect(observer.data?.number == 2)
    observer.setRequest(request)
    #expect(observer.data?.number == 1)
  }
}
