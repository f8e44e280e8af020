import QueryTesting
import Testing

/// Options that depend on the data.
@MainActor struct DataOptionTests {
  /// Its data is the number of its call, and it is done at 3.
  private struct Job: QueryKey {
    var queryOptions: QueryOptions {
      var options = QueryOptions(
        staleTime: .seconds(5), refetchInterval: .seconds(50), refetchIntervalInBackground: true)
      options.backgroundRefetchInterval = .seconds(60)
      return options
    }

    func run() async throws -> Int {
      let calls = try #require(QueryContext.current?.meta?["calls"] as? Shared<Int>)
      return calls.update { count in
        count += 1
        return count
      }
    }

    func queryOptions(for step: Int) -> QueryOptions {
      step < 0
        ? .default
        : QueryOptions(
          staleTime: .seconds(step * 10), enabled: false, refetchInterval: step < 3 ? .seconds(2) : .zero,
          tags: ["step-\(step)"])
    }
  }

  private struct Log: InfiniteQueryKey {
    var initialPageParam: Int { 0 }
    func run(page: Int) async throws -> [Int] { [page] }
    func nextPageParam(after page: [Int], param: Int) -> Int? { param + 1 }

    func queryOptions(for data: InfiniteData<[Int], Int>) -> QueryOptions {
      QueryOptions(tags: ["pages-\(data.pages.count)"])
    }
  }

  private let calls = Shared(0)
  private let world: World

  init() { world = World(QueryOptions(meta: ["calls": calls])) }

  private func tags(of key: some QueryIdentity) -> Set<String>? { world.client.getQuery(key: key)?.tags }

  @Test func pollingStopsWhenTheJobIsDoneAlsoInTheBackground() async {
    let job = world.observe(QueryRequest(Job()))
    await world.wait(3.5)
    #expect(job.data == 2)
    await world.wait(200)
    world.test.isAppActive = false
    await world.wait(200)
    #expect(job.data == 3)
  }

  @Test func everyKindOfArrivalChoosesAgain() async {
    world.client.setQueryData(Job(), data: 7)
    #expect(tags(of: Job()) == ["step-7"])
    let job = world.observe(QueryRequest(Job()))
    await world.wait(30)
    #expect(calls.value == 0)

    world.client.write { $0.edit(Job()) { $0 = 2 } }
    #expect(job.isStale && tags(of: Job()) == ["step-2"])
    await world.wait(1.5)
    #expect(calls.value == 0)
    await world.wait(0.5)
    #expect(calls.value == 1)
  }

  @Test func staleTimeHoldsForObserversCallersAndFilters() async throws {
    let job = world.observe(QueryRequest(Job(), initialData: 4))
    await world.wait(39)
    #expect(try await world.client.fetchQuery(Job()) == 4)
    #expect(!job.isStale && world.client.getQuery(key: Job())?.isStale == false)
    let seen = Shared(false)
    job.onChange { seen.value = $0.isStale }
    await world.wait(1)
    #expect(seen.value && world.client.getQuery(key: Job())?.isStale == true)
    #expect(try await world.client.fetchQuery(Job()) == 1)
  }

  @Test func callSiteComesFirstThenTheRequestsChoiceThenTheKeys() async {
    world.client.setQueryData(Job(), data: 4)
    let chosen: @Sendable (Int) -> QueryOptions = { QueryOptions(staleTime: .seconds($0 * 5)) }
    let observers = [
      QueryRequest(Job(), options: QueryOptions(staleTime: .seconds(10))).options(chosen),
      QueryRequest(Job()).options(chosen), QueryRequest(Job()).options { _ in .default },
    ].map(world.observe)
    var stale: [[Bool]] = []
    for seconds in [9.0, 1, 10, 20] {
      await world.wait(seconds)
      stale.append(observers.map(\.isStale))
    }
    #expect(stale == [[false, false, false], [true, false, false], [true, true, false], [true, true, true]])
  }

  @Test func callSiteKeepsItsPollAndTags() async {
    let job = world.observe(QueryRequest(Job(), options: QueryOptions(refetchInterval: .seconds(1), tags: ["own"])))
    await world.wait(5)
    #expect(job.data == 6 && tags(of: Job()) == ["own"])
  }

  @Test func fixedOptionsHoldWhereTheDataSetsNone() async {
    world.client.setQueryData(Job(), data: -1)
    let job = world.observe(QueryRequest(Job()))
    await world.wait(49)
    #expect(job.isStale && calls.value == 0)
    await world.wait(1)
    #expect(calls.value == 1)
    #expect(tags(of: Job()) == ["step-1"])
  }

  @Test func tagsFollowTheDataAndFixedOnesStay() async {
    _ = world.client.ensureQuery(QueryRequest(Job(), options: QueryOptions(tags: ["fixed"])))
    let job = world.observe(QueryRequest(Job()))
    await world.wait(10)
    #expect(tags(of: Job()) == ["fixed", "step-3"])
    await world.client.invalidateQueries(filter: .tag("step-1"))
    #expect(job.data == 3)
    await world.client.invalidateQueries(filter: .tag("step-3"))
    #expect(job.data == 4)
    world.client.removeQueries(filter: .tag("step-4"))
    #expect(tags(of: Job()) == ["fixed"])
  }

  @Test func optimisticEditsAndPlaceholdersChooseNothing() async {
    // Online, the answer could land before the next line.
    world.test.isConnected = false
    let job = world.observe(QueryRequest(Job(), placeholderData: { _ in 9 }))
    #expect(job.data == 9 && tags(of: Job()) == [])
    world.test.isConnected = true
    await world.wait()
    let finish = MutationRequest<Void, Void>(
      optimisticUpdate: { _, cache in cache.edit(Job()) { $0 = 9 } },
      perform: { [world] in try await world.clock.sleep(for: .seconds(100)) })
    MutationObserver(client: world.client, request: finish).mutate()
    await world.wait(2)
    #expect(job.data == 9 && calls.value == 2 && tags(of: Job()) == ["step-1"])
  }

  @Test func requestChoosesOnceForEachArrivalEvenAnEqualOne() async throws {
    let choices = Shared(0)
    let lease = QueryRequest(key: "lease", fetch: { 60 }).select { $0 / 2 }.options { seconds in
      choices.update { $0 += 1 }
      return QueryOptions(staleTime: .seconds(seconds))
    }
    let observer = world.observe(lease)
    await world.wait(29)
    #expect(!observer.isStale && choices.value == 1)
    await world.wait(1)
    #expect(observer.isStale)
    await observer.refetch()
    #expect(!observer.isStale && choices.value == 2)
  }

  @Test func newcomersJudgeCachedDataByTheirOwnChoice() async throws {
    world.client.setQueryData(key: "a", data: "set")
    await world.wait(10)
    let lasting = world.request().options { _ in QueryOptions(staleTime: .seconds(20)) }
    #expect(!QueryObserver(client: world.client, request: lasting).isStale)
    #expect(try await world.client.fetchQuery(lasting) == "set")
    let observer = world.observe(lasting)
    #expect(!observer.isFetching && !observer.isStale)
    observer.setRequest(world.request().options { _ in QueryOptions(staleTime: .seconds(5)) })
    #expect(observer.isStale)
    observer.setRequest(lasting)
    observer.setRequest(world.request())
    #expect(observer.isStale)
  }

  @Test func choiceThatVariesWithEachRenderStillPolls() async {
    let observer = world.observe("a")
    for step in 0..<8 {
      observer.setRequest(world.request().options { _ in QueryOptions(refetchInterval: .milliseconds(3000 + step)) })
      await world.wait(1)
    }
    #expect(observer.data == "a#2")
  }

  @Test func choiceMayReadTheClient() async {
    let observer = world.observe(
      world.request().options { [weak client = world.client] _ in
        QueryOptions(tags: [client?.getQueryData(key: "a", as: String.self) ?? ""])
      })
    await world.wait(1)
    #expect(observer.isSuccess && tags(of: "a") == ["a#1"])
  }

  @Test func listsChooseByTheirPages() async throws {
    let request = InfiniteQueryRequest(Log()).options { QueryOptions(staleTime: .seconds($0.pages.count)) }
    let log = InfiniteQueryObserver(client: world.client, request: request.pageRefresh(.firstPage))
    log.subscribe()
    await world.wait()
    try await log.fetchNextPage()
    await world.wait(1.5)
    #expect(!log.isStale && tags(of: Log()) == ["pages-2"])
  }
}
