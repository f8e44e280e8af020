import QueryTesting
import Testing

/// Which copy of an entity wins, and what following it does to an entry.
@MainActor @Suite struct EntityTests {
  let world = World.calm()
  let story = Story(id: 1)
  let liked = Story(id: 1, likes: 1)

  // MARK: Following

  @Test func allCopiesFollowAsOneChange() async {
    let (list, detail) = (await world.open("list", [story]), await world.open("detail", story))
    let seen = Shared<[Int?]>([])
    _ = list.observer.onChange { [client = world.client] _ in
      seen.update { $0.append(client.getQueryData(key: "detail", as: Story.self)?.likes) }
    }
    await detail.refetch(liked)
    await world.wait(1)
    #expect(list.data == [liked] && seen.value == [1])
  }

  @Test func aMutationsResultArrivesOnlyThroughItsWrite() async {
    let list = await world.open("list", [story])
    let silent = MutationRequest<Story, Story> { $0 }
    MutationObserver(client: world.client, request: silent).mutate(parameter: liked)
    await world.wait()
    #expect(list.data == [story])
    await world.send(taking: 0, edits: { _ in }, reply: { [liked] in $0.set(key: "detail", to: liked) })
    #expect(list.data == [liked] && list.callCount.value == 1)
  }

  @Test func aFilterDoesNotConfineAnEntity() async {
    let (a, b) = (await world.open("a", [story]), await world.open("b", [story]))
    await world.push { $0.replaceRow(liked, in: .key("a")) }
    #expect(a.data == [liked] && b.data == [liked])
  }

  @Test func followingChangesNoAgeMarkErrorOrOrder() async throws {
    let list = await world.open("list", [Story(id: 2), story, Story(id: 3)])
    world.failure.value = Outage()
    list.observer.invalidate()
    await world.wait(10)
    world.failure.value = nil
    let before = try #require(world.client.getQuery(key: "list"))
    _ = await world.open("other", [liked, Story(id: 4)])
    let after = try #require(world.client.getQuery(key: "list"))
    #expect(list.data == [Story(id: 2), liked, Story(id: 3)])
    #expect(after.dataUpdatedAt == before.dataUpdatedAt && after.isInvalidated && after.error is Outage)
  }

  @Test func anEqualCopyTellsNoOne() async {
    let list = await world.open("list", [story])
    let count = Shared(0)
    _ = list.observer.onChange { _ in count.update { $0 += 1 } }
    _ = await world.open("detail", story)
    await world.push { $0.replaceRow(story) }
    #expect(count.value == 0)
  }

  // MARK: Which wins

  @Test func aSlowAnswerTakesInNewerCopies() async {
    let slow = await world.opening("slow", [story, Story(id: 2)], taking: 5)
    let newer = Story(id: 1, likes: 1, author: Member(id: 1, name: "Bea"))
    let quick = await world.open("quick", newer)
    await world.wait(5)
    #expect(slow.data == [newer, Story(id: 2, author: newer.author)] && quick.data == newer)
    #expect(slow.callCount.value == 1)
  }

  @Test func anEqualCopyRenewsTheStamp() async {
    let detail = await world.open("detail", story)
    let slow = await world.opening("slow", [liked], taking: 5)
    await detail.refetch(story)
    await world.wait(5)
    #expect(slow.data == [story] && detail.data == story)
  }

  @Test func eachPageIsStampedWhenItsRequestBegan() async {
    let feed = await StoryFeed(world, .all)
    feed.overrides.value[18] = StoryPage(rows: [Story(id: 17, likes: 2)])
    await world.begin { await feed.list.refetch() }
    world.client.setQueryData(key: "two", data: [Story(id: 20, likes: 1), Story(id: 17, likes: 1)])
    await world.wait(2)
    #expect(feed.list.data?.rows.map(\.likes) == [1, 0, 0, 2])
    #expect(world.client.getQueryData(key: "two", as: [Story].self)?.map(\.likes) == [1, 2])
  }

  @Test func aVersionOverrulesTheStamps() async {
    let current = Story(id: 1, likes: 9, revision: 2)
    let slow = await world.opening("slow", current, taking: 5)
    let lagging = await world.open("lagging", [Story(id: 1, revision: 1)])
    await world.wait(5)
    #expect(slow.data == current && lagging.data == [current])
    await lagging.refetch([Story(id: 1, revision: 1)])
    await world.wait(1)
    await world.push { $0.replaceRow(story) }
    #expect(slow.data == current && lagging.data == [current])
  }

  @Test(arguments: [1.0, 5]) func theLoserIsMergedWithTheWinner(fullCopyTakes seconds: Double) async {
    let profile = await world.opening("profile", Member(id: 1, biography: "Writes"), taking: seconds)
    await world.wait(2)
    let list = await world.open("list", [Story(id: 1, author: Member(id: 1, name: "Bea"))])
    await world.wait(5)
    let merged = Member(id: 1, name: "Bea", biography: "Writes")
    #expect(profile.data == merged && list.data?.first?.author == merged)
  }

  @Test func theAppsOwnDataWinsWhole() async {
    let list = await world.open("list", [Story(id: 1, revision: 5, author: Member(id: 1, biography: "Writes"))])
    let slow = await world.opening("slow", liked, taking: 5)
    world.client.setQueryData(key: "detail", data: story)
    await world.wait(5)
    #expect(list.data == [story] && slow.data == story)
  }

  @Test func anUpdaterSpreadsTheCopyThatItChanged() async {
    let (list, profile) = (await world.open("list", [story, Story(id: 2)]), await world.open("profile", Member(id: 1)))
    world.client.setQueryData(key: "list") { (stories: [Story]?) in
      var stories = stories
      stories?[0].author.name = "Bea"
      return stories
    }
    await world.wait()
    #expect(list.data?.map(\.author.name) == ["Bea", "Bea"] && profile.data?.name == "Bea")
  }

  @Test func anEditCanClearAFieldThatMergingKeeps() async {
    let profile = await world.open("profile", Member(id: 1, biography: "Writes"))
    let list = await world.open("list", [story])
    await world.push { $0.editRow(Member.self, id: 1) { $0.biography = nil } }
    #expect(profile.data == Member(id: 1) && list.data == [story])
  }

  // MARK: Stand-ins

  @Test func initialDataTakesInCopiesAndSpreadsNothing() async {
    let list = await world.open("list", [liked])
    let seeded = world.observe(QueryRequest<Story>(key: "detail", fetch: { Story(id: 1) }, initialData: story))
    #expect(seeded.data == liked)
    await world.wait()
    #expect(list.data == [liked])
  }

  @Test func anAnswerThatWasOnItsWayBeatsInitialData() async {
    let slow = await world.opening("list", [liked], taking: 5)
    let seeded = world.observe(QueryRequest<Story>(key: "detail", fetch: { Story(id: 1) }, initialData: story))
    await world.wait(5)
    #expect(slow.data == [liked] && seeded.data == liked)
  }

  @Test func aResetToInitialDataSpreadsNothing() async {
    let seeded = world.observe(
      QueryRequest<Story>(key: "detail", fetch: { Story(id: 1, likes: 1) }, initialData: story))
    let list = await world.open("list", [liked])
    let history = list.observer.history()
    seeded.reset()
    await world.wait(1)
    #expect(history.value == [[liked]] && seeded.data == liked)
  }

  @Test func placeholderDataStaysOutOfIt() async {
    let list = await world.open("list", [liked])
    let waiting = world.observe(
      QueryRequest<Story>(
        key: "detail", fetch: { Story(id: 1) }, placeholderData: { _ in Story(id: 1, likes: 7) },
        options: QueryOptions(enabled: false)))
    await world.wait()
    #expect(waiting.data?.likes == 7 && list.data == [liked])
    #expect(world.client.getEntity(Story.self, id: 1) == liked)
  }

  // MARK: Finding

  @Test func holdingPicksTheEntriesWithTheEntityAtAnyDepth() async {
    let with = await world.open("with", [Story(id: 1, quoted: [Story(id: 2, author: Member(id: 3))])])
    let without = await world.open("without", [Story(id: 3)])
    await world.begin { [world] in await world.client.invalidateQueries(filter: .holding(Member.self, id: 3)) }
    #expect(with.callCount.value == 2 && without.callCount.value == 1)
  }

  @Test func getEntityShowsPendingEditsAndInsertedRows() async {
    let list = await world.open("list", [story])
    await world.likeStory(fails: true)
    await world.send(fails: true, edits: { $0.insertRow(Story(id: 2), into: .key("list"), at: .end) })
    #expect(world.client.getEntity(Story.self, id: 1) == liked)
    #expect(world.client.getEntity(Story.self, id: 2) == Story(id: 2))
    await world.wait(5)
    #expect(world.client.getEntity(Story.self, id: 2) == nil && list.data == [story])
  }

  @Test func anEntityThatNothingHoldsIsForgotten() async {
    world.client.setQueryData(key: "a", data: [Story(id: 1, likes: 9, revision: 9)])
    world.client.setQueryData(key: "b", data: [Story(id: 2)])
    world.client.removeQueries(key: "a")
    #expect(world.client.getEntity(Story.self, id: 1) == nil)
    await world.wait(3_600)
    #expect(world.client.getEntity(Member.self, id: 1) == nil)
    await world.push { $0.replaceRow(Story(id: 1, likes: 9, revision: 9)) }
    #expect(await world.open("c", story).data == story)
  }

  // MARK: Row operations

  @Test func rowOperationsReachNestedCopiesAndLists() async {
    let detail = await world.open("detail", Story(id: 9, quoted: [story, Story(id: 2), Story(id: 3)]))
    await world.push {
      $0.editRow(Story.self, id: 1) { $0.likes += 1 }
      $0.replaceRow(Story(id: 2, likes: 2))
      $0.removeRow(Story.self, id: 3)
    }
    #expect(detail.data?.quoted == [liked, Story(id: 2, likes: 2)])
  }

  @Test(arguments: [false, true]) func anEarlierAnswerDoesNotBringBackARemovedRow(byMutation: Bool) async {
    let slow = await world.opening("slow", [story, Story(id: 2, quoted: [story])], taking: 5)
    slow.server.value = [Story(id: 2)]
    let history = slow.observer.history()
    if byMutation {
      await world.send(taking: 1, edits: { $0.removeRow(Story.self, id: 1) })
    } else {
      await world.push { $0.removeRow(Story.self, id: 1) }
    }
    await world.wait(20)
    #expect(history.value == [nil, [Story(id: 2)]])
  }

  @Test func movingARowBetweenListsIsTwoLines() async {
    let (unread, read) = (
      await world.open("unread", [Book(id: 1), Book(id: 2)]), await world.open("read", [Book(id: 3)])
    )
    await world.send(
      fails: true,
      edits: {
        $0.removeRow(Book.self, id: 1, in: .key("unread"))
        $0.insertRow(Book(id: 1), into: .key("read"), at: .start)
      })
    #expect(unread.data?.map(\.id) == [2] && read.data?.map(\.id) == [1, 3])
    await world.wait(5)
    #expect(unread.data?.map(\.id) == [1, 2] && read.data?.map(\.id) == [3])
  }

  @Test func aMoveInAReplyNeedsNoRefetch() async {
    let (unread, read) = (await world.open("unread", [story, Story(id: 2)]), await world.open("read", [Story(id: 3)]))
    await world.send(
      edits: { [story] in
        $0.removeRow(Story.self, id: 1, in: .key("unread"))
        $0.insertRow(story, into: .key("read"), at: .start)
      },
      reply: { [liked] in
        $0.removeRow(Story.self, id: 1, in: .key("unread"))
        $0.insertRow(liked, into: .key("read"), at: .start)
      })
    await world.wait(10)
    #expect(unread.data == [Story(id: 2)] && read.data == [liked, Story(id: 3)])
    #expect(unread.callCount.value == 1 && read.callCount.value == 1)
  }

  @Test func aRowEditLeavesEntriesWithoutTheRowAlone() async {
    let (with, without) = (await world.open("with", [story]), await world.open("without", [Story(id: 2)]))
    await world.likeStory()
    await without.refetch([Story(id: 3)])
    await world.wait(1)
    #expect(without.data == [Story(id: 3)])
    await world.wait(10)
    #expect(with.callCount.value == 2 && without.callCount.value == 2)
  }

  // MARK: Beside a mutation

  @Test func aReplyReachesEveryCopyWithoutARefetch() async {
    let (list, detail) = (await world.open("list", [story]), await world.open("detail", story))
    let history = list.observer.history()
    await world.likeStory(reply: Story(id: 1, likes: 4))
    await world.wait(10)
    #expect(history.value.map { $0?[0].likes } == [0, 1, 4] && detail.data?.likes == 4)
    #expect(list.callCount.value == 1 && detail.callCount.value == 1)
  }

  @Test func aCopyOfAnEditedRowWaitsAndIsNotCountedTwice() async {
    let list = await world.open("list", [story])
    let history = list.observer.history()
    await world.likeStory(reply: liked)
    let detail = await world.opening("detail", liked)
    let detailHistory = detail.observer.history()
    await world.wait(10)
    #expect(history.value == [[story], [liked]] && detailHistory.value == [nil, liked])
    #expect(list.callCount.value == 1 && detail.callCount.value == 1)
  }

  @Test func aCopyThatDiffersFromTheReplyRefetchesTheRow() async {
    let list = await world.open("list", [story])
    await world.likeStory(reply: liked)
    list.server.value = [Story(id: 1, likes: 2)]
    let detail = await world.open("detail", Story(id: 1, likes: 2))
    await world.wait(10)
    #expect(list.data?.first?.likes == 2 && detail.data?.likes == 2)
    #expect(list.callCount.value + detail.callCount.value > 2)
  }

  @Test func aPushThatDiffersFromTheReplyRefetchesAnEntryThatWasStillLoading() async {
    let list = await world.open("list", [story])
    let likedTwice = Story(id: 1, likes: 2)
    let detail = await world.opening("detail", likedTwice, taking: 8)
    await world.likeStory(reply: liked)
    list.server.value = [likedTwice]
    list.seconds.value = 20
    await world.push { $0.replaceRow(likedTwice) }
    await world.wait(17)
    #expect(detail.data == likedTwice && detail.callCount.value == 2)
  }

  @Test(arguments: [1, 3]) func aVersionDecidesBetweenAWaitingCopyAndTheReply(revision: Int) async {
    let list = await world.open("list", [story])
    await world.likeStory(reply: Story(id: 1, likes: 2, revision: 2))
    let detail = await world.open("detail", Story(id: 1, likes: revision, revision: revision))
    await world.wait(10)
    #expect(list.data?.first?.likes == max(2, revision) && detail.data?.likes == max(2, revision))
    #expect(list.callCount.value == 1 && detail.callCount.value == 1)
  }

  @Test func aCopyFromAfterTheSuccessEndsTheConfirmedEdit() async {
    world.client.setQueryData(key: "list", data: [story])
    await world.likeStory(taking: 1)
    await world.wait(1)
    #expect(world.client.getQueryData(key: "list", as: [Story].self) == [liked])
    let detail = await world.open("detail", Story(id: 1, likes: 5))
    #expect(world.client.getQueryData(key: "list", as: [Story].self)?.first?.likes == 5 && detail.data?.likes == 5)
  }

  @Test func aCopyFromBeforeTheMutationDoesNotUndoIt() async {
    let slow = await world.opening("slow", [story], taking: 10)
    let detail = await world.open("detail", story)
    (slow.server.value, detail.server.value) = ([liked], liked)
    let history = detail.observer.history()
    await world.likeStory(taking: 1)
    await world.wait(30)
    #expect(history.value == [story, liked] && slow.data == [liked])
  }

  @Test func aQueuedEditShowsOnACopyThatArrivesLater() async {
    world.test.isConnected = false
    await world.likeStory()
    world.client.setQueryData(key: "list", data: [Story(id: 2, quoted: [story])])
    #expect(world.client.getQueryData(key: "list", as: [Story].self)?.first?.quoted == [liked])
  }

  @Test func aReplyDoesNotUndoANestedEntityThatChangedMeanwhile() async {
    let (list, profile) = (await world.open("list", [story]), await world.open("profile", Member(id: 1)))
    await world.likeStory(reply: liked)
    let renamed = Member(id: 1, name: "Bea")
    (list.server.value, profile.server.value) = ([Story(id: 1, likes: 1, author: renamed)], renamed)
    await world.send(
      taking: 1, edits: { $0.editRow(Member.self, id: 1) { $0.name = "Bea" } }, reply: { $0.replaceRow(renamed) })
    await world.wait(20)
    #expect(profile.data == renamed && list.data == list.server.value)
  }

  @Test func aConfirmedEditIsMadeOnceInEntriesThatItReachesTwice() async {
    world.client.setQueryData(key: "a", data: [story])
    world.client.setQueryData(key: "b", data: [story])
    await world.send(edits: { $0.edit(.all, as: [Story].self) { $0[0].likes += 1 } })
    await world.wait(10)
    #expect(world.client.getQueriesData(as: [Story].self).map(\.data) == [[liked], [liked]])
  }

  @Test func aPendingInsertionFollowsItsEntity() async {
    let (all, saved) = (await world.open("all", [story]), await world.open("saved", [Story]()))
    world.test.isConnected = false
    await world.send(edits: { [story] in $0.insertRow(story, into: .key("saved"), at: .start) })
    await world.likeStory()
    #expect(all.data == [liked] && saved.data == [liked])
  }

  @Test func aConfirmedInsertionDoesNotUndoANewerCopy() async {
    let all = await world.open("all", [story])
    world.client.setQueryData(key: "saved", data: [Story]())
    await world.send(edits: { [story] in $0.insertRow(story, into: .key("saved"), at: .start) })
    all.server.value = [liked]
    await world.likeStory(taking: 1, reply: liked)
    await world.wait(20)
    #expect(all.data == [liked])
  }

  @Test func twoLikesAtOnceEndAtTheServersCount() async {
    let (list, detail) = (await world.open("list", [story]), await world.open("detail", story))
    (list.server.value, detail.server.value) = ([Story(id: 1, likes: 2)], Story(id: 1, likes: 2))
    let history = list.observer.history()
    await world.likeStory(taking: 5, reply: liked)
    await world.likeStory(taking: 2, reply: Story(id: 1, likes: 2))
    await world.wait(20)
    #expect(history.value.map { $0?[0].likes } == [0, 1, 2] && detail.data?.likes == 2)
  }

  @Test func aPushedClosureIsMadeOnceInEntriesThatShareAnEntity() async {
    let (a, b) = (await world.open("a", [story]), await world.open("b", [story]))
    await world.push { $0.edit(.all, as: [Story].self) { $0[0].likes += 1 } }
    #expect(a.data == [liked] && b.data == [liked])
  }

  @Test func anUpdaterOfManyEntriesIsMadeOnceInEach() async {
    let (a, b) = (await world.open("a", [story]), await world.open("b", [story]))
    world.client.setQueriesData(as: [Story].self) { $0.map { Story(id: $0.id, likes: $0.likes + 1) } }
    await world.wait()
    #expect(a.data == [liked] && b.data == [liked])
  }

  @Test func aValueThatAReplySetsDoesNotUndoANestedEntityThatChangedMeanwhile() async {
    let profile = await world.open("profile", Member(id: 1))
    await world.send(edits: { _ in }, reply: { $0.set(key: "detail", to: Story(id: 2)) })
    profile.server.value = Member(id: 1, name: "Bea")
    await world.push { $0.replaceRow(Member(id: 1, name: "Bea")) }
    await world.wait(20)
    #expect(profile.data?.name == "Bea" && world.client.getEntity(Story.self, id: 2)?.author.name == "Bea")
  }
}
