import Foundation
import QueryHTTP
import QueryPersistence
import QueryTesting
import Testing

/// What was worked out from a local id before the server's was known.
@MainActor @Suite(.timeLimit(.minutes(5))) struct ResolvedIDTests {
  private struct Pages: HttpInfiniteQueryKey {
    let topic: Forum.ID
    var initialPageParam: String { "/topics/\(topic)/comments" }
    var queryItems: [URLQueryItem] { [URLQueryItem(name: "topic", value: topic)] }
    func url(for page: String) -> String { page }
    func nextPageParam(after page: [String], param: String) -> String? { nil }
  }

  private struct Tagged: HttpQueryKey {
    typealias Result = Forum.Topic
    let id: Forum.ID
    var url: String { "/topics/\(id)" }
    var queryOptions: QueryOptions { QueryOptions(tags: ["topic-\(id)"]) }
  }

  private struct Like: HttpMutationKey {
    typealias Result = NoContent
    typealias Parameter = Void
    let topic: Forum.ID
    var url: String { "/topics/\(topic)/likes" }
    func invalidates(for _: Void) -> [QueryFilter] { [.tag("topic-\(topic)")] }
  }

  private let forum = Forum()

  @Test func theFirstPageIsAskedForWithTheServersID() async throws {
    struct Say: HttpMutationKey {
      typealias Result = NoContent
      let pages: Pages
      var url: String { pages.initialPageParam }
      func bodyData(for text: String) -> String { text }
      func optimisticUpdate(for text: String, in cache: inout OptimisticEdits) {
        cache.edit(pages, default: InfiniteData(pages: [[]], pageParams: [""])) { $0.pages[0].append(text) }
      }
    }
    let app = Forum.App(forum, isConnected: false)
    let key = Pages(topic: app.open("a").id)
    let pages = InfiniteQueryObserver(client: app.client, request: InfiniteQueryRequest(key))
    pages.subscribe()
    app.mutate(Say(pages: key), "hi")
    let texts = pages.history(of: \.pages)
    await app.reconnect()
    #expect(texts.value == [[["hi"]]] && pages.error == nil && pages.data?.pageParams == ["/topics/2/comments"])
    #expect(Set(forum.reads) == ["/topics/2/comments?topic=2"])
  }

  @Test(arguments: [true, false]) func aTagAnswersToBothIDs(opensEarly: Bool) async throws {
    let app = Forum.App(forum)
    let draft = app.open("a")
    if !opensEarly { await app.wait(60) }
    let detail = app.test.observe(Tagged(id: draft.id))
    await app.wait(60)
    for (count, id) in [(1, draft.id), (2, 2)] {
      app.mutate(Like(topic: id), ())
      await app.wait(60)
      #expect(detail.data?.likes == count && app.client.queryCache.queries(filter: .tag("topic-\(id)")).count == 1)
    }
  }

  @Test func soDoesOneOnAnEntryWhoseKeyHasNeither() async throws {
    let app = Forum.App(forum)
    let draft = app.open("a")
    let list = app.test.observe(Forum.Topics(), QueryOptions(tags: ["topic-\(draft.id)"]))
    await app.wait(60)
    app.mutate(Like(topic: draft.id), ())
    await app.wait(60)
    #expect(list.data?.map(\.likes) == [0, 1])
  }

  @Test func andAFilterOfMutations() async throws {
    let app = Forum.App(forum)
    let draft = app.open("a")
    await app.wait(60)
    app.test.isConnected = false
    for id in [draft.id, 2] {
      app.comment("hi", on: id)
      app.mutate(Forum.Like(topic: id), ())
    }
    for id in [draft.id, 2] {
      let filters: [MutationFilter] = [
        .key(Forum.Like(topic: id)), .type(Forum.Comment.self) { $0.topic == id }, .scope("topic-\(id)"),
      ]
      #expect(filters.map { app.client.mutationCache.pending(filter: $0).count } == [2, 2, 2])
    }
  }

  @Test(arguments: [true, false]) func aScreenOnALocalIDKeepsNoEntryFromTheNextAccount(wipes: Bool) async throws {
    let app = Forum.App(forum, account: "ada")
    let ids = [app.open("a").id, 2]
    await app.wait(0.5)
    let details = ids.map { app.test.observe(Forum.Detail(id: $0)) }
    let comments = ids.map { app.test.observe(Forum.Comments(topic: $0)) }
    await app.wait(60)
    if wipes { try await app.store.wipe() }
    app.client.persist(account: "bob", in: forum.directory)
    await app.wait(60)
    #expect(details.map(\.data?.id) == [nil, 2] && comments.map(\.data) == [nil, []])
    #expect([details[0].error, comments[0].error].map { $0 as? QueryError } == [.unresolvedID, .unresolvedID])
    guard !wipes else { return }
    app.client.persist(account: "ada", in: forum.directory)
    await app.wait(60)
    #expect(details.map(\.data?.id) == [2, 2] && comments.map(\.data) == [[], []])
    #expect(app.client.queryCache.queries().count == 2)
  }

  @Test func noFetcherRunsWithAnIDThatAWipeHasMadeUnknown() async throws {
    struct Probe: QueryKey, Codable {
      let id: Forum.ID
      func run() async throws -> Bool { id.value != nil }
    }
    let app = Forum.App(forum)
    let ids = [2, app.open("a").id]
    await app.wait(60)
    let observers = ids.map { app.test.observe(Probe(id: $0)) }
    await app.wait()
    try await app.store.wipe()
    observers[0].unsubscribe()
    app.test.start { [client = app.client] in await client.refetchQueries(filter: .all) }
    await app.wait(60)
    #expect(app.client.getQueryData(Probe(id: 2)) != false && observers[1].data == nil)
  }

  @Test func numbersAreTheKeysOfAnObject() async throws {
    struct Rate: HttpJsonMutationKey, DurableMutationKey {
      typealias Result = NoContent
      static let persistentName = "rate"
      var url: String { "/topics/1/comments" }
      func bodyData(for stars: [Forum.ID: Int]) -> [Forum.ID: Int] { stars }
    }
    #expect(try JSONDecoder().decode([Forum.ID: Int].self, from: Data(#"{"7":1}"#.utf8)) == [7: 1])
    let app = Forum.App(forum, isConnected: false)
    try await app.quit()
    app.client.persist(in: forum.directory, mutations: [Forum.Open.self, Rate.self])
    app.mutate(Rate(), [1: 3, app.open("a").id: 5])
    try await app.client.store?.close()
    app.client.persist(in: forum.directory, mutations: [Forum.Open.self, Rate.self])
    await app.reconnect()
    #expect(forum.state.value.comments[1] == [#"{"1":3,"2":5}"#])
  }
}
