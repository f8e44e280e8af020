import Foundation
import QueryHTTP
import QueryTesting
import Testing

/// A local id and the server's name one row and one entry.
@MainActor @Suite(.timeLimit(.minutes(5))) struct CreatedRowTests {
  private nonisolated static let styles = [
    Forum.Open(), Forum.Open(usesClosure: true), Forum.Open(writesReply: true),
    Forum.Open(usesClosure: true, writesReply: true),
  ]

  private let forum = Forum()
  private let app: Forum.App
  private let list: QueryObserver<[Forum.Topic]>

  init() async {
    app = Forum.App(forum)
    list = app.test.observe(Forum.Topics())
    await app.wait(1)
  }

  @Test(arguments: styles) func openScreensGoOn(create: Forum.Open) async throws {
    app.test.isConnected = false
    let draft = app.open("a", with: create)
    let (detail, comments) = (
      app.test.observe(Forum.Detail(id: draft.id)), app.test.observe(Forum.Comments(topic: draft.id))
    )
    app.comment("1", on: draft.id)
    app.comment("2", on: draft.id)
    app.mutate(Forum.Like(topic: draft.id), ())
    #expect(
      detail.isPlaceholderData && comments.isPlaceholderData
        && app.client.getQueryData(Forum.Detail(id: draft.id)) == nil)
    let (rows, topic) = (list.history { $0.map { "\($0.title) \($0.likes)" } }, detail.history(of: \.likes))
    let texts = comments.history { $0 }
    await app.reconnect()
    #expect(rows.value == [["old 0", "a 1"]] && topic.value == [1] && texts.value == [["1", "2"]])
    #expect(
      detail.data?.id == 2 && list.data?.last?.id == 2 && !detail.isPlaceholderData && !comments.isPlaceholderData)
    #expect(Set(forum.reads).isSubset(of: ["/topics", "/topics/2", "/topics/2/comments"]) && app.test.warnings == [])
  }

  @Test func aReplyThatIsWrittenSparesTheFetch() async throws {
    let detail = app.test.observe(Forum.Detail(id: app.open("a", with: .init(writesReply: true)).id))
    await app.wait(0.5)
    #expect(detail.isPaused)
    await app.wait(60)
    #expect(detail.data?.id == 2 && detail.fetchStatus == .idle && forum.reads == ["/topics"])
  }

  @Test func aPendingClosureStillFindsItsRow() async throws {
    let draft = app.open("a")
    app.mutate(Forum.Like(topic: draft.id, usesClosure: true), ())
    let likes = list.history { $0.map(\.likes) }
    await app.wait(60)
    #expect(likes.value == [[0, 1]])
  }

  @Test(arguments: styles, [-0.5, 0.5, 1.5]) func theRowShowsOnceWheneverARefetchBegins(
    create: Forum.Open, at time: Double
  )
    async throws
  {
    func refetch() { app.test.start { [client = app.client] in await client.refetchQueries() } }
    if time < 0 { refetch() }
    await app.wait(max(-time, 0))
    app.open("a", with: create)
    let titles = list.history { $0.map(\.title) }
    await app.wait(max(time, 0))
    if time > 0 { refetch() }
    await app.wait(60)
    #expect(titles.value == [["old", "a"]] && list.data?.map(\.id) == [1, 2])
  }

  @Test(arguments: styles, [0.5, 1.5, 30]) func theRowShowsOnceWheneverItIsPushed(create: Forum.Open, at time: Double)
    async throws
  {
    app.open("a", with: create)
    let titles = list.history { $0.map(\.title) }
    await app.wait(time)
    app.client.write { $0.insertRow(Forum.Topic(id: 2, title: "a"), into: .key(Forum.Topics()), at: .end) }
    await app.wait(60)
    #expect(titles.value == [["old", "a"]] && list.data?.map(\.id) == [1, 2])
  }

  @Test func aPushedRemovalThatOutrunsTheReplyIsNotLost() async throws {
    app.open("a", with: .init(writesReply: true))
    await app.wait(0.5)
    app.client.write { $0.removeRow(Forum.Topic.self, id: 2) }
    await app.wait(60)
    #expect(list.data?.map(\.id) == [1])
  }

  @Test(arguments: [true, false]) func aRowThatCameDuringADoubtIsNotKeptTwice(usesClosure: Bool) async throws {
    forum.state.withLock { $0.lostReplies = 1 }
    app.open("a", with: .init(usesClosure: usesClosure))
    await app.wait(0.5)
    app.test.isConnected = false
    await app.wait(1)
    app.client.write { $0.insertRow(Forum.Topic(id: 2, title: "a"), into: .key(Forum.Topics()), at: .end) }
    await app.reconnect(for: 1.5)
    #expect(
      app.store.outbox.isEmpty && list.isFetching && list.data?.map(\.id) == [1, 2] && forum.titles == ["old", "a"])
  }

  @Test(arguments: styles) func aDraftNamesItsParentAsTheParentsRowDoes(create: Forum.Open) async throws {
    app.open("b", under: app.open("a", with: create), with: create)
    let children = list.history { topics in
      topics.filter { child in topics.contains { $0.id == child.parent } }.map(\.title)
    }
    await app.wait(60)
    #expect(children.value == [["b"]])
  }

  @Test func aPushThatOutrunsTheReplyReachesTheRowAsAnotherType() async throws {
    struct Summary: Identifiable, Equatable { var id: Forum.ID, title: String }
    struct Open: CreatingMutationKey {
      func run(parameter draft: Forum.Topic) async throws -> Forum.Topic {
        try await Forum.Open().run(parameter: draft)
      }
      func optimisticUpdate(for draft: Forum.Topic, in cache: inout OptimisticEdits) {
        cache.insertRow(Summary(id: draft.id, title: draft.title), into: .key("summaries"), at: .end)
      }
    }
    app.client.setQueryData(key: "summaries", data: [Summary]())
    app.mutate(Open(), Forum.Topic(title: "a"))
    await app.wait(0.5)
    app.client.write { $0.replaceRow(Summary(id: 2, title: "pushed")) }
    await app.wait(1)
    #expect(app.client.getQueryData(key: "summaries", as: [Summary].self) == [Summary(id: 2, title: "pushed")])
  }

  @Test func eitherIDReachesTheRow() async throws {
    let draft = app.open("a")
    await app.wait(60)
    #expect(draft.id != 2 && app.client.getEntity(Forum.Topic.self, id: draft.id)?.id == 2)
    #expect(app.client.queryCache.queries(filter: .holding(Forum.Topic.self, id: draft.id)).count == 1)
    app.client.write { $0.editRow(Forum.Topic.self, id: draft.id) { $0.likes += 1 } }
    #expect(list.data?.map(\.likes) == [0, 1])
    app.client.write { $0.insertRow(draft, into: .key(Forum.Topics()), at: .start) }
    #expect(list.data?.map(\.id) == [1, 2])
    app.client.write { $0.removeRow(Forum.Topic.self, id: draft.id) }
    #expect(list.data?.map(\.id) == [1])

    app.client.setQueryData(Forum.Topics(), data: [draft])
    #expect(app.client.getEntity(Forum.Topic.self, id: 2) == draft)
    app.client.write { $0.replaceRow(Forum.Topic(id: 2, title: "b")) }
    #expect(list.data?.map(\.title) == ["b"])
  }

  @Test func eitherIDNamesTheEntry() async throws {
    let draft = app.open("a")
    let screens = (app.test.observe(Forum.Detail(id: draft.id)), app.test.observe(Forum.Comments(topic: draft.id)))
    await app.wait(60)
    for id in [draft.id, 2] {
      app.client.setQueryData(Forum.Comments(topic: id), data: ["\(id)"])
      app.client.setQueryData(Forum.Detail(id: id), data: Forum.Topic(id: 2, title: "\(id)"))
      #expect(screens.0.data?.title == "\(id)" && screens.1.data == ["\(id)"])
      let filters: [QueryFilter] = [
        .key(Forum.Detail(id: id)), .key(Forum.Detail(id: id), exact: true), .type(Forum.Detail.self) { $0.id == id },
        .key(Forum.Comments(topic: id)), .key(Forum.Comments(topic: id), exact: true),
        .type(Forum.Comments.self) { $0.topic == id },
      ]
      #expect(filters.map { app.client.queryCache.queries(filter: $0).count } == [1, 1, 1, 1, 1, 1])
    }
    #expect(app.client.queryCache.queries().count == 3)
    try await app.quit()
    #expect(Forum.App(forum, isConnected: false).client.getQueryData(Forum.Detail(id: draft.id))?.title == "2")
  }

  @Test func screensOnBothIDsComeToShareAnEntry() async throws {
    let draft = app.open("a")
    let local = app.test.observe(Forum.Comments(topic: draft.id))
    let awaited = app.test.start { [client = app.client] in try await client.fetchQuery(Forum.Comments(topic: draft.id))
    }
    await app.wait(0.5)
    let known = app.test.observe(Forum.Comments(topic: 2))
    await app.wait(60)
    #expect(try await awaited.value == [] && forum.reads.count { $0.hasSuffix("comments") } == 1)
    app.comment("hi", on: 2)
    #expect(local.data == ["hi"] && known.data == ["hi"])
  }

  @Test func aDraftThatTheAppHasCachedFollows() async throws {
    let draft = Forum.Topic(title: "a")
    app.client.setQueryData(key: "pinned", data: [draft])
    app.client.setQueryData(key: QueryPath("notes", draft.id), data: "mine")
    app.mutate(Forum.Open(), draft)
    await app.wait(60)
    #expect(app.client.getQueryData(key: "pinned", as: [Forum.Topic].self)?.map(\.id) == [2])
    #expect(app.client.getQueryData(key: QueryPath("notes", Forum.ID(2))) == "mine")
  }

  @Test func anEditShowsOverItsDefaultUntilThereIsData() async throws {
    forum.state.withLock { $0.comments[1] = ["older"] }
    app.test.isConnected = false
    let withdrawn = app.comment("a", on: 1)
    app.comment("b", on: 1)
    let comments = app.test.observe(Forum.Comments(topic: 1))
    let texts = comments.history { $0 }
    #expect(comments.isPlaceholderData && comments.isPaused)
    withdrawn.cancel()
    await app.reconnect()
    #expect(texts.value == [["a", "b"], ["b"], ["older", "b"]] && !comments.isPlaceholderData)
  }

  @Test func aDefaultOutlastsAFailedLoadAndGoesWithItsEdit() async throws {
    app.test.isConnected = false
    let comment = app.comment("a", on: 9)
    let comments = app.test.observe(Forum.Comments(topic: 9), QueryOptions(networkMode: .always))
    await app.wait(60)
    #expect(comments.isError && comments.data == ["a"])
    comment.cancel()
    #expect(comments.data == nil)
  }
}
