import Foundation
import QueryHTTP
import QueryPersistence
import QueryTesting
import Testing

/// Local ids across kills, damage, accounts and processes.
@MainActor @Suite(.timeLimit(.minutes(5))) struct SavedIDTests {
  private let forum = Forum()

  private var copies: [String] { forum.folder.files(under: forum.directory.appending(path: "default/files")) }

  private func attach(_ text: String, to topic: Forum.ID, in app: Forum.App) throws {
    let url = try forum.folder.write(Data(text.utf8))
    app.mutate(Forum.Attach(), .init(topic: topic, file: QueryFile(url)))
    try FileManager.default.removeItem(at: url)
  }

  /// Leaves a store in which the create has succeeded, and a comment with its local id has yet to be sent.
  private func leaveResolvedComment(account: String? = nil) async -> (Forum.App, Forum.Topic) {
    let app = Forum.App(forum, account: account)
    let draft = app.open("a")
    app.comment("hi", on: draft.id)
    await app.wait(0.5)
    app.test.isConnected = false
    await app.wait(1)
    #expect(app.store.outbox.map(\.name) == ["comment"])
    return (app, draft)
  }

  /// Each launch lives to get one reply, and is killed with the next request on the server.
  @Test func aKillAtEveryStepCreatesNothingTwice() async throws {
    var app = Forum.App(forum, isConnected: false)
    let last = ["b", "c", "d"].reduce(app.open("a")) { app.open($1, under: $0) }
    await app.wait()
    for _ in 1...4 {
      try forum.kill()
      app = Forum.App(forum)
      await app.wait(1.5)
    }
    try await app.client.mutate(MutationRequest<Forum.ID, Void> { #expect($0.value == 5) }, parameter: last.id)
    #expect(forum.state.value.topics.map(\.parent) == [nil, nil, 2, 3, 4] && forum.writes.count == 4)
    #expect(app.store.outbox.isEmpty && forum.reads.count == 3)
  }

  @Test func theResolutionIsOnDiskAsSoonAsTheCreateIsNot() async throws {
    let (killed, _) = await leaveResolvedComment()
    try forum.kill()
    await Forum.App(forum).wait(60)
    #expect(forum.titles == ["old", "a"] && forum.state.value.comments == [2: ["hi"]])
    withExtendedLifetime(killed) {}
  }

  @Test func aSalvagedOutboxKeepsItsResolutions() async throws {
    try await leaveResolvedComment().0.quit()
    let file = forum.directory.appending(path: "default/store.sqlite")
    var bytes = try Data(contentsOf: file)
    bytes.resetBytes(in: 0..<16)
    try bytes.write(to: file)
    let app = Forum.App(forum)
    await app.wait(60)
    #expect(forum.state.value.comments == [2: ["hi"]] && app.store.problems.map(\.kind) == [.damaged])
  }

  @Test func soDoesOneThatIsSavedAgainAfterItsFolderWasDeleted() async throws {
    let (app, _) = await leaveResolvedComment()
    try await app.store.flush()
    try FileManager.default.removeItem(at: forum.directory)
    try await app.quit()
    await Forum.App(forum).wait(60)
    #expect(forum.state.value.comments == [2: ["hi"]])
  }

  @Test func anOldResolutionStaysForAQueuedMutationAndGoesAfterIt() async throws {
    let (first, draft) = await leaveResolvedComment()
    try await first.quit()
    try await Forum.App(forum, isConnected: false, day: 30).quit()
    var app = Forum.App(forum, day: 60)
    await app.wait(60)
    #expect(forum.state.value.comments == [2: ["hi"]])
    for day in [90, 91] {
      try await app.quit()
      app = Forum.App(forum, day: day)
    }
    await #expect(throws: QueryError.unresolvedID) { try await app.client.mutate(Forum.Like(topic: draft.id)) }
  }

  @Test(arguments: [true, false]) func aSavedListAndEntryAnswerToBothIDs(writesReply: Bool) async throws {
    let before = Forum.App(forum)
    let list = before.test.observe(Forum.Topics())
    await before.wait(1)
    let draft = before.open("a", with: .init(writesReply: writesReply))
    before.client.setQueryData(Forum.Detail(id: draft.id), data: draft)
    await before.wait(0.5)
    before.test.isConnected = false
    await before.wait(1)
    #expect(list.data?.map(\.id) == [1, 2])
    try await before.quit()

    let app = Forum.App(forum, isConnected: false)
    app.mutate(Forum.Like(topic: draft.id), ())
    let expected = Forum.Topic(id: 2, title: "a", likes: 1)
    #expect(app.client.getQueryData(Forum.Topics())?.dropFirst() == [expected])
    #expect([draft.id, 2].map { app.client.getQueryData(Forum.Detail(id: $0)) } == [expected, expected])
  }

  @Test func aFileWaitsForItsCreateThroughAKillAndAFailure() async throws {
    forum.refuse("a")
    let killed = Forum.App(forum, isConnected: false)
    try attach("pixels", to: killed.open("a").id, in: killed)
    await killed.wait()
    try forum.kill()
    let app = Forum.App(forum)
    await app.wait(60)
    #expect(app.statuses == [.failed, .failed] && copies == ["photo.jpg"])
    forum.refuse()
    app.store.retry(app.store.outbox[0].id)
    await app.wait(60)
    let form = try #require(forum.state.value.comments[2]?.first)
    #expect(form.contains("\r\n\r\n2\r\n") && form.contains("\r\n\r\npixels\r\n") && copies.isEmpty)
  }

  @Test func discardingACreateFromAnEarlierLaunchDeletesItsChainsFiles() async throws {
    forum.refuse("a")
    let before = Forum.App(forum)
    try attach("pixels", to: before.open("b", under: before.open("a")).id, in: before)
    await before.wait(60)
    try await before.quit()
    let app = Forum.App(forum)
    app.store.discard(app.store.outbox[0].id)
    await app.wait()
    #expect(app.store.outbox.isEmpty && copies.isEmpty)
  }

  @Test(arguments: [true, false])
  func aCreateThatTakesThePlaceOfOneInDoubtLooksFirst(afterRelaunch: Bool) async throws {
    forum.state.withLock { $0.lostReplies = 1 }
    var app = Forum.App(forum)
    let draft = app.open("a")
    app.comment("hi", on: draft.id)
    await app.wait(60)
    #expect(app.store.outbox.map(\.isInDoubt) == [true, false])
    app.test.isConnected = false
    app.mutate(Forum.Open(), draft)
    if afterRelaunch {
      try await app.quit()
      app = Forum.App(forum)
    }
    await app.reconnect()
    #expect(forum.titles == ["old", "a"] && forum.state.value.comments == [2: ["hi"]] && app.store.outbox.isEmpty)
  }

  @Test func aCreateThatCannotBeSavedTakesNobodysPlace() async throws {
    struct Unlisted: DurableMutationKey, CreatingMutationKey {
      static let persistentName = "unlisted"
      func run(parameter draft: Forum.Topic) -> Forum.Topic { draft }
    }
    forum.refuse("a")
    let app = Forum.App(forum)
    let draft = app.open("a")
    app.comment("hi", on: draft.id)
    await app.wait(60)
    app.mutate(Unlisted(), draft)
    await app.wait(60)
    #expect(app.store.outbox.map(\.name) == ["open-topic", "comment"])
    forum.refuse()
    app.store.retry(app.store.outbox[0].id)
    await app.wait(60)
    #expect(forum.state.value.comments == [2: ["hi"]] && app.store.outbox.isEmpty)
  }

  @Test func aChainWaitsForItsAccountToReturn() async throws {
    let (app, _) = await leaveResolvedComment(account: "ada")
    app.client.persist(account: "bob", in: forum.directory)
    await app.reconnect()
    #expect(forum.state.value.comments.isEmpty)
    app.client.persist(account: "ada", in: forum.directory, mutations: [Forum.Comment.self])
    await app.wait(60)
    #expect(forum.state.value.comments == [2: ["hi"]])
  }

  @Test func aWipeForgetsTheID() async throws {
    let (app, draft) = await leaveResolvedComment()
    try await app.store.wipe()
    await #expect(throws: QueryError.unresolvedID) { try await app.client.mutate(Forum.Like(topic: draft.id)) }
  }

  @Test func aWidgetLearnsOfAnIDWhoseCreateItNeverSaw() async throws {
    let (widget, app) = (Forum.App(forum, sends: false), Forum.App(forum))
    let draft = app.open("a")
    await app.wait(60)
    try await widget.store.flush()
    let detail = widget.test.observe(Forum.Detail(id: draft.id))
    await widget.wait(60)
    #expect(detail.data?.id == 2)
  }

  @Test func aProcessSendsACreateThatTookThePlaceOfOneItKnew() async throws {
    forum.refuse("bad")
    let first = Forum.App(forum, isConnected: false)
    var draft = first.open("bad")
    first.comment("hi", on: draft.id)
    await first.wait()
    let second = Forum.App(forum)
    await first.reconnect()
    first.test.isConnected = false
    draft.title = "good"
    first.mutate(Forum.Open(), draft)
    try await first.quit()
    try await second.store.flush()
    await second.wait(60)
    #expect(
      forum.titles == ["old", "good"] && forum.state.value.comments == [2: ["hi"]] && second.store.outbox.isEmpty)
  }

  @Test func twoProcessesThatCreateOneIDCreateItOnce() async throws {
    let widgets = [Forum.App(forum, sends: false), Forum.App(forum, sends: false)]
    let draft = Forum.Topic(title: "a")
    for widget in widgets {
      widget.mutate(Forum.Open(), draft)
      widget.comment("hi", on: draft.id)
      try await widget.quit()
    }
    let app = Forum.App(forum)
    await app.wait(60)
    #expect(
      forum.titles == ["old", "a"] && forum.state.value.comments == [2: ["hi", "hi"]] && app.store.outbox.isEmpty)
  }

  @Test func aLongChainOfKeysWithRunFailsIsRevivedAndIsDiscardedWhole() async throws {
    struct Link: Identifiable, Codable { var id = ServerID<Int>.local(), previous: ServerID<Int> }
    struct Forge: DurableMutationKey, CreatingMutationKey {
      struct Cold: Error {}
      static let persistentName = "forge"
      func run(parameter link: Link) throws -> Link {
        guard let previous = link.previous.value, previous != 3 else { throw Cold() }
        return Link(id: ServerID(previous + 1), previous: link.previous)
      }
    }
    let test = TestQueryClient()
    test.isConnected = false
    let store = test.client.persist(in: forum.directory, mutations: [Forge.self])
    var previous: ServerID<Int> = 0
    for _ in 1...1000 {
      let link = Link(previous: previous)
      MutationObserver(client: test.client, key: Forge()).mutate(parameter: link)
      previous = link.id
    }
    test.isConnected = true
    await test.settle()
    #expect(store.outbox.count == 997 && store.outbox.allSatisfy { $0.reason?.contains("Cold") == true })
    test.isConnected = false
    store.retry(store.outbox[0].id)
    await test.settle()
    #expect(store.outbox.dropFirst().map(\.waitingFor) == store.outbox.dropLast().map { [$0.id] })
    store.discard(store.outbox[0].id)
    await test.settle()
    #expect(store.outbox.isEmpty && test.client.mutationCache.pending().isEmpty)
  }
}
