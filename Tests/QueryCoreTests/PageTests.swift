import QueryTesting
import Testing

private struct Shelf: RowContainer, Equatable {
  var rows: [Book]
  var next: Int?
}

private struct Feed: InfiniteQueryKey {
  var initialPageParam: Int { 0 }
  func run(page: Int) async throws -> Shelf {
    Shelf(rows: [Book(id: page), Book(id: page + 1)], next: page < 2 ? page + 1 : nil)
  }
  func nextPageParam(after page: Shelf, param: Int) -> Int? { page.next }
}

@MainActor @Suite struct PageTests {
  let world = World()
  let last = Shared(9)

  /// Page p's nth fetch returns "p#n".
  private func request(start: Int = 0, maxPages: Int? = nil, _ options: QueryOptions = .default)
    -> InfiniteQueryRequest<String, Int>
  {
    InfiniteQueryRequest(
      key: "feed", fetch: { [world] in try await world.answer("\($0)") }, initialPageParam: start,
      getNextPageParam: { [last] _, _, page, _ in page < last.value ? page + 1 : nil },
      getPreviousPageParam: { _, _, page, _ in page > 0 ? page - 1 : nil }, maxPages: maxPages, options: options)
  }

  private func load<Page, Param>(_ request: InfiniteQueryRequest<Page, Param>, pages: Int) async
    -> InfiniteQueryObserver<Page, Param>
  {
    let list = InfiniteQueryObserver(client: world.client, request: request)
    list.subscribe()
    await world.wait(1)
    for _ in 1..<pages {
      await world.begin { try await list.fetchNextPage() }
      await world.wait(1)
    }
    return list
  }

  @Test func fiveCallsForTheNextPageSendOneRequest() async {
    let list = await load(request(), pages: 1)
    var calls: [Outcome<[String]?>] = []
    for _ in 0..<5 { calls.append(await world.begin { try await list.fetchNextPage()?.pages }) }
    await world.wait(5)
    #expect(world.calls.value == ["0#1", "1#1"])
    #expect(calls.allSatisfy { $0.value == ["0#1", "1#1"] })
  }

  @Test func theNextPageWaitsForAReloadAndUsesItsCursor() async {
    let cursors = InfiniteQueryRequest<String, String>(
      key: "feed", fetch: { [world] in try await world.answer($0.isEmpty ? "first" : "after(\($0))") },
      initialPageParam: "", getNextPageParam: { page, _, _, _ in page })
    let list = await load(cursors, pages: 1)
    list.invalidate()
    await world.begin { try await list.fetchNextPage() }
    #expect(list.isRefetching && list.isFetchingNextPage)
    await world.wait(2)
    #expect(list.data?.pages == ["first#2", "after(first#2)#1"])
    #expect(world.cancellations.value == [])
  }

  @Test func aPageThatWaitsForAFailedReloadFailsWithIt() async {
    let list = await load(request(QueryOptions(retry: 0)), pages: 1)
    world.failure.value = Outage()
    list.invalidate()
    let page = await world.begin { try await list.fetchNextPage() }
    await world.wait(10)
    #expect(page.error is Outage && list.isRefetchError && !list.isFetchingNextPage)
    #expect(world.calls.value == ["0#1", "0#2"])
  }

  @Test func anEditSurvivesAPageThatWasLoading() async {
    let list = await load(request(), pages: 3)
    await world.begin { try await list.fetchNextPage() }
    world.client.setQueryData(key: "feed") { (data: InfiniteData<String, Int>?) in
      var data = data
      data?.pages[0] = "edited"
      return data
    }
    await world.wait(1)
    #expect(list.data?.pages == ["edited", "1#1", "2#1", "3#1"])
  }

  @Test func oneKeyServesAPlainAndAPagedQuery() async {
    let plain = world.observe("feed")
    let list = await load(request(), pages: 2)
    plain.invalidate()
    await world.wait(2)
    #expect(plain.data == "feed#2" && list.data?.pages == ["0#2", "1#2"])
  }

  @Test func aPageNeverClearsAnInvalidation() async {
    let list = await load(request(QueryOptions(staleTime: .forever)), pages: 1)
    await world.client.invalidateQueries(refetchType: .none)
    await world.begin { try await list.fetchNextPage() }
    await world.wait(1)
    #expect(list.data?.pages.count == 2 && list.isStale)
  }

  @Test func withNoNextPageNothingHappens() async throws {
    last.value = 0
    let list = await load(request(), pages: 1)
    var changes = 0
    list.onChange { _ in changes += 1 }
    #expect(try await list.fetchNextPage()?.pages == ["0#1"])
    await world.wait(5)
    #expect(changes == 0 && world.calls.value == ["0#1"])
  }

  @Test func bothDirectionsAtOnceAddBothPages() async {
    let list = await load(request(start: 5), pages: 1)
    await world.begin { try await list.fetchNextPage() }
    await world.begin { try await list.fetchPreviousPage() }
    await world.wait(2)
    #expect(list.data?.pageParams == [4, 5, 6])
  }

  @Test(arguments: [(2, [2, 3]), (0, [0, 1, 2, 3]), (-1, [0, 1, 2, 3])])
  func maxPagesDropsFromTheFarEnd(maxPages: Int, held: [Int]) async {
    #expect(await load(request(maxPages: maxPages), pages: 4).data?.pageParams == held)
  }

  @Test func aReloadKeepsTheOldListResumesAtTheFailedPageAndStopsIfShrunk() async {
    let list = await load(request(), pages: 4)
    list.invalidate()
    await world.wait(1)
    world.failure.value = Outage()
    await world.wait(1)
    #expect(list.data?.pages == ["0#1", "1#1", "2#1", "3#1"])
    world.failure.value = nil
    last.value = 2
    await world.wait(10)
    #expect(list.data?.pages == ["0#2", "1#3", "2#2"] && !list.hasNextPage)
  }

  @Test func errorsSayWhichFetchFailed() async {
    let list = await load(request(start: 5, QueryOptions(retry: 0)), pages: 1)
    world.failure.value = Outage()
    var flags: [Bool] { [list.isFetchNextPageError, list.isFetchPreviousPageError, list.isRefetchError] }
    await world.begin { try await list.fetchNextPage() }
    await world.wait(1)
    #expect(flags == [true, false, false])
    await world.begin { try await list.fetchPreviousPage() }
    await world.wait(1)
    #expect(flags == [false, true, false])
    await world.begin { await list.refetch() }
    await world.wait(1)
    #expect(flags == [false, false, true])
  }

  @Test func pullToRefreshCanLoadOnlyTheFirstPage() async {
    let list = await load(request(maxPages: 2), pages: 4)
    await world.begin { await list.refetchFirstPage() }
    #expect(list.data?.pageParams == [2, 3] && list.isRefetching)
    await world.wait(1)
    #expect(list.data?.pages == ["0#2"])
  }

  @Test func anOptionalCursorStartsAndEndsWithNil() async {
    let cursors = InfiniteQueryRequest<String?, String?>(
      key: "feed", fetch: { $0 == nil ? "more" : nil }, initialPageParam: nil,
      getNextPageParam: { page, _, _, _ in page })
    let list = await load(cursors, pages: 4)
    #expect(list.data?.pageParams == [nil, "more"] && !list.hasNextPage && list.error == nil)
  }

  @Test func aRepeatedCursorStopsWithAnError() async {
    let stuck = InfiniteQueryRequest<String, Int>(
      key: "feed", fetch: { [world] in try await world.answer("\($0)") }, initialPageParam: 0,
      getNextPageParam: { _, _, _, _ in 1 })
    let list = await load(stuck, pages: 5)
    #expect(list.error as? QueryError == .repeatedCursor && list.isFetchNextPageError)
    #expect(world.calls.value == ["0#1", "1#1"])
  }

  @Test func emptyAndLopsidedListsDoNotTrap() async {
    let list = await load(request(), pages: 1)
    world.client.setQueryData(key: "feed", data: InfiniteData<String, Int>(pages: [], pageParams: []))
    #expect(!list.hasNextPage)
    world.client.setQueryData(key: "feed", data: InfiniteData<String, Int>(pages: ["a", "b"], pageParams: []))
    await world.begin { await list.refetch() }
    await world.wait(1)
    #expect(list.data?.pages == ["0#2"])

    let blank = InfiniteQueryRequest<[Book], Int>(
      key: "blank", fetch: { $0 == 0 ? [] : [Book(id: $0)] }, initialPageParam: 0,
      getNextPageParam: { _, _, page, _ in page + 1 })
    #expect(await load(blank, pages: 2).data?.rows == [Book(id: 1)])
  }

  @Test func aKeyDeclaresItsPagingAndRowsHaveNoRepeats() async throws {
    await world.client.prefetchInfiniteQuery(Feed(), pages: 5)
    #expect(world.client.getQueryData(Feed())?.rows.map(\.id) == [0, 1, 2, 3])
    #expect(try await world.client.fetchInfiniteQuery(Feed()).pageParams == [0, 1, 2])
  }

  @Test func selectInitialDataAndPollingWorkOnPages() async {
    let seeded = InfiniteQueryRequest(
      Feed(), initialData: InfiniteData(pages: [Shelf(rows: [], next: 1)], pageParams: [0]),
      options: QueryOptions(staleTime: .forever, refetchInterval: .seconds(10)))
    let counts = seeded.select { InfiniteData(pages: $0.pages.map(\.rows.count), pageParams: $0.pageParams) }
    let list = await load(counts, pages: 2)
    #expect(list.data?.pages == [0, 2] && list.hasNextPage)
    await world.wait(10)
    #expect(list.data?.pages == [2, 2])
  }
}
