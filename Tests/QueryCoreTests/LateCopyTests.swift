import Foundation
import QueryTesting
import Testing

/// Copies whose age is not that of their arrival: in replies, in edits that were confirmed long ago, and in pushes that
/// have waited.
@MainActor @Suite struct LateCopyTests {
  private struct Draft: QueryEntity, Equatable {
    var id: ServerID<Int> = .local()
    var author = Member(id: 1)

    func mappingEntities(_ map: EntityMap) -> Draft { map(self, at: \.author) }
  }

  private struct Create: CreatingMutationKey {
    func run(parameter: Draft) -> Draft { Draft(id: 7) }
    func optimisticUpdate(for draft: Draft, in cache: inout OptimisticEdits) {
      cache.insertRow(draft, into: .key("drafts"), at: .start)
    }
  }

  let world = World.calm()
  let renamed = Member(id: 1, name: "Bea")

  /// Its first try times out at once, and the second brings the server's record of that one after five seconds.
  private func sendTwice(reply: @escaping @Sendable (inout CacheWrites) -> Void) async {
    let tries = Shared(0)
    let request = MutationRequest<Int, Int>(
      write: { reply(&$2) }, options: MutationOptions(retry: 1),
      perform: { [world] in
        tries.update { $0 += 1 }
        if tries.value == 1 { throw URLError(.timedOut) }
        try await world.clock.sleep(for: .seconds(5))
        return $0
      })
    MutationObserver(client: world.client, request: request).mutate(parameter: 0)
    await world.wait(2)
  }

  private func insert(_ story: Story, taking seconds: Double, fails: Bool = false) async {
    await world.send(taking: seconds, fails: fails, edits: { $0.insertRow(story, into: .key("list"), at: .start) })
  }

  // MARK: Replies

  @Test func anEntityInsideAReplyDoesNotUndoAnAnswerThatWasAskedForMeanwhile() async {
    await world.send(edits: { _ in }, reply: { $0.set(key: "detail", to: Story(id: 1)) })
    let profile = await world.opening("profile", renamed, taking: 10)
    await world.wait(60)
    #expect(profile.data == renamed && profile.callCount.value == 2)
    #expect(world.client.getQueryData(key: "detail", as: Story.self)?.author == renamed)
  }

  @Test func nothingIsRefetchedIfTheTwoAgreeOrTheAnswerIsKnownToBeOlder() async {
    let older = await world.opening("older", Member(id: 1, name: "Old"), taking: 10)
    await world.send(edits: { _ in }, reply: { $0.set(key: "detail", to: Story(id: 1)) })
    let fuller = await world.opening("fuller", Member(id: 1, biography: "Writes."), taking: 10)
    await world.wait(60)
    #expect(older.data?.name == "Ann" && older.callCount.value == 1 && fuller.callCount.value == 1)
  }

  @Test(arguments: [0, 1]) func aReplyWithAListUndoesNoPushToAnyOfItsRows(index: Int) async {
    let stories = [Story(id: 1), Story(id: 2)]
    let list = await world.open("list", stories)
    await world.send(edits: { _ in }, reply: { $0.set(key: "other", to: stories) })
    list.server.value[index].likes = 1
    await world.push { $0.replaceRow(list.server.value[index]) }
    await world.wait(60)
    #expect(list.data == list.server.value)
  }

  @Test func aReplyAfterADoubtDoesNotUndoAFirstLoad() async {
    await sendTwice {
      $0.replaceRow(Book(id: 1, likes: 1))
      $0.replaceRow(Story(id: 1, likes: 1))
    }
    let books = await world.opening("books", [Book(id: 1, likes: 2)], taking: 10)
    let stories = await world.opening("stories", [Story(id: 1, likes: 2)], taking: 10)
    await world.wait(60)
    #expect(books.data?.first?.likes == 2 && stories.data?.first?.likes == 2)
  }

  @Test func norDoesTheHeldCopyThatItGaveWayTo() async {
    world.client.setQueryData(key: "other", data: Story(id: 2))
    await sendTwice { [renamed] in $0.replaceRow(Story(id: 1, author: renamed)) }
    let profile = await world.opening("profile", renamed, taking: 10)
    await world.wait(60)
    #expect(profile.data == renamed)
  }

  @Test func aReplyDoesNotEndAnInvalidationOfAnEntryThatNobodyWatched() async {
    world.client.setQueryData(key: "count", data: 0)
    await world.send(edits: { _ in }, reply: { $0.set(key: "count", to: 1) })
    await world.client.invalidateQueries()
    await world.send(taking: 1, fails: true, edits: { $0.edit(.key("count"), as: Int.self) { $0 += 1 } })
    await world.wait(10)
    #expect(world.client.getQuery(key: "count")?.isInvalidated == true)
  }

  // MARK: Confirmed edits

  @Test(arguments: [true, false]) func aRowThatWasConfirmedAboveAPendingOneUndoesNoLaterCopy(fails: Bool) async {
    world.client.setQueryData(key: "list", data: [Story]())
    await insert(Story(id: 1), taking: 20, fails: fails)
    await insert(Story(id: 2), taking: 1)
    await world.wait(2)
    let latest = Story(id: 2, likes: 3, author: renamed)
    let detail = await world.open("detail", latest)
    await world.wait(30)
    await insert(Story(id: 3, author: renamed), taking: 0)
    #expect(detail.data == latest && world.client.getQueryData(key: "list", as: [Story].self)?[1] == latest)
  }

  @Test func norDoesAPlainRowThatAReplyInserted() async {
    struct Note: Identifiable, EntityHolder {
      let id: Int
      var author = Member(id: 1)
      func mappingEntities(_ map: EntityMap) -> Note { map(self, at: \.author) }
    }
    let profile = await world.open("profile", Member(id: 1))
    world.client.setQueryData(key: "notes", data: [Note]())
    let waiting = MutationRequest<Int, Int>(
      scope: "queue",
      optimisticUpdate: {
        if $0 == 1 { $1.insertRow(Note(id: 1, author: Member(id: 9)), into: .key("notes"), at: .start) }
      },
      perform: { [world] in
        try await world.clock.sleep(for: .seconds(20))
        return $0
      })
    for number in 0...1 { MutationObserver(client: world.client, request: waiting).mutate(parameter: number) }
    await world.send(edits: { _ in }, reply: { $0.insertRow(Note(id: 2), into: .key("notes"), at: .start) })
    await world.wait(10)
    await world.push { [renamed] in $0.replaceRow(renamed) }
    await world.wait(60)
    #expect(profile.data == renamed)
  }

  @Test func anEditThatIsConfirmedAfterTheLaterCopyStays() async {
    world.client.setQueryData(key: "list", data: [Story(id: 5)])
    await insert(Story(id: 1), taking: 10, fails: true)
    await insert(Story(id: 2), taking: 1)
    await world.wait(2)
    await world.push { [renamed] in $0.replaceRow(renamed) }
    await world.wait(10)
    await world.send(taking: 1, edits: { $0.editRow(Member.self, id: 1) { $0.name += "!" } })
    await world.wait(2)
    #expect(world.client.getQueryData(key: "list", as: [Story].self)?.map(\.author.name) == ["Bea!", "Bea!"])
  }

  @Test func aTagWhoseServerIDSpellsItsLocalOneIsTranslatedOnce() async {
    struct Row: Identifiable { var id: ServerID<String> = .local() }
    struct Echo: CreatingMutationKey {
      func run(parameter: Row) -> Row { Row(id: ServerID("srv-\(parameter.id)")) }
    }
    let row = Row()
    let observer = world.observe("a", QueryOptions(tags: ["note-\(row.id)"]))
    MutationObserver(client: world.client, key: Echo()).mutate(parameter: row)
    await world.wait(2)
    await world.push { $0.invalidate(.tag("note-\(row.id)")) }
    await world.wait(2)
    #expect(observer.data == "a#2")
  }

  @Test func aRowThatWasConfirmedAboveAPendingOneUndoesNoAnswerOnItsWay() async {
    world.client.setQueryData(key: "list", data: [Story]())
    await insert(Story(id: 1), taking: 5)
    await insert(Story(id: 2), taking: 1)
    await world.wait(2)
    let detail = await world.opening("detail", Story(id: 2, likes: 3), taking: 10)
    await world.wait(30)
    #expect(detail.data?.likes == 3)
  }

  @Test(arguments: [1.0, 10]) func theEntitiesInsideACreatesResultSpreadNothing(loadSeconds: Double) async {
    world.client.setQueryData(key: "drafts", data: [Draft]())
    let profile = await world.opening("profile", renamed, taking: loadSeconds)
    await world.wait(2)
    MutationObserver(client: world.client, key: Create()).mutate(parameter: Draft())
    await world.wait(30)
    #expect(profile.data == renamed)
    #expect(world.client.getQueryData(key: "drafts", as: [Draft].self) == [Draft(id: 7, author: renamed)])
  }

  // MARK: Pushes

  @Test func aClosureThatWaitedDoesNotCountAgainOverAnAnswerThatWaitedToo() async {
    await world.likeStory(fails: true)
    let detail = await world.opening("detail", Story(id: 1, likes: 1))
    await world.push { $0.editRow(Story.self, id: 1) { $0.likes += 1 } }
    let history = detail.observer.history()
    await world.wait(60)
    #expect(history.value.map { $0?.likes } == [nil, 1])
  }
}
