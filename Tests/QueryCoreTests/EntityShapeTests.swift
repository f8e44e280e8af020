import QueryTesting
import Testing

private struct Discussion: EntityHolder {
  var earlier: [Story], later: [Story]

  func mappingEntities(_ map: EntityMap) -> Discussion { map(self, at: \.earlier, \.later) }
}

private struct Pinned: EntityHolder {
  let story: Story

  func mappingEntities(_ map: EntityMap) -> Pinned { Pinned(story: map(story)) }
}

private final class Mention: QueryEntity {
  let id: Int, story: Story?

  init(id: Int, story: Story?) { (self.id, self.story) = (id, story) }
  func mappingEntities(_ map: EntityMap) -> Mention { Mention(id: id, story: map(story)) }
}

/// A list that has an entity beside its rows.
private struct Profile: RowContainer, EntityHolder {
  var owner: Member
  var rows: [Story]
  var mapsRows: Bool

  func mappingEntities(_ map: EntityMap) -> Profile {
    mapsRows ? map(self, at: \.owner, \.rows) : map(self, at: \.owner)
  }
}

private final class Link: QueryEntity {
  let id: Int, label: String
  let next = Shared<Link?>(nil)

  init(id: Int, label: String, next: Link? = nil) {
    (self.id, self.label) = (id, label)
    self.next.value = next
  }

  func mappingEntities(_ map: EntityMap) -> Link { Link(id: id, label: label, next: map(next.value)) }
}

/// Breaks the rules of an entity in the way that a test asks.
private struct Unruly: QueryEntity {
  var id = 1
  var text: String
  var isAlwaysOlder = false
  var merge: @Sendable (Unruly) -> Unruly = { $0 }

  func merging(_ newer: Unruly) -> Unruly { merge(newer) }
  func isOlder(than other: Unruly) -> Bool { isAlwaysOlder }
}

/// Where entities are found in a value, and what becomes of models that break the rules.
@MainActor @Suite struct EntityShapeTests {
  let world = World.calm()
  let story = Story(id: 1)
  let liked = Story(id: 1, likes: 1)

  /// The story in `value` follows an answer, a push and an edit, and so does its author.
  private func check<Value: Sendable>(
    _ value: Value, at location: SourceLocation = #_sourceLocation, _ read: (Value) -> Story?
  ) async {
    let world = World.calm()
    let screen = await world.open("holder", value)
    #expect(world.client.getEntity(Story.self, id: 1) == story, sourceLocation: location)
    _ = await world.open("detail", liked)
    #expect(screen.data.flatMap(read) == liked, sourceLocation: location)
    await world.push { $0.replaceRow(Member(id: 1, name: "Bea")) }
    #expect(screen.data.flatMap(read)?.author.name == "Bea", sourceLocation: location)
    await world.likeStory(fails: true)
    #expect(screen.data.flatMap(read)?.likes == 2, sourceLocation: location)
    await world.wait(5)
    #expect(screen.data.flatMap(read)?.likes == 1, sourceLocation: location)
    #expect(screen.callCount.value == 1 && world.test.warnings == [], sourceLocation: location)
  }

  @Test func standardCollectionsNeedNoConformance() async {
    await check(story) { $0 }
    await check([Story(id: 2), story]) { $0.last }
    await check(Optional(story)) { $0 }
    await check(["a": story, "b": Story(id: 2)]) { $0["a"] }
    await check([nil, story] as [Story?]) { $0[1] }
    await check([7: [[story]]]) { $0[7]?[0][0] }
  }

  @Test func containersAndPagesNeedNoConformance() async {
    await check(StoryPage(rows: [story])) { $0.rows.first }
    await check(Optional(StoryPage(rows: [story]))) { $0?.rows.first }
    await check(InfiniteData(pages: [[Story(id: 2)], [story]], pageParams: [0, 1])) { $0.rows.last }
    await check(InfiniteData(pages: [StoryPage(rows: [story])], pageParams: [0])) { $0.rows.last }
    await check(InfiniteData(pages: [Pinned(story: story)], pageParams: [0])) { $0.pages[0].story }
  }

  @Test func holdersMayBeStructsOrClassesWithLetFields() async {
    await check(Discussion(earlier: [], later: [story])) { $0.later.first }
    await check(Pinned(story: story)) { $0.story }
    await check([Mention(id: 1, story: nil), Mention(id: 2, story: story)]) { $0[1].story }
    let shared = Mention(id: 1, story: story)
    await check(["a": [shared], "b": [shared]]) { $0["a"]?[0].story == $0["b"]?[0].story ? $0["a"]?[0].story : nil }
  }

  @Test(arguments: [false, true]) func aContainerThatIsAHolderHasItsRowsMappedOnce(mapsRows: Bool) async {
    await check(Profile(owner: Member(id: 1), rows: [story], mapsRows: mapsRows)) { $0.rows.first }
  }

  @Test(arguments: [1, 100]) func entitiesAreFoundAtDepth(depth: Int) async {
    let outer = (1...depth).reduce(story) { Story(id: $1 + 1, quoted: [$0]) }
    await check(outer) { Array(sequence(first: $0) { $0.quoted.first }).last }
  }

  @Test func aDebugBuildNamesAnEntityThatIsNotReached() async {
    struct Forgetful { var favourite: Story }
    _ = await world.open("a", Forgetful(favourite: story))
    #if DEBUG
      #expect(world.test.warnings.count { $0.contains("favourite") && $0.contains("mappingEntities") } == 1)
    #endif
  }

  // MARK: Bad input

  @Test func twoCopiesInOneValueBothStayAndAgree() async {
    let list = await world.open("list", [Story(id: 1, likes: 5, revision: 2), Story(id: 2), Story(id: 1, revision: 1)])
    #expect(list.data?.map(\.likes) == [5, 0, 5])
    await world.push { $0.editRow(Story.self, id: 1) { $0.likes += 1 } }
    #expect(list.data?.map(\.likes) == [6, 0, 6])
    await world.push { $0.removeRow(Story.self, id: 1) }
    #expect(list.data?.map(\.id) == [2])
  }

  @Test func twoTypesWithEqualIDsAreApart() async {
    let (stories, members) = (await world.open("stories", [story]), await world.open("members", [Member(id: 1)]))
    await world.push { $0.removeRow(Member.self, id: 1) }
    #expect(stories.data == [story] && members.data == [])
  }

  @Test func aCycleOfObjectsEndsTheWalk() async {
    let first = Link(id: 1, label: "one")
    first.next.value = Link(id: 2, label: "two", next: first)
    defer { first.next.value = nil }
    let (one, other) = (await world.open("one", first), await world.open("other", [first]))
    await world.push { $0.replaceRow(Link(id: 2, label: "new", next: first)) }
    #expect(one.data?.next.value?.label == "new" && other.data?[0].next.value?.label == "new")
  }

  @Test func storiesThatQuoteEachOtherDoNotGrow() async {
    func pair(_ id: Int, _ other: Int, likes: Int) -> Story {
      Story(id: id, likes: likes, quoted: [Story(id: other, likes: likes, quoted: [Story(id: id, likes: likes)])])
    }
    let (one, two) = (await world.open("1", pair(1, 2, likes: 0)), await world.open("2", pair(2, 1, likes: 0)))
    for likes in 1...10 {
      await (likes.isMultiple(of: 2) ? one.refetch(pair(1, 2, likes: likes)) : two.refetch(pair(2, 1, likes: likes)))
      await world.wait(1)
    }
    for screen in [one, two] {
      #expect(screen.data?.likes == 10 && screen.data?.quoted.first?.likes == 10)
      #expect(Array(sequence(first: screen.data ?? story) { $0.quoted.first }).count <= 4)
    }
  }

  @Test func aMergingThatReturnsAnotherIDLosesNoRow() async {
    let list = await world.open(
      "list", [Unruly(text: "old") { Unruly(id: 2, text: $0.text) }, Unruly(id: 2, text: "2")])
    _ = await world.open("detail", Unruly(text: "new"))
    #expect(list.data?.map(\.id) == [1, 2] && list.data?.map(\.text) == ["new", "2"])
  }

  @Test func aMergingMayCallTheClient() async {
    let old = Unruly(text: "old") { [client = world.client] newer in
      client.setQueryData(key: "seen", data: client.getEntity(Unruly.self, id: 1)?.text ?? "none")
      return newer
    }
    let list = await world.open("list", [old])
    _ = await world.open("detail", Unruly(text: "new"))
    #expect(list.data?.map(\.text) == ["new"])
    #expect(world.client.getQueryData(key: "seen", as: String.self) == "old")
  }

  @Test func whenEachCopyIsOlderThanTheOtherTheLaterRequestWins() async {
    let slow = await world.opening("slow", Unruly(text: "old", isAlwaysOlder: true), taking: 5)
    let quick = await world.open("quick", Unruly(text: "new", isAlwaysOlder: true))
    await world.wait(5)
    #expect(slow.data?.text == "new" && quick.data?.text == "new")
  }

  @Test func anArrayOfContainersNeedsNoConformance() async {
    await check([StoryPage(rows: [story])]) { $0[0].rows.first }
  }

  @Test func aMergingThatWritesItsOwnEntryDoesNotLoop() async {
    let count = Shared(0)
    let old = Unruly(text: "old") { [client = world.client] newer in
      count.update { $0 += 1 }
      if count.value < 200 { client.setQueryData(key: "list") { (rows: [Unruly]?) in rows } }
      return newer
    }
    let list = await world.open("list", [old])
    let detail = await world.open("detail", Unruly(text: "new"))
    #expect(count.value < 200)
    #expect(list.data?.count == 1 && list.data?.first?.text == detail.data?.text)
  }
}
