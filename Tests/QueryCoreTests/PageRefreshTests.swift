import QueryTesting
import Testing

/// Refreshing a list, its gaps, and its cursors after row operations. A feed starts with 20 to 15, in two pages.
@MainActor @Suite struct PageRefreshTests {
  let world = World.calm()
  let top = StoryFeed.top

  private func down(_ range: ClosedRange<Int>) -> [Int] { range.reversed() }

  /// 30 to 28, a gap, and 20 to 15.
  private func feedWithGap() async -> StoryFeed {
    let feed = await StoryFeed(world)
    feed.publish(21...30)
    await feed.refresh()
    feed.calls.value = []
    return feed
  }

  // MARK: Policies

  @Test func allReloadsEveryPageAndFirstPageDropsTheRest() async {
    let (all, first) = (await StoryFeed(world, .all), await StoryFeed(.calm(), .firstPage))
    for feed in [all, first] {
      feed.publish([21])
      await feed.refresh()
    }
    #expect(all.shown == down(16...21) && all.calls.value == [top, 19])
    #expect(first.shown == down(19...21) && first.calls.value == [top] && first.list.hasNextPage)
  }

  @Test(arguments: [PageRefresh.all, .firstPage, .merge]) func anInvalidatedListReloadsEveryPage(refresh: PageRefresh)
    async
  {
    let feed = await StoryFeed(world, refresh)
    feed.ids.update { $0.removeAll { $0 == 16 } }
    feed.list.invalidate()
    await world.wait(10)
    #expect(feed.shown == [20, 19, 18, 17, 15, 14])
  }

  @Test func thePolicyGovernsAutomaticRefreshes() async {
    let world = World()
    let feed = await StoryFeed(world)
    for trigger in [\TestQueryClient.isAppActive, \.isConnected] {
      for isOn in [false, true] {
        world.test[keyPath: trigger] = isOn
        await world.wait(10)
      }
    }
    feed.list.unsubscribe()
    await world.wait(10)
    feed.list.subscribe()
    await world.wait(10)
    #expect(feed.calls.value == [top, top, top] && feed.shown == down(15...20))
  }

  @Test func aKeyDeclaresItsPolicy() async {
    struct Numbers: InfiniteQueryKey {
      var initialPageParam: Int { 0 }
      var pageRefresh: PageRefresh { .firstPage }
      func run(page: Int) async throws -> Int { page }
      func nextPageParam(after page: Int, param: Int) -> Int? { param + 1 }
    }
    let list = InfiniteQueryObserver(client: world.client, key: Numbers())
    list.subscribe()
    await world.wait()
    await world.begin { try await list.fetchNextPage() }
    #expect(list.data?.pages == [0, 1])
    await world.begin { await list.refetch() }
    #expect(list.data?.pages == [0])
  }

  @Test func mergingPagesWithoutRowsWarnsAndReloadsThemAll() async {
    let request = InfiniteQueryRequest<String, Int>(
      key: "feed", fetch: { [world] in try await world.answer("\($0)", after: 0) }, initialPageParam: 0,
      getNextPageParam: { _, _, page, _ in page + 1 })
    let list = InfiniteQueryObserver(client: world.client, request: request.pageRefresh(.merge))
    list.subscribe()
    await world.wait()
    await world.begin { try await list.fetchNextPage() }
    await world.begin { await list.refetch() }
    #expect(list.data?.pages == ["0#2", "1#2"])
    #if DEBUG
      #expect(world.test.warnings.contains { $0.contains("RowContainer") })
    #endif
  }

  @Test func mergingOffsetsWarnsAndReloadsThemAll() async {
    let feed = await StoryFeed(world, paging: .offset)
    feed.publish(21...30)
    await feed.refresh()
    #expect(feed.shown == down(25...30) && feed.list.gaps == [])
    #if DEBUG
      #expect(world.test.warnings.contains { $0.contains("offset") })
    #endif
  }

  // MARK: Merging

  @Test(arguments: 0...2) func anOverlappingPageReplacesTheListDownToItsLastRow(newCount: Int) async {
    let feed = await StoryFeed(world)
    feed.publish(21..<21 + newCount)
    await feed.refresh()
    #expect(feed.shown == down(15...20 + newCount) && feed.list.gaps == [] && feed.calls.value == [top])
    #expect(feed.list.data?.pages.count == feed.list.data?.pageParams.count && !feed.list.isStale)
    await feed.loadMore()
    #expect(feed.shown == down(12...20 + newCount))
  }

  @Test func aRowDeletedAboveTheOverlapGoesAndOneBelowStays() async {
    let feed = await StoryFeed(world)
    feed.ids.update { $0.removeAll { [19, 16].contains($0) } }
    await feed.refresh()
    #expect(feed.shown == [20, 18, 17, 16, 15])
  }

  @Test func aPushedRowProvesNoOverlap() async {
    let feed = await StoryFeed(world)
    feed.publish(21...30)
    await world.push { $0.insertRow(Story(id: 28), into: .key("feed"), at: .start) }
    await feed.refresh()
    #expect(feed.shown == down(28...30) + down(15...20) && feed.rowsAboveGaps == [28])
  }

  @Test func aPageWithNoNextIsTheWholeList() async {
    let feed = await feedWithGap()
    feed.ids.value = [31, 20]
    await feed.refresh()
    #expect(feed.shown == [31, 20] && feed.list.gaps == [] && !feed.list.hasNextPage)
  }

  @Test func manySmallRefreshesLeaveFewPages() async {
    let feed = await StoryFeed(world)
    for id in 21...50 {
      feed.publish([id])
      await feed.refresh()
    }
    #expect(feed.shown == down(15...50) && (feed.list.data?.pages.count ?? 0) <= 14)
  }

  @Test func aRowPushedDuringARefreshStaysOnTop() async {
    let feed = await StoryFeed(world)
    feed.publish([21])
    await world.begin { await feed.list.refetch() }
    await world.push { $0.insertRow(Story(id: 22), into: .key("feed"), at: .start) }
    await world.wait(5)
    #expect(feed.shown == down(15...22))
  }

  @Test func aFailedRefreshChangesNothing() async {
    let feed = await feedWithGap()
    let (data, gaps) = (feed.list.data, feed.list.gaps)
    world.failure.value = Outage()
    await feed.refresh()
    #expect(feed.list.data == data && feed.list.gaps == gaps && feed.list.error is Outage)
    #expect(gaps.allSatisfy { feed.list.error(filling: $0) == nil })
  }

  @Test func maxPagesDropsTheOldEnd() async {
    let feed = await StoryFeed(world, maxPages: 2)
    feed.publish(21...30)
    await feed.refresh()
    #expect(feed.shown == down(28...30) + down(18...20))
    await feed.fillFirstGap()
    #expect(feed.shown == down(25...30) && feed.list.gaps == [])
    await feed.loadMore()
    #expect(feed.shown == down(22...27))
  }

  // MARK: Gaps

  @Test func aGapIsFilledAPageAtATimeUntilItOverlaps() async {
    let feed = await feedWithGap()
    let gaps = feed.list.gaps
    #expect(feed.shown == down(28...30) + down(15...20) && feed.rowsAboveGaps == [28])
    await feed.fillFirstGap()
    #expect(feed.rowsAboveGaps == [25] && feed.list.gaps == gaps)
    for _ in 0..<2 { await feed.fillFirstGap() }
    #expect(feed.shown == down(15...30) && feed.list.gaps == [] && feed.calls.value == [28, 25, 22])
  }

  @Test func aGapClosesAtTheServersEnd() async {
    let feed = await feedWithGap()
    feed.ids.value = down(26...30)
    await feed.fillFirstGap()
    #expect(feed.shown == down(26...30) && feed.list.gaps == [] && !feed.list.hasNextPage)
  }

  @Test func callsToFillShareARequest() async throws {
    let feed = await feedWithGap()
    let gap = try #require(feed.list.gaps.first)
    for _ in 0..<3 { await world.begin { try await feed.list.fill(gap) } }
    #expect(feed.list.isFilling(gap) && !feed.list.isFetchingNextPage)
    await world.wait(5)
    #expect(feed.calls.value == [28] && !feed.list.isFilling(gap))
  }

  @Test func twoGapsAndTheEndLoadSideBySide() async {
    let feed = await feedWithGap()
    feed.publish(31...34)
    await feed.refresh()
    #expect(feed.rowsAboveGaps == [32, 28])
    for gap in feed.list.gaps { await world.begin { try await feed.list.fill(gap) } }
    await feed.loadMore()
    #expect(feed.shown == down(25...34) + down(12...20) && feed.rowsAboveGaps == [25])
  }

  @Test func aGapOutlastsTheRowAboveIt() async {
    let feed = await feedWithGap()
    await feed.delete(28)
    #expect(feed.rowsAboveGaps == [29])
    for id in [29, 30] { await feed.delete(id) }
    #expect(feed.list.gaps.count == 1)
    await feed.loadAll()
    #expect(feed.shown == down(1...27))
  }

  @Test func aGapMovesUpWhileTheRowAboveIsBeingDeleted() async {
    let feed = await feedWithGap()
    await world.send(fails: true, edits: { $0.removeRow(Story.self, id: 28) })
    #expect(feed.rowsAboveGaps == [29])
    await world.wait(5)
    #expect(feed.rowsAboveGaps == [28])
  }

  @Test func aGapOutlastsAnOverlappingRefreshAndAnUpdater() async {
    let feed = await feedWithGap()
    let gaps = feed.list.gaps
    await feed.refresh()
    feed.publish([31])
    await feed.refresh()
    world.client.setQueryData(key: "feed") { (data: InfiniteData<StoryPage, Int>?) in
      var data = data
      data?.pages[1].rows[0].likes = 1
      return data
    }
    await world.wait()
    #expect(feed.list.gaps == gaps && feed.rowsAboveGaps == [28])
  }

  @Test func fillingAGapThatHasClosedDoesNothing() async throws {
    let feed = await feedWithGap()
    let gap = try #require(feed.list.gaps.first)
    for _ in 0..<3 { await feed.fillFirstGap() }
    let outcome = await world.begin { try await feed.list.fill(gap) }
    #expect(outcome.hasEnded && outcome.error == nil && feed.calls.value.count == 3)
  }

  // MARK: Cursors after row operations

  @Test(arguments: StoryFeed.Paging.allCases, [[15], [19], [17, 16, 15], [20, 19, 18, 17, 16, 15]])
  func removalsSkipNoRowAndDoNotEndTheList(paging: StoryFeed.Paging, removed: [Int]) async {
    let feed = await StoryFeed(world, .all, paging: paging)
    for id in removed { await feed.delete(id) }
    await feed.loadAll()
    #expect(feed.shown == feed.ids.value)
  }

  @Test(arguments: StoryFeed.Paging.allCases, [ListEnd.start, .end])
  func insertionsSkipNoRowAndDoNotEndTheList(paging: StoryFeed.Paging, end: ListEnd) async {
    let feed = await StoryFeed(world, .all, paging: paging)
    if end == .start { feed.publish([21]) }
    await world.push { $0.insertRow(Story(id: end == .start ? 21 : 2), into: .key("feed"), at: end) }
    await feed.loadAll()
    #expect(feed.shown.sorted(by: >) == feed.ids.value)
  }

  @Test func afterARemovalTheLastPageIsAskedForAgainOnce() async {
    let feed = await StoryFeed(world, .all, paging: .offset)
    await feed.delete(19)
    for _ in 0..<2 { await feed.loadMore() }
    #expect(feed.calls.value == [3, 6, 9])
  }

  @Test func aRemovalWhileAPageLoadsSkipsNoRow() async {
    let feed = await StoryFeed(world, .all, paging: .offset)
    feed.ids.update { $0.removeAll { $0 == 19 } }
    await world.begin { try await feed.list.fetchNextPage() }
    await feed.delete(19)
    await world.wait(10)
    await feed.loadAll()
    #expect(feed.shown == feed.ids.value)
  }

  @Test func aMutationsRemovalSkipsNoRow() async {
    let feed = await StoryFeed(world, .all, paging: .offset)
    feed.ids.update { $0.removeAll { $0 == 19 } }
    await world.send(edits: { $0.removeRow(Story.self, id: 19) }, reply: { $0.removeRow(Story.self, id: 19) })
    await feed.loadAll()
    #expect(feed.shown == feed.ids.value)
  }

  @Test func cursorsComeFromPagesAsSetQueryDataLeftThem() async {
    let feed = await StoryFeed(world, paging: .lastRow)
    let page = StoryPage(rows: [9, 8, 7].map { Story(id: $0) })
    world.client.setQueryData(key: "feed", data: InfiniteData(pages: [page], pageParams: [10]))
    await feed.loadMore()
    #expect(feed.calls.value == [7])
  }

  @Test func aReloadFromAnEmptiedEndStartsAgainAtTheTop() async {
    let feed = await StoryFeed(world, .all, pages: 4, maxPages: 2)
    feed.ids.value = down(16...20)
    await feed.refresh()
    await feed.loadAll()
    #expect(feed.shown == down(16...20))
  }

  // MARK: Bad input

  @Test func anEmptyFirstPageWithACursorKeepsTheList() async {
    let feed = await StoryFeed(world)
    feed.overrides.value[top] = StoryPage(rows: [], next: 21)
    for _ in 0..<3 { await feed.refresh() }
    #expect(feed.shown == down(15...20) && feed.list.gaps.count == 1)
    await feed.loadAll()
    #expect(feed.shown == down(1...20))
  }

  @Test func anEmptyPageInAGapOrAtTheEndLeadsOn() async {
    let feed = await feedWithGap()
    feed.overrides.value = [28: StoryPage(rows: [], next: 27), 15: StoryPage(rows: [], next: 14)]
    await feed.fillFirstGap()
    #expect(feed.rowsAboveGaps == [28])
    await feed.loadAll()
    #expect(feed.shown == down(1...30).filter { $0 != 27 && $0 != 14 })
  }

  @Test(arguments: [28, 15]) func aRepeatedCursorIsAnErrorRatherThanALoop(cursor: Int) async {
    let feed = await feedWithGap()
    feed.overrides.value[cursor] = StoryPage(rows: [Story(id: cursor - 1)], next: cursor)
    for _ in 0..<3 { await (cursor == 28 ? feed.fillFirstGap() : feed.loadMore()) }
    #expect(feed.list.error != nil && (feed.list.data?.pages.count ?? 0) <= 4)
  }

  @Test func reorderedRowsShowOnce() async {
    let feed = await StoryFeed(world)
    feed.overrides.value[top] = StoryPage(rows: [16, 20, 19].map { Story(id: $0) }, next: 19)
    await feed.refresh()
    #expect(feed.list.data?.pages.flatMap(\.rows).map(\.id) == [16, 20, 19, 18, 17, 15])
  }

  @Test func anExpiredCursorIsAnErrorOnItsGapThatAReloadMends() async throws {
    let feed = await feedWithGap()
    let gap = try #require(feed.list.gaps.first)
    world.failure.value = Outage()
    await feed.fillFirstGap()
    #expect(feed.list.error(filling: gap) is Outage && !feed.list.isFetchNextPageError && feed.rowsAboveGaps == [28])
    world.failure.value = nil
    feed.list.invalidate()
    await world.wait(10)
    #expect(feed.shown == down(22...30) && feed.list.gaps == [] && feed.list.error == nil)
  }

  @Test func aRefreshThatPassesTheWholeListLeavesNoGap() async {
    let feed = await StoryFeed(world, pages: 1)
    await feed.delete(20)
    await feed.refresh()
    #expect(feed.shown == down(17...19) && feed.list.gaps == [])
    await feed.loadMore()
    #expect(feed.shown == down(14...19))
  }

  @Test func foldingShortPagesKeepsTheLastCursor() async {
    let feed = await StoryFeed(world, paging: .lastRow, pages: 1)
    for id in 21...26 {
      feed.publish([id])
      await feed.refresh()
      #expect(feed.list.hasNextPage)
    }
  }

  @Test func aRowPushedDuringARefreshStaysAboveANewGap() async {
    let feed = await StoryFeed(world)
    feed.publish(21...30)
    await world.begin { await feed.list.refetch() }
    feed.publish([31])
    await world.push { $0.insertRow(Story(id: 31), into: .key("feed"), at: .start) }
    await world.wait(5)
    #expect(feed.shown == down(28...31) + down(15...20))
    await feed.loadAll()
    #expect(feed.shown == down(1...31))
  }

  @Test func aRefreshDoesNotDisturbLoadingMore() async {
    let feed = await StoryFeed(world)
    feed.publish([21])
    let more = await world.begin { try await feed.list.fetchNextPage() }
    await feed.refresh()
    #expect(feed.shown == down(12...21) && more.error == nil)
  }

  @Test func aRowInsertedAtTheEndTakesItsPlaceWhenALaterPageBringsIt() async {
    let feed = await StoryFeed(world)
    await world.push { $0.insertRow(Story(id: 2), into: .key("feed"), at: .end) }
    await feed.loadAll()
    #expect(feed.shown == down(1...20))
  }

  @Test(arguments: StoryFeed.Paging.allCases)
  func askingForTheLastPageAgainPutsNoNewRowAtTheEnd(paging: StoryFeed.Paging) async {
    let feed = await StoryFeed(world, .all, paging: paging, pages: 1)
    await feed.delete(19)
    feed.publish([21])
    await feed.loadMore()
    #expect(feed.shown == feed.shown.sorted(by: >))
  }

  @Test func aRemovalAfterAMergeLoadsMoreFromTheEnd() async {
    let feed = await StoryFeed(world, pages: 1)
    feed.publish(21...30)
    await feed.refresh()
    await feed.fillFirstGap()
    await feed.delete(19)
    await feed.loadMore()
    #expect(feed.shown == down(25...30) + [20] + down(15...18) && feed.list.error == nil)
  }
}
