import QueryTesting
import Testing

@MainActor @Suite struct OptimisticTests {
  let world = World()
  let server: ListServer

  init() { server = ListServer(world) }

  private func loadedList() async -> QueryObserver<[Int]> {
    let list = world.observe(server.list)
    await world.wait(2)
    return list
  }

  @Test(arguments: [(2.0, 4.0), (4.0, 2.0)], [(true, true), (true, false), (false, true)])
  func aFailureRemovesOnlyItsOwnEdit(seconds: (Double, Double), fails: (Bool, Bool)) async {
    let list = await loadedList()
    let history = list.history()
    server.adder().mutate(parameter: .init(item: 1, seconds: seconds.0, fails: fails.0))
    server.adder().mutate(parameter: .init(item: 2, seconds: seconds.1, fails: fails.1))
    #expect(list.data == [1, 2])
    await world.wait(10)
    let survivors = (fails.0 ? [] : [1]) + (fails.1 ? [] : [2])
    #expect(list.data == survivors && server.items.value == survivors)
    #expect(history.value.dropFirst(2).allSatisfy { Set($0 ?? []).isSuperset(of: survivors) })
  }

  @Test(arguments: [MutationScope.unordered, "flag"]) func aFlagSwitchedOnThenOffNeverShowsOnAgain(scope: MutationScope)
    async
  {
    let flag = Shared(false)
    let screen = world.observe(
      QueryRequest(key: "flag") { [server] in try await server.halfWay(through: 1) { flag.value } })
    await world.wait(1)
    let history = screen.history()
    let set = MutationRequest<Bool, Void>(
      scope: scope, invalidates: [.all],
      optimisticUpdate: { isOn, cache in cache.edit(.key("flag"), as: Bool.self) { $0 = isOn } },
      perform: { [world] isOn in
        flag.value = isOn
        // The first reply is the slower.
        try await world.clock.sleep(for: .seconds(isOn ? 4 : 1))
      })
    for isOn in [true, false] {
      MutationObserver(client: world.client, request: set).mutate(parameter: isOn)
      await world.begin { await screen.refetch() }
      await world.wait(0.75)
    }
    await world.wait(10)
    #expect(history.value == [false, true, false])
  }

  @Test(arguments: [-1.5, -0.5, 0.5, 1.5, 2.5, 3.5]) func aRefetchDuringAnEditNeitherLosesNorDoublesIt(start: Double)
    async
  {
    let list = await loadedList()
    let history = list.history()
    if start < 0 { await world.begin { await list.refetch() } }
    await world.wait(-start)
    server.adder().mutate(parameter: .init(item: 1, seconds: 4))
    await world.wait(start)
    if start > 0 { await world.begin { await list.refetch() } }
    await world.wait(10)
    #expect(history.value == [[], [1]])
  }

  @Test func callersGetAHeldAnswerAtOnceAndTheCacheGetsItOnFailure() async {
    let list = await loadedList()
    server.items.value = [7]
    server.adder().mutate(parameter: .init(item: 1, seconds: 10, fails: true))
    let caller = await world.begin { [server] in try await server.world.client.fetchQuery(server.list) }
    await world.wait(2)
    let latecomer = await world.begin { try await server.world.client.fetchQuery(server.list) }
    #expect(caller.value == [7] && latecomer.value == [7] && list.data == [1])
    await world.wait(8)
    #expect(list.data == [7] && server.fetchCount.value == 2 && !list.isFetching)
  }

  @Test func aHeldAnswerLandsWhenTheMutationPauses() async {
    let list = await loadedList()
    server.items.value = [7]
    let failing = MutationRequest<Void, Void>(
      optimisticUpdate: { _, cache in cache.edit(.all, as: [Int].self) { $0.append(1) } },
      options: MutationOptions(retry: 1, retryDelay: { _, _ in 5 }),
      perform: { throw Outage() })
    MutationObserver(client: world.client, request: failing).mutate()
    list.invalidate()
    await world.wait(4)
    world.test.isConnected = false
    #expect(list.data == [1])
    await world.wait(1)
    #expect(list.data == [7, 1])
  }

  @Test(arguments: [MutationScope.unordered, "book"]) func fiveQuickLikesEndInOneRefetchOfEach(scope: MutationScope)
    async
  {
    let likes = Shared(0)
    let detail = world.observe(
      QueryRequest(
        key: "detail",
        fetch: { [world] in
          _ = try await world.answer("detail")
          return Book(id: 1, likes: likes.value)
        }))
    let other = world.observe(
      QueryRequest(key: "other") { [world] in
        _ = try await world.answer("other")
        return [Book(id: 2)]
      })
    let feed = InfiniteQueryObserver(
      client: world.client,
      request: InfiniteQueryRequest<[Book], Int>(
        key: "feed",
        fetch: { [world] _ in
          _ = try await world.answer("feed")
          return [Book(id: 1, likes: likes.value), Book(id: 2)]
        },
        initialPageParam: 0, getNextPageParam: { _, _, _, _ in nil }))
    feed.subscribe()
    await world.wait(1)
    let (detailHistory, feedHistory) = (detail.history(), feed.history())
    let like = MutationRequest<Int, Void>(
      scope: scope, invalidates: [.key("feed")],
      optimisticUpdate: { id, cache in cache.editRow(Book.self, id: id) { $0.likes += 1 } },
      perform: { [server] _ in try await server.halfWay(through: 1) { likes.update { $0 += 1 } } })
    for _ in 0..<5 {
      MutationObserver(client: world.client, request: like).mutate(parameter: 1)
      await world.wait(0.3)
    }
    await world.wait(10)
    #expect(detailHistory.value.map { $0?.likes } == [0, 1, 2, 3, 4, 5])
    #expect(feedHistory.value.map { $0?.rows.map(\.likes) } == (0...5).map { [$0, 0] })
    #expect(world.calls.value.sorted() == ["detail#1", "detail#2", "feed#1", "feed#2", "other#1"])
    #expect(other.data == [Book(id: 2)])
  }

  @Test func aWrittenReplySparesTheRefetch() async {
    let list = await loadedList()
    server.items.value = [7]
    let history = list.history()
    let add = server.adder(scope: "s", writesReply: true)
    for item in [1, 2] { add.mutate(parameter: .init(item: item)) }
    await world.wait(10)
    #expect(history.value == [[], [1], [1, 2], [7, 1, 2]] && server.fetchCount.value == 1)
  }

  @Test func aReplyCanReplaceOrRemoveARowEverywhere() async throws {
    world.client.setQueryData(key: "alone", data: Book(id: 1))
    world.client.setQueryData(key: "list", data: [Book(id: 1), Book(id: 2), Book(id: 3)])
    let stamp = world.client.getQuery(key: "list")?.dataUpdatedAt
    await world.wait(5)
    let save = MutationRequest<Void, Book>(
      optimisticUpdate: { _, cache in cache.editRow(Book.self, id: 1) { $0.likes += 1 } },
      write: { book, _, cache in
        cache.replaceRow(book)
        cache.removeRow(Book.self, id: 3)
      },
      perform: { Book(id: 1, likes: 40) })
    try await world.client.mutate(save, parameter: ())
    #expect(world.client.getQueryData(key: "alone") == Book(id: 1, likes: 40))
    #expect(world.client.getQueryData(key: "list") == [Book(id: 1, likes: 40), Book(id: 2)])
    #expect(world.client.queryCache.queries().allSatisfy { !$0.isInvalidated && $0.dataUpdatedAt == stamp })
  }

  @Test func updatersSeeBeneathPendingEditsAndReadersSeeThem() async {
    world.client.setQueryData(key: "list", data: [7])
    server.adder().mutate(parameter: .init(item: 1, fails: true))
    world.client.setQueryData(key: "list") { (items: [Int]?) in (items ?? []) + [8] }
    #expect(world.client.getQueryData(key: "list") == [7, 8, 1])
    await world.wait(2)
    #expect(world.client.getQueryData(key: "list") == [7, 8])
  }

  @Test func aConfirmedEditStaysOnAnUnobservedEntryUntilFresherData() async {
    world.client.setQueryData(key: "list", data: [Int]())
    server.adder().mutate(parameter: .init(item: 1))
    await world.wait(10)
    #expect(world.client.getQueryData(key: "list") == [1] && server.fetchCount.value == 0)
    let history = world.observe(server.list).history()
    await world.wait(2)
    #expect(history.value == [[1]] && world.client.getQueryData(key: "list") == [1] && server.fetchCount.value == 1)
  }

  @Test func anEntryMadeLaterGetsThePendingEdits() async {
    world.test.isConnected = false
    server.adder().mutate(parameter: .init(item: 1, fails: true))
    world.client.setQueryData(key: "list", data: [7])
    await world.wait(1000)
    #expect(world.client.getQueryData(key: "list") == [7, 1])
    world.test.isConnected = true
    await world.wait(1000)
    #expect(world.cachedKeys == [])
  }

  @Test(arguments: [true, false]) func aPageAskedForDuringAnEditArrivesOnceItIsSafe(isOfRow: Bool) async {
    let likes = Shared(0)
    let feed = InfiniteQueryObserver(
      client: world.client,
      request: InfiniteQueryRequest<[Book], Int>(
        key: "feed",
        fetch: { [server] page in
          try await server.halfWay(through: 1) { [Book(id: page, likes: page == 0 ? likes.value : 0)] }
        },
        initialPageParam: 0, getNextPageParam: { _, _, page, _ in page + 1 }))
    feed.subscribe()
    await world.wait(1)
    let history = feed.history()
    let page = await world.begin { try await feed.fetchNextPage()?.rows.count }
    let like = MutationRequest<Void, Void>(
      optimisticUpdate: { _, cache in
        if isOfRow {
          cache.editRow(Book.self, id: 0) { $0.likes += 1 }
        } else {
          cache.edit(.all, as: InfiniteData<[Book], Int>.self) { $0.pages[0][0].likes += 1 }
        }
      },
      perform: {
        [server] in try await server.halfWay(through: 3) { likes.update { $0 += 1 } }
      })
    MutationObserver(client: world.client, request: like).mutate()
    await world.wait(2)
    // Only a row's edit is known to leave the new page alone.
    #expect(page.hasEnded == isOfRow)
    await world.wait(10)
    #expect(history.value.map { $0?.rows.map(\.likes) } == [[0], [1], [1, 0]] && page.value == 2)
  }
}
