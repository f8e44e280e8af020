import Foundation
import QueryHTTP
import QueryPersistence
import QueryTesting
import Testing

/// What holds a local id waits for its create, and shares its fate.
@MainActor @Suite(.timeLimit(.minutes(5))) struct WaitingForIDTests {
  private let forum = Forum()

  @Test func aChainIsSentWithTheServersIDs() async throws {
    let app = Forum.App(forum, isConnected: false)
    let first = app.open("a")
    let second = app.open("b", under: first, with: .init(queue: "other"))
    app.comment("hi", on: second.id)
    app.mutate(Forum.Like(topic: first.id), ())
    await app.reconnect()
    #expect(forum.writes.first == #"POST /topics {"id":null,"likes":0,"title":"a"}"#)
    #expect(
      Set(forum.writes.dropFirst()) == [
        #"POST /topics {"id":null,"likes":0,"parent":2,"title":"b"}"#, "POST /topics/2/likes",
        "POST /topics/3/comments hi",
      ])
    #expect(app.store.outbox.isEmpty && app.store.problems.isEmpty && first.id.value == nil)
  }

  @Test(arguments: [0.0, 0.5, 1.5, 2.5]) func aChainGoesOnAfterARelaunch(sendingFor seconds: Double) async throws {
    let before = Forum.App(forum, isConnected: false)
    let topic = before.open("c", under: before.open("b", under: before.open("a")))
    before.comment("hi", on: topic.id)
    try await before.store.flush()
    if seconds > 0 { await before.reconnect(for: seconds) }
    try await before.quit()

    let app = Forum.App(forum)
    let detail = app.test.observe(Forum.Detail(id: topic.id))
    #expect(detail.isPaused && detail.data?.title == "c")
    await app.wait(60)
    #expect(forum.state.value.topics.map(\.parent) == [nil, nil, 2, 3] && forum.state.value.comments == [4: ["hi"]])
    #expect(detail.data?.id == 4 && app.store.outbox.isEmpty && app.store.problems.isEmpty)
  }

  @Test func theOutboxSaysWhatAnItemWaitsFor() async throws {
    let before = Forum.App(forum, isConnected: false)
    let comment = before.comment("hi", on: before.open("a").id)
    await before.wait()
    let (create, waiting) = (before.store.outbox[0], before.store.outbox[1])
    #expect(waiting.waitingFor == [create.id] && waiting.reason == #"It waits for an id from "open-topic"."#)
    #expect(comment.isPaused && before.client.mutationCache.pending().map(\.waitingFor) == [[], [create.id]])
    try await before.quit()

    let app = Forum.App(forum)
    #expect(app.store.outbox[1] == waiting)
    await app.wait(1.5)
    #expect(app.store.outbox.map(\.reason) == [nil] && app.store.outbox[0].waitingFor == [])
  }

  @Test func butNothingOfWaitsThatComeAndGo() async throws {
    let before = Forum.App(forum, isConnected: false)
    before.comment("hi", on: before.open("a").id, queue: "forum")
    before.open("b")
    await before.wait()
    let reasons = [nil, #"It waits for an id from "open-topic"."#, nil]
    #expect(before.reasons == reasons)
    try await before.quit()

    let app = Forum.App(forum, isConnected: false)
    await app.wait()
    #expect(app.reasons == reasons)
  }

  @Test func aLiveSourceWaitsToo() async throws {
    struct Watch: LiveSource {
      let topic: Forum.ID
      var covers: [QueryFilter] { [] }
      func run(_ channel: LiveChannel) async throws { _ = try await Forum.Comments(topic: topic).run() }
    }
    forum.refuse("a")
    let app = Forum.App(forum)
    let live = app.client.follow(Watch(topic: app.open("a").id))
    await app.wait(0.5)
    #expect(live.status == .paused)
    await app.wait(60)
    #expect(live.status == .failed && live.error as? QueryError == .unresolvedID && forum.reads.isEmpty)
    forum.refuse()
    app.store.retry(app.store.outbox[0].id)
    await app.wait(1.5)
    #expect(forum.reads == ["/topics/2/comments"] && live.error == nil)
  }

  @Test func aWaitingMutationHoldsUpItsScope() async throws {
    let app = Forum.App(forum)
    app.comment("first", on: app.open("a").id, queue: "comments")
    app.comment("second", on: 1, queue: "comments")
    await app.wait(60)
    #expect(forum.writes.suffix(2) == ["POST /topics/2/comments first", "POST /topics/1/comments second"])
  }

  @Test func butNeverTheCreateThatItWaitsFor() async throws {
    let app = Forum.App(forum)
    let (a, b) = (Forum.Topic(title: "a"), Forum.Topic(title: "b"))
    app.comment("on a", on: a.id, queue: "x")
    app.comment("on b", on: b.id, queue: "y")
    app.comment("on old", on: 1, queue: "x")
    app.mutate(Forum.Open(queue: "y"), a)
    app.mutate(Forum.Open(queue: "x"), b)
    await app.wait(60)
    let comments = forum.writes.compactMap { $0.components(separatedBy: "comments ").dropFirst().first }
    #expect(comments.contains("on b") && comments.filter { $0 != "on b" } == ["on a", "on old"])
    #expect(app.store.outbox.isEmpty)
  }

  @Test func scopesAreWorkedOutAgain() async throws {
    let app = Forum.App(forum)
    let draft = app.open("a")
    app.comment("1", on: draft.id)
    app.comment("2", on: draft.id)
    await app.wait(1.5)
    app.comment("3", on: 2)
    app.comment("4", on: draft.id)
    #expect(app.client.mutationCache.pending(filter: .scope("topic-2")).count == 4)
    await app.wait(60)
    #expect(forum.state.value.comments[2] == ["1", "2", "3", "4"])
  }

  @Test func aFailureFailsTheChainAndARetryRevivesIt() async throws {
    forum.refuse("a")
    var app = Forum.App(forum)
    let topic = app.open("b", under: app.open("a"))
    let comment = app.comment("hi", on: topic.id)
    let like = app.mutate(Forum.Like(topic: topic.id), ())
    await app.wait(60)
    #expect(forum.writes.count == 1 && app.statuses == [.failed, .failed, .failed])
    #expect(comment.error as? QueryError == .unresolvedID && like.error as? QueryError == .unresolvedID)
    #expect(
      app.store.outbox[2].reason?.contains("422") == true && app.store.outbox[1].reason == app.store.outbox[2].reason)
    try await app.quit()

    forum.refuse()
    app = Forum.App(forum)
    let detail = app.test.observe(Forum.Detail(id: topic.id))
    #expect("\(try #require(detail.error))".contains("422"))
    app.store.retry(app.store.outbox[0].id)
    await app.wait(60)
    #expect(forum.titles == ["old", "a", "b"] && forum.state.value.comments == [3: ["hi"]] && app.store.outbox.isEmpty)
    #expect(detail.data?.id == 3 && detail.error == nil)
  }

  @Test func aCorrectedDraftTakesThePlaceOfItsFailedCreate() async throws {
    forum.refuse("bad")
    let app = Forum.App(forum)
    var draft = app.open("bad")
    app.comment("hi", on: draft.id, queue: "forum")
    await app.wait(60)
    draft.title = "good"
    app.mutate(Forum.Open(), draft)
    await app.wait(60)
    #expect(forum.titles == ["old", "good"] && forum.state.value.comments == [2: ["hi"]] && app.store.outbox.isEmpty)
  }

  @Test(arguments: [true, false]) func discardingACreateDiscardsItsChain(hasFailed: Bool) async throws {
    forum.refuse("a")
    let app = Forum.App(forum, isConnected: hasFailed)
    let topic = app.open("b", under: app.open("a"))
    let comment = app.comment("hi", on: topic.id, queue: "forum")
    let comments = app.test.observe(Forum.Comments(topic: topic.id))
    await app.wait(60)
    app.store.discard(app.store.outbox[0].id)
    await app.reconnect()
    #expect(app.store.outbox.isEmpty && forum.writes.count == (hasFailed ? 1 : 0) && !comment.isPending)
    #expect(comments.data == nil && comments.error as? QueryError == .unresolvedID)
  }

  @Test func anIDThatNothingResolvesIsAnErrorAtOnce() async throws {
    let app = Forum.App(forum, isConnected: false)
    let comment = app.comment("hi", on: .local())
    let detail = app.test.observe(Forum.Detail(id: .local()))
    await app.wait()
    #expect(comment.error as? QueryError == .unresolvedID && detail.error as? QueryError == .unresolvedID)
    await #expect(throws: QueryError.unresolvedID) { try await app.client.fetchQuery(Forum.Detail(id: .local())) }
    #expect(app.statuses == [.failed] && forum.requests.isEmpty)
  }

  @Test func aSecondCreateOfOneIDIsRefused() async throws {
    let app = Forum.App(forum)
    let list = app.test.observe(Forum.Topics())
    await app.wait(1)
    let draft = app.open("a")
    let early = app.mutate(Forum.Open(usesClosure: true), draft)
    #expect(list.data?.count == 2)
    app.comment("hi", on: draft.id)
    await app.wait(60)
    let late = app.mutate(Forum.Open(), draft)
    await app.wait(60)
    #expect([early, late].map { $0.error as? QueryError } == [.duplicateCreate, .duplicateCreate])
    #expect(forum.titles == ["old", "a"] && forum.state.value.comments == [2: ["hi"]] && app.store.outbox.isEmpty)
  }

  @Test func createsThatWaitForEachOtherFail() async throws {
    let app = Forum.App(forum)
    let (a, b) = (Forum.ID.local(), Forum.ID.local())
    let creates = [(a, b), (b, a)].map { app.mutate(Forum.Open(), Forum.Topic(id: $0, title: "", parent: $1)) }
    app.open("after")
    await app.wait(60)
    #expect(creates.allSatisfy { $0.error.map { "\($0)".contains("each other") } == true })
    app.store.retry(app.store.outbox[0].id)
    await app.wait(60)
    #expect(forum.titles == ["old", "after"] && app.statuses == [.failed, .failed])
  }

  @Test func aReplyWithoutAnIDFailsTheChain() async throws {
    struct Echo: CreatingMutationKey {
      func run(parameter draft: Forum.Topic) -> Forum.Topic { draft }
    }
    let app = Forum.App(forum)
    app.test.serve { _ in HTTPResponse(status: 201, body: Data(#"{"title":"a","likes":0}"#.utf8)) }
    let draft = Forum.Topic(title: "b")
    let echo = app.mutate(Echo(), draft)
    let likes = [app.open("a"), draft].map { app.mutate(Forum.Like(topic: $0.id), ()) }
    await app.wait(60)
    #expect(echo.error as? QueryError == .missingID && likes.allSatisfy { $0.error as? QueryError == .unresolvedID })
    #expect(app.store.outbox.first?.isInDoubt == true && app.store.outbox.first?.reason?.contains("id") == true)
  }

  @Test func keysWithRunNeedNoCodableAndNoStore() async throws {
    struct Row: Identifiable { let id: ServerID<String>, parents: [String: ServerID<String>?] }
    struct Make: CreatingMutationKey {
      func scope(for row: Row) -> MutationScope { .latest("rows") }
      func run(parameter row: Row) -> Row {
        Row(id: ServerID((row.parents["up"]??.value ?? "") + "x"), parents: [:])
      }
    }
    let test = TestQueryClient()
    test.isConnected = false
    var last: ServerID<String>?
    for _ in 1...500 {
      let row = Row(id: .local(), parents: ["up": last])
      MutationObserver(client: test.client, key: Make()).mutate(parameter: row)
      last = row.id
    }
    let id = try #require(last)
    let fetched = test.start { try await test.client.fetchQuery(QueryRequest(key: QueryPath("row", id)) { id.value }) }
    await test.settle()
    test.isConnected = true
    #expect(try await fetched.value == String(repeating: "x", count: 500))
  }

  @Test func aCreateThatAwaitsWhatWaitsForItIsRefused() async throws {
    struct Knot: CreatingMutationKey {
      func run(parameter draft: Forum.Topic) async throws -> Forum.Topic {
        try await #require(QueryContext.current?.client).fetchQuery(Forum.Detail(id: draft.id))
      }
    }
    let client = Forum.App(forum).client
    await #expect(throws: QueryError.awaitsItself) { try await client.mutate(Knot(), parameter: .init(title: "a")) }
  }

  @Test func aResolutionIsKeptWhileAnythingSavedHoldsItsID() async throws {
    var app = Forum.App(forum)
    let (held, forgotten) = (app.open("a"), app.open("b"))
    await app.wait(60)
    app.client.setQueryData(Forum.Detail(id: 1), data: Forum.Topic(id: 1, title: "old", parent: held.id))
    for day in [30, 60] {
      try await app.quit()
      app = Forum.App(forum, day: day)
    }
    let likes = [held, forgotten].map { app.mutate(Forum.Like(topic: $0.id), ()) }
    await app.wait(60)
    #expect(likes[0].isSuccess && likes[1].error as? QueryError == .unresolvedID && app.store.problems.isEmpty)
  }

  @Test func anotherAccountDoesNotKnowTheID() async throws {
    let app = Forum.App(forum, account: "ada")
    let draft = app.open("a")
    await app.wait(60)
    app.client.persist(account: "bob", in: forum.directory)
    await #expect(throws: QueryError.unresolvedID) { try await app.client.mutate(Forum.Like(topic: draft.id)) }
  }

  @Test func aWidgetWaitsForTheAppsCreate() async throws {
    let widget = Forum.App(forum, sends: false)
    let draft = widget.open("a")
    widget.comment("hi", on: draft.id)
    let detail = widget.test.observe(Forum.Detail(id: draft.id))
    await widget.wait()
    #expect(detail.isPaused && widget.store.outbox.map(\.waitingFor.count) == [0, 1])
    await Forum.App(forum).wait(60)
    try await widget.store.flush()
    await widget.wait(60)
    #expect(detail.data?.id == 2 && forum.state.value.comments == [2: ["hi"]])
  }
}
