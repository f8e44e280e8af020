import QueryTesting
import Testing

/// `client.write`, beside fetches and mutations.
@MainActor @Suite struct CacheWriteTests {
  let world = World.calm()
  let books = [Book(id: 1), Book(id: 2)]

  private func likeBook(fails: Bool = false, reply: Book? = nil) async {
    await world.send(
      fails: fails, edits: { $0.editRow(Book.self, id: 1) { $0.likes += 1 } },
      reply: { if let reply { $0.replaceRow(reply) } })
  }

  @Test func aWriteLeavesAgeAndMarksAloneAndCreatesNoEntry() async {
    world.client.setQueryData(key: "list", data: books)
    let date = world.client.getQuery(key: "list")?.dataUpdatedAt
    await world.client.invalidateQueries()
    await world.wait(5)
    await world.push {
      $0.insertRow(Book(id: 3), into: .all, at: .end)
      $0.insertRow(Book(id: 3), into: .key("absent"), at: .end)
      $0.edit(.key("absent"), as: Int.self) { $0 += 1 }
    }
    let query = world.client.getQuery(key: "list")
    #expect(query?.data(as: [Book].self)?.count == 3 && query?.dataUpdatedAt == date && query?.isInvalidated == true)
    #expect(world.cachedKeys.count == 1)
    await world.push { $0.set(key: "list", to: books) }
    #expect(world.client.getQuery(key: "list")?.isInvalidated == false)
  }

  @Test func itsOperationsAreOneChangeAndSeeEachOther() async {
    let list = await world.open("list", books)
    let history = list.observer.history()
    await world.push {
      $0.insertRow(Book(id: 3), into: .key("list"), at: .start)
      $0.editRow(Book.self, id: 3) { $0.likes += 1 }
      $0.removeRow(Book.self, id: 1)
      $0.set(key: "new", to: [Book(id: 4)])
      $0.editRow(Book.self, id: 4) { $0.likes += 1 }
    }
    #expect(history.value == [books, [Book(id: 3, likes: 1), Book(id: 2)]])
    #expect(world.client.getQueryData(key: "new", as: [Book].self) == [Book(id: 4, likes: 1)])
  }

  @Test func aWriteThatThrowsChangesNothing() async {
    let list = await world.open("list", books)
    #expect(throws: Outage.self) {
      try world.client.write {
        $0.removeRow(Book.self, id: 1)
        throw Outage()
      }
    }
    await world.wait()
    #expect(list.data == books)
  }

  @Test func aWriteGoesBeneathQueuedEdits() async {
    let list = await world.open("list", books)
    world.test.isConnected = false
    await likeBook()
    await world.push { $0.replaceRow(Book(id: 1, likes: 10)) }
    #expect(list.data?.first?.likes == 11)
  }

  @Test func writesFromManyThreadsAreAllMade() async {
    let (list, detail) = (await world.open("list", [Story(id: 1)]), await world.open("detail", Story(id: 1)))
    await withTaskGroup(of: Void.self) { [client = world.client] group in
      for _ in 0..<4 {
        group.addTask { for _ in 0..<50 { client.write { $0.editRow(Story.self, id: 1) { $0.likes += 1 } } } }
      }
    }
    await world.wait()
    #expect(list.data?.first?.likes == 200 && detail.data?.likes == 200)
  }

  // MARK: By id

  @Test func twiceEqualsOnce() async {
    let list = await world.open("list", books)
    for _ in 0..<2 {
      await world.push {
        $0.insertRow(Book(id: 3), into: .key("list"), at: .end)
        $0.insertRow(Book(id: 2, likes: 5), into: .key("list"), at: .end)
        $0.replaceRow(Book(id: 9))
        $0.removeRow(Book.self, id: 1)
      }
      #expect(list.data == [Book(id: 2, likes: 5), Book(id: 3)])
    }
  }

  @Test func theEndIsThatOfThePagesHeld() async {
    let feed = await StoryFeed(world)
    await world.push { $0.insertRow(Story(id: 13), into: .key("feed"), at: .end) }
    #expect(feed.shown == [20, 19, 18, 17, 16, 15, 13])
    await feed.loadMore()
    #expect(feed.shown == Array((12...20).reversed()))
  }

  @Test(arguments: [false, true]) func rowChangesAreMadeAgainOverARunningFetch(isFirstLoad: Bool) async {
    let list = await world.opening("list", books)
    if !isFirstLoad {
      await world.wait(1)
      await list.refetch(books)
    }
    await world.push {
      $0.insertRow(Book(id: 3), into: .key("list"), at: .start)
      $0.insertRow(Book(id: 4), into: .key("other"), at: .start)
      $0.replaceRow(Book(id: 1, likes: 5))
      $0.removeRow(Book.self, id: 2)
    }
    await world.push { $0.replaceRow(Book(id: 3, likes: 1)) }
    await world.wait(5)
    #expect(list.data == [Book(id: 3, likes: 1), Book(id: 1, likes: 5)])
    #expect(list.callCount.value == (isFirstLoad ? 1 : 2) && !list.observer.isStale)
  }

  @Test func aRowThatIsInsertedAndRemovedDuringAFetchIsGone() async {
    let list = await world.opening("list", books)
    await world.push { $0.insertRow(Book(id: 3), into: .key("list"), at: .start) }
    await world.push { $0.removeRow(Book.self, id: 3) }
    await world.wait(5)
    #expect(list.data == books)
  }

  @Test func aPushIsNotMadeAgainOverALaterFetch() async {
    let other = await world.opening("other", 0, taking: 100)
    let list = await world.open("list", books)
    await world.push { $0.removeRow(Book.self, id: 1) }
    await list.refetch(books)
    await world.wait(1)
    #expect(list.data == books && other.data == nil)
  }

  @Test func pushesReachAPageThatIsOnItsWay() async {
    let feed = await StoryFeed(world)
    await world.begin { try await feed.list.fetchNextPage() }
    await world.push {
      $0.insertRow(Story(id: 21), into: .key("feed"), at: .start)
      $0.replaceRow(Story(id: 14, likes: 1))
      $0.removeRow(Story.self, id: 13)
    }
    await world.wait(5)
    #expect(feed.shown == [21, 20, 19, 18, 17, 16, 15, 14, 12])
    #expect(world.client.getEntity(Story.self, id: 14)?.likes == 1)
  }

  // MARK: Closures

  private func pushLike(byRow: Bool) async {
    await world.push {
      if byRow {
        $0.editRow(Book.self, id: 1) { $0.likes += 1 }
      } else {
        $0.edit(.key("list"), as: [Book].self) { $0[0].likes += 1 }
      }
    }
  }

  @Test(arguments: [false, true]) func anAnswerFromBeforeAClosureIsDroppedAndOneRefetchFollows(byRow: Bool) async {
    let list = await world.open("list", books)
    let history = list.observer.history()
    await list.refetch(books)
    list.server.value[0].likes = 2
    for _ in 0..<2 { await pushLike(byRow: byRow) }
    await world.wait(10)
    #expect(history.value.map { $0?[0].likes } == [0, 1, 2] && list.callCount.value == 3)
  }

  @Test(arguments: [false, true]) func anEntryWithoutDataTakesThatAnswerAsStale(byRow: Bool) async {
    let list = await world.opening("list", books)
    list.server.value[0].likes = 1
    await pushLike(byRow: byRow)
    await world.wait(1)
    #expect(list.data == books && list.observer.isStale)
    await world.wait(10)
    #expect(list.data?.first?.likes == 1 && list.callCount.value == 2 && !list.observer.isStale)
  }

  @Test(arguments: [false, true]) func aClosureWithNoFetchRunningStartsNone(byRow: Bool) async {
    let list = await world.open("list", books)
    await pushLike(byRow: byRow)
    await world.wait(10)
    #expect(list.data?.first?.likes == 1 && list.callCount.value == 1)
  }

  @Test func invalidatingRestartsNoFetch() async {
    let list = await world.open("list", 0)
    await list.refetch(1)
    list.server.value = 2
    for _ in 0..<5 { await world.push { $0.invalidate(.key("list")) } }
    await world.wait(1)
    #expect(list.data == 1 && list.observer.isStale)
    await world.wait(10)
    #expect(list.data == 2 && list.callCount.value == 3 && !list.observer.isStale)
  }

  @Test func settingDataDoesNotCallOffTheFetchThatFollowsAnInvalidation() async {
    let list = await world.open("list", 0)
    await list.refetch(1)
    list.server.value = 2
    await world.push { $0.invalidate(.key("list")) }
    await world.push { $0.set(key: "list", to: 2) }
    await world.wait(10)
    #expect(list.data == 2 && list.callCount.value == 3 && !list.observer.isStale)
  }

  @Test func closuresThatOutrunEveryAnswerDoNotKeepARefetchWaiting() async {
    let list = await world.open("list", books)
    let refetch = await world.begin { await list.observer.refetch() }
    for _ in 0..<10 {
      list.server.value[0].likes += 1
      await pushLike(byRow: true)
      await world.wait(0.5)
    }
    #expect(refetch.hasEnded && list.data?.first?.likes == 10)
    await world.wait(10)
    #expect(list.data?.first?.likes == 10 && !list.observer.isFetching)
  }

  @Test func invalidatingWhileAPageLoadsReloadsAfterIt() async {
    let feed = await StoryFeed(world)
    await world.begin { try await feed.list.fetchNextPage() }
    await world.push { $0.invalidate(.key("feed")) }
    await world.wait(10)
    #expect(feed.calls.value == [15, StoryFeed.top, 18, 15])
  }

  // MARK: Beside a mutation

  @Test func theEchoOfAMutationIsNotCountedTwice() async {
    let list = await world.open("list", books)
    let history = list.observer.history()
    await likeBook(reply: Book(id: 1, likes: 1))
    await world.push { $0.replaceRow(Book(id: 1, likes: 1)) }
    await world.wait(10)
    #expect(history.value.map { $0?[0].likes } == [0, 1] && list.callCount.value == 1)
  }

  @Test func aWriteWaitsWholeAndHoldsUpOnlyItsOwnRows() async {
    let list = await world.open("list", books + [Book(id: 3)])
    await likeBook(fails: true)
    await world.push {
      $0.replaceRow(Book(id: 1, likes: 10))
      $0.replaceRow(Book(id: 2, likes: 10))
    }
    await world.push { $0.editRow(Book.self, id: 2) { $0.likes += 1 } }
    await world.push { $0.replaceRow(Book(id: 3, likes: 10)) }
    #expect(list.data?.map(\.likes) == [1, 0, 10])
    await world.wait(5)
    #expect(list.data?.map(\.likes) == [10, 11, 10])
  }

  @Test func aWriteWaitsForAClosureOnItsEntry() async {
    let list = await world.open("list", books)
    await world.send(fails: true, edits: { $0.edit(.key("list"), as: [Book].self) { $0.reverse() } })
    await world.push { $0.removeRow(Book.self, id: 1) }
    #expect(list.data?.map(\.id) == [2, 1])
    await world.wait(5)
    #expect(list.data?.map(\.id) == [2])
  }

  @Test func anInsertionWaitsForARowThatIsBeingCreated() async {
    let list = await world.open("list", books)
    list.server.value.append(Book(id: 3))
    let history = list.observer.history()
    await world.send(
      edits: { $0.insertRow(Book(id: -1), into: .key("list"), at: .end) },
      reply: {
        $0.removeRow(Book.self, id: -1)
        $0.insertRow(Book(id: 3), into: .key("list"), at: .end)
      })
    await world.push { $0.insertRow(Book(id: 3), into: .key("list"), at: .end) }
    await world.wait(10)
    #expect(history.value.map { $0?.map(\.id) } == [[1, 2], [1, 2, -1], [1, 2, 3]])
  }

  @Test func aWriteGoesOnWhenTheMutationPauses() async {
    let list = await world.open("list", books)
    let request = MutationRequest<Int, Int>(
      optimisticUpdate: { $1.editRow(Book.self, id: 1) { $0.likes += 1 } }, options: MutationOptions(retry: 3),
      perform: { [world] _ in
        try await world.clock.sleep(for: .seconds(1))
        throw Outage()
      })
    MutationObserver(client: world.client, request: request).mutate(parameter: 0)
    await world.wait()
    await world.push { $0.replaceRow(Book(id: 1, likes: 10)) }
    world.test.isConnected = false
    await world.wait(10)
    #expect(list.data?.first?.likes == 11)
  }

  @Test(arguments: [false, true]) func aClosureThatWaitedForASuccessBecomesAnInvalidation(byRow: Bool) async {
    let list = await world.open("list", books)
    list.server.value[0].likes = 1
    let history = list.observer.history()
    await likeBook(reply: Book(id: 1, likes: 1))
    await pushLike(byRow: byRow)
    await world.wait(10)
    #expect(history.value.map { $0?[0].likes } == [0, 1] && list.callCount.value == 2)
  }

  @Test func aPushThatWaitedForAFailureReachesAFetchThatBeganBeforeIt() async {
    let list = await world.open("list", books)
    await likeBook(fails: true)
    await list.refetch(books)
    await world.push { $0.replaceRow(Book(id: 1, likes: 10)) }
    await world.wait(10)
    #expect(list.data?.first?.likes == 10)
  }

  @Test func clearingForgetsTheWritesThatWait() async {
    _ = await world.open("list", books)
    await likeBook(fails: true)
    await world.push { $0.replaceRow(Book(id: 1, likes: 10)) }
    world.client.clear()
    world.client.setQueryData(key: "next", data: books)
    await world.wait(10)
    #expect(world.client.getQueryData(key: "next", as: [Book].self) == books)
  }

  @Test func aRowThatIsMovedToTheTopDuringAFetchStays() async {
    let list = await world.open("list", books)
    await list.refetch(books)
    await world.push {
      $0.removeRow(Book.self, id: 2)
      $0.insertRow(Book(id: 2), into: .key("list"), at: .start)
    }
    await world.wait(5)
    #expect(list.data?.map(\.id) == [2, 1])
  }

  @Test func aRowIsInsertedOverAnAnswerThatOnlyQuotesIt() async {
    let list = await world.opening("list", [Story(id: 2, quoted: [Story(id: 1)])])
    await world.push { $0.insertRow(Story(id: 1), into: .key("list"), at: .end) }
    await world.wait(5)
    #expect(list.data?.map(\.id) == [2, 1])
  }

  @Test func aVersionOrdersThePushesDuringAFirstLoad() async {
    let list = await world.opening("list", [Story(id: 1, revision: 1)])
    for revision in [3, 2] { await world.push { $0.replaceRow(Story(id: 1, revision: revision)) } }
    await world.wait(5)
    #expect(list.data?.first?.revision == 3)
  }

  @Test func anEntityInsideAPushedRowReachesAFirstLoad() async {
    let profile = await world.opening("profile", Member(id: 1))
    await world.push { $0.replaceRow(Story(id: 1, author: Member(id: 1, name: "Bea"))) }
    await world.wait(5)
    #expect(profile.data?.name == "Bea")
  }

  @Test func aPushDoesNotUndoAnEntityThatAnAnswerHasMerged() async {
    let list = await world.opening("list", [Story(id: 1, author: Member(id: 1, biography: "Writes"))])
    await world.push { $0.replaceRow(Story(id: 1, likes: 1)) }
    await world.wait(5)
    #expect(list.data == [Story(id: 1, likes: 1, author: Member(id: 1, biography: "Writes"))])
  }

  @Test(arguments: [false, true]) func aPushThatWaitedDoesNotUndoALaterAnswer(isClosure: Bool) async {
    let list = await world.open("list", books)
    await world.send(fails: true, edits: { $0.editRow(Book.self, id: 1) { $0.likes += 1 } })
    await world.push {
      if isClosure { $0.editRow(Book.self, id: 1) { $0.likes += 10 } } else { $0.replaceRow(Book(id: 1, likes: 10)) }
    }
    await list.refetch([Book(id: 1, likes: 20)])
    await world.wait(10)
    #expect(list.data?.first?.likes == 20)
  }

  @Test(arguments: ["row", "closure", "set"]) func aPushThatWaitedDoesNotUndoALaterSet(kind: String) async {
    let list = await world.open("list", books)
    await likeBook(fails: true)
    await world.push {
      if kind == "set" { $0.set(key: "list", to: [Book(id: 1, likes: 5)]) }
      if kind == "closure" {
        $0.editRow(Book.self, id: 1) { $0.likes += 10 }
      } else {
        $0.replaceRow(Book(id: 1, likes: 10))
      }
    }
    list.server.value = [Book(id: 1, likes: 20), Book(id: 3)]
    await world.push { $0.set(key: "list", to: list.server.value) }
    await world.wait(5)
    #expect(list.data == list.server.value)
    await world.wait(10)
    #expect(list.data == list.server.value)
  }

  @Test func aSetThatWaitedForASuccessDoesNotUndoIt() async {
    let list = await world.open("list", books)
    await likeBook()
    await world.push { [books] in
      $0.set(key: "list", to: books)
      $0.removeRow(Book.self, id: 1, in: .key("other"))
    }
    list.server.value[0].likes = 1
    let history = list.observer.history()
    await world.wait(10)
    #expect(history.value.map { $0?[0].likes } == [1] && !list.observer.isStale)
  }

  @Test func aRowThatWaitedForAClosureShowsUnlessThatChangedIt() async {
    let list = await world.open("list", books)
    await world.send(edits: { $0.edit(.key("list"), as: [Book].self) { $0[0].likes += 1 } })
    await world.push { $0.replaceRow(Book(id: 1, likes: 0)) }
    await world.push { $0.replaceRow(Book(id: 2, likes: 7)) }
    world.failure.value = Outage()
    await world.wait(10)
    #expect(list.data?.map(\.likes) == [1, 7])
  }

  @Test func aWaitingWriteLetsGoOfACollectedEntryOutsideTheLock() async {
    final class Farewell: Sendable {
      let action: @Sendable () -> Void
      init(_ action: @escaping @Sendable () -> Void) { self.action = action }
      deinit { action() }
    }
    let counts = Shared<[Int]>([])
    world.client.setQueryData(key: "list", data: books)
    world.client.setQueryData(
      key: "other", data: Farewell { [client = world.client] in counts.update { $0.append(client.fetchingCount()) } })
    await world.send(taking: 1000, edits: { $0.editRow(Book.self, id: 1) { $0.likes += 1 } })
    await world.push {
      $0.replaceRow(Book(id: 1))
      $0.edit(.key("other"), as: Farewell.self) { _ in }
    }
    await world.wait(600)
    world.client.clear()
    await world.wait()
    #expect(counts.value == [0])
  }

  @Test func aWriteWithNoRoomToWaitStillInvalidatesWhatItNames() async {
    let (list, count) = (await world.open("list", books), await world.open("count", 0))
    await likeBook(fails: true)
    for likes in 0..<10_000 { world.client.write { $0.replaceRow(Book(id: 1, likes: likes)) } }
    (list.server.value[0].likes, count.server.value) = (10_000, 1)
    await world.push {
      $0.replaceRow(list.server.value[0])
      $0.invalidate(.key("count"))
    }
    await world.wait(10)
    #expect(list.data?.first?.likes == 10_000 && count.data == 1)
  }

  @Test func aWriteThatWaitedForANestedRowIsNotLost() async {
    let list = await world.open("list", [Story(id: 5, quoted: [Story(id: 1)])])
    await world.likeStory(reply: Story(id: 1, likes: 1))
    list.server.value = [Story(id: 5, likes: 9, quoted: [Story(id: 1, likes: 1)])]
    await world.push { $0.replaceRow(list.server.value[0]) }
    _ = await world.open("unrelated", 0)
    await world.wait(10)
    #expect(list.data == list.server.value)
  }

  @Test(arguments: [false, true]) func aConfirmedEditAboveAPendingInsertionCountsOnce(isClosure: Bool) async {
    let list = await world.open("list", [Story(id: 1)])
    await world.send(taking: 100) {
      if isClosure {
        $0.edit(.key("list"), as: [Story].self) { $0.append(Story(id: 2)) }
      } else {
        $0.insertRow(Story(id: 2), into: .key("list"), at: .end)
      }
    }
    await world.likeStory(reply: Story(id: 1, likes: 1))
    await world.wait(5)
    #expect(list.data?.map(\.likes) == [1, 0])
  }

  @Test func aConfirmedDraftDoesNotSpreadOverALaterCopy() async {
    let list = await world.open("list", [Story(id: 1)])
    await world.likeStory(taking: 50)
    await world.send(edits: { $0.insertRow(Story(id: 2), into: .key("list"), at: .end) })
    await world.wait(5)
    let detail = await world.open("detail", Story(id: 2, likes: 7))
    list.seconds.value = 1_000
    await world.wait(50)
    #expect(detail.data?.likes == 7 && list.data?.map(\.likes) == [1, 7])
  }

  @Test func aRemovalThatIsConfirmedDuringAPageAsksForThatOnlyOnceMore() async {
    let calls = Shared(0)
    let request = InfiniteQueryRequest<[Book], Int>(
      key: "feed",
      fetch: { [world] first in
        calls.update { $0 += 1 }
        try await world.clock.sleep(for: .seconds(10))
        return [Book(id: first), Book(id: first + 1)]
      }, initialPageParam: 1, getNextPageParam: { page, _, _, _ in page.last.map { $0.id + 1 } })
    let feed = InfiniteQueryObserver(client: world.client, request: request)
    feed.subscribe()
    await world.wait(10)
    await world.begin { try await feed.fetchNextPage() }
    await world.send(edits: { $0.removeRow(Book.self, id: 2) })
    feed.unsubscribe()
    await world.wait(200)
    #expect(calls.value <= 4 && world.client.getQuery(key: "feed")?.fetchStatus == .idle)
  }
}
