import QueryTesting
import Testing

private struct Pushes: LiveSource {
  var name = "a"
  var covers: [QueryFilter] { [.key(name), .key(name, exact: true)] }

  func run(_ channel: LiveChannel) async throws { Issue.record("A source that is played is not run.") }
}

/// A source that runs a closure.
private struct Scripted: LiveSource {
  let body: @Sendable (LiveChannel) async throws -> Void
  var covers: [QueryFilter] { [.key("a")] }

  func run(_ channel: LiveChannel) async throws { try await body(channel) }

  static func == (lhs: Self, rhs: Self) -> Bool { true }
  func hash(into hasher: inout Hasher) {}
}

@MainActor struct LiveTests {
  private let world = World(QueryOptions(staleTime: .seconds(3600)))
  private let server: LiveStub

  init() { server = world.test.stubs.play(Pushes()) }

  private func follow() async -> LiveConnection {
    let connection = world.client.follow(Pushes())
    await world.wait()
    return connection
  }

  // MARK: Sharing

  @Test func equalSourcesShareAConnectionThatLingersForFiveSeconds() async {
    var followers = [await follow(), await follow()]
    #expect(followers.map(\.status) == [.connecting, .connecting])
    server.connect()
    #expect(followers.map(\.status) == [.connected, .connected])
    followers.removeLast()
    await world.wait(60)
    followers = []
    await world.wait(4)
    followers = [await follow()]
    #expect(followers[0].status == .connected)
    await world.wait(60)
    followers = []
    await world.wait(4.9)
    #expect(server.isRunning)
    await world.wait(0.1)
    #expect(!server.isRunning && server.runCount == 1)
    #expect(world.test.pendingTimerCount == 0)
  }

  @Test func aSourceThatIsNotEqualToItselfHasAConnectionOfItsOwn() async {
    struct Nearby: LiveSource {
      var latitude = Double.nan
      var covers: [QueryFilter] { [] }

      func run(_ channel: LiveChannel) async throws { throw Advised(retryAdvice: .permanent) }
    }
    var connection: LiveConnection? = world.client.follow(Nearby())
    await world.wait()
    #expect(connection.take()?.status == .failed)
    await world.wait(5)
    #expect(world.client.liveConnections.isEmpty)
  }

  // MARK: Breaks

  @Test func aServerThatHangsUpAtOnceIsCalledEverMoreSlowly() async {
    let starts = Shared<[Double]>([])
    let connection = world.client.follow(
      Scripted { [world] channel in
        starts.update { $0.append(world.clock.now.offset / .seconds(1)) }
        channel.didConnect()
      })
    await world.wait(300)
    let gaps = zip(starts.value.dropFirst(), starts.value).map(-)
    #expect(gaps.count >= 13)
    for (index, gap) in gaps.enumerated() {
      let longest = min(Double(1 << index), 30)
      #expect((longest / 2 - 0.001...longest + 0.001).contains(gap))
    }
    #expect(connection.status == .connecting && connection.error == nil)
  }

  @Test func aConnectionThatLastedStartsItsBackoffAnew() async {
    let connection = await follow()
    for _ in 0..<5 {
      server.disconnect(throwing: Outage())
      await world.wait(30)
    }
    #expect(connection.error is Outage)
    server.connect()
    #expect(connection.error == nil)
    await world.wait(10)
    server.disconnect(throwing: Outage())
    await world.wait(1)
    #expect(server.runCount == 7)
  }

  @Test func adviceLengthensTheWaitEvenAcrossTheBackground() async {
    let connection = await follow()
    server.disconnect(throwing: Advised(retryAdvice: .after(.seconds(100))))
    await world.wait(50)
    world.test.isAppActive = false
    world.test.isAppActive = true
    await world.wait(49)
    #expect(server.runCount == 1 && connection.status == .connecting)
    await world.wait(1)
    #expect(server.runCount == 2)
  }

  @Test func aPermanentErrorFailsItUntilItIsReconnected() async {
    let (observer, connection) = (world.observe(), await follow())
    server.disconnect(throwing: Advised(retryAdvice: .permanent))
    await world.wait(100)
    world.test.isConnected = false
    world.test.isConnected = true
    await world.wait(100)
    #expect(connection.status == .failed && connection.error is Advised && server.runCount == 1)
    #expect(observer.error == nil)
    connection.reconnect()
    await world.wait()
    #expect(connection.status == .connecting && server.runCount == 2)
  }

  @Test(arguments: [true, false]) func itPausesOfflineAndInTheBackground(isOffline: Bool) async {
    let connection = await follow()
    server.connect()
    if isOffline { world.test.isConnected = false } else { world.test.isAppActive = false }
    await world.wait(100)
    #expect(connection.status == .paused && !server.isRunning && connection.error == nil)
    (world.test.isConnected, world.test.isAppActive) = (true, true)
    await world.wait()
    #expect(connection.status == .connecting && server.runCount == 2)
  }

  // MARK: Catching up

  @Test func connectingRefreshesWhatIsOnScreenAndMakesTheRestStale() async {
    let (covered, other) = (world.observe("a"), world.observe("b"))
    let hidden = world.test.stubs.play(Pushes(name: "c"))
    world.client.setQueryData(key: "c", data: "old")
    let connections = [await follow(), world.client.follow(Pushes(name: "c"))]
    await world.wait(2)
    server.connect()
    hidden.connect()
    await world.wait(10)
    #expect(world.calls.value.sorted() == ["a#1", "a#2", "b#1"])
    #expect(covered.data == "a#2" && !covered.isStale && !other.isStale)
    #expect(world.client.getQuery(key: "c")?.isStale == true)
    #expect(world.client.getQuery(key: "c")?.isInvalidated == false)
    withExtendedLifetime(connections) {}
  }

  @Test func aLoadThatBeganEarlierLandsAndOneMoreFollows() async {
    let (observer, connection) = (world.observe(), await follow())
    await world.wait(0.5)
    server.connect()
    await world.wait(0.5)
    #expect(observer.data == "a#1" && observer.isStale && observer.isFetching)
    await world.wait(10)
    #expect(observer.data == "a#2" && !observer.isStale && world.cancellations.value.isEmpty)
    #expect(connection.status == .connected)
  }

  @Test(arguments: [true, false]) func aLoadThatBeganEarlierAndFailsIsFollowedByOneMore(connects: Bool) async {
    world.failure.value = Outage()
    let (observer, connection) = (world.observe("a", QueryOptions(retry: 0)), await follow())
    await world.wait(0.5)
    if connects { server.connect() } else { server.write { $0.invalidate(.key("a")) } }
    await world.wait(60)
    #expect(world.calls.value == ["a#1", "a#2"] && observer.isError && connection.error == nil)
  }

  @Test func aReplyThatWasAskedForEarlierDoesNotEndTheCatchUp() async {
    let (observer, connection) = (world.observe(), await follow())
    await world.wait(2)
    await world.send(
      edits: { $0.edit(.key("a"), as: String.self) { $0 += "!" } }, reply: { $0.set(key: "a", to: "reply") })
    server.connect()
    await world.wait(5)
    #expect(observer.data == "reply" && observer.isStale)
    await world.wait(10)
    #expect(observer.data == "a#2" && !observer.isStale && connection.status == .connected)
  }

  @Test func aRetryAfterConnectingIsNotRepeated() async {
    world.failure.value = Outage()
    let (observer, connection) = (world.observe(), await follow())
    await world.wait(1.5)
    world.failure.value = nil
    server.connect()
    await world.wait(10)
    #expect(observer.data == "a#2" && !observer.isStale && connection.status == .connected)
  }

  @Test(arguments: [(PageRefresh.all, [0, 1, 0, 1]), (.firstPage, [0, 1, 0])])
  func aListCatchesUpByItsPageRefreshAfterThePageOnItsWay(refresh: PageRefresh, expected: [Int]) async {
    let asked = Shared<[Int]>([])
    let request = InfiniteQueryRequest<Int, Int>(
      key: "a",
      fetch: { [world] page in
        asked.update { $0.append(page) }
        try await world.clock.sleep(for: .seconds(1))
        return page
      }, initialPageParam: 0, getNextPageParam: { page, _, _, _ in page + 1 })
    let list = InfiniteQueryObserver(client: world.client, request: request.pageRefresh(refresh))
    list.subscribe()
    let connection = await follow()
    await world.wait(1)
    world.test.start { try await list.fetchNextPage() }
    await world.wait(0.5)
    server.connect()
    await world.wait(10)
    #expect(asked.value == expected && !list.isStale && connection.status == .connected)
  }

  @Test func resumingRefreshesNothing() async {
    let (observer, connection) = (world.observe(), await follow())
    await world.wait(2)
    server.connect(resumed: true)
    server.write { $0.edit(.key("a"), as: String.self) { $0 += "!" } }
    await world.wait(10)
    #expect(observer.data == "a#1!" && !observer.isStale && connection.status == .connected)
  }

  @Test func aWriteThatThrowsIsReportedAndMadeUpFor() async {
    let (observer, connection) = (world.observe(), await follow())
    server.connect(resumed: true)
    await world.wait(2)
    for _ in 0..<100 {
      try? server.write { cache in
        cache.set(key: "a", to: "half")
        throw Outage()
      }
    }
    #expect(observer.data == "a#1" && connection.status == .connected && connection.error is Outage)
    await world.wait(10)
    #expect(observer.data == "a#3" && observer.error == nil && !world.test.warnings.isEmpty)
  }

  // MARK: Clearing

  @Test(arguments: ["foreground", "network", "reconnect", "follower"])
  func afterAClearTheOldChannelWritesNothing(trigger: String) async {
    let channels = Shared<[LiveChannel]>([])
    let source = Scripted { [world] channel in
      channels.update { $0.append(channel) }
      #expect(QueryContext.current?.attempt == 1)
      await world.sleepStubbornly(50)
      world.client.write { $0.set(key: "late", to: 1) }
      try await world.clock.sleep(for: .seconds(1000))
    }
    var connections = [world.client.follow(source)]
    await world.wait()
    world.client.clear()
    await world.wait(20)
    #expect(connections[0].status == .paused && channels.value.count == 1)
    switch trigger {
    case "foreground": for isActive in [false, true] { world.test.isAppActive = isActive }
    case "network": for isConnected in [false, true] { world.test.isConnected = isConnected }
    case "follower": connections.append(world.client.follow(source))
    default: connections[0].reconnect()
    }
    await world.wait(40)
    channels.value[0].didConnect()
    channels.value[0].write { $0.set(key: "a", to: "old") }
    #expect(connections[0].status == .connecting && world.client.queryCache.queries().isEmpty)
    channels.value.last?.write { $0.set(key: "a", to: "new") }
    #expect(world.client.getQueryData(key: "a", as: String.self) == "new")
  }

  @Test func releasingTheClientEndsTheRun() async {
    let (started, ended) = (AsyncStream<Void>.makeStream(), AsyncStream<Void>.makeStream())
    var connection: LiveConnection? = QueryClient().follow(
      Scripted { _ in
        started.continuation.finish()
        try? await Task.sleep(for: .seconds(3600))
        #expect(Task.isCancelled)
        ended.continuation.finish()
      })
    for await _ in started.stream {}
    #expect(connection.take()?.status == .connecting)
    for await _ in ended.stream {}
  }

  // MARK: Stubs

  @Test func aStrictClientReportsASourceThatIsNotPlayed() async {
    let problems = Shared<[String]>([])
    let test = TestQueryClient(onUnstubbed: { problem in problems.update { $0.append(problem.description) } })
    let connection = test.client.follow(Pushes())
    await test.settle()
    #expect(connection.status == .failed && problems.value.count == 1)
    test.stubs.replyToEverything(with: .loading)
    connection.reconnect()
    await test.settle()
    #expect(connection.status == .connected)
  }
}
