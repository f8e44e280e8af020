import Foundation
import QueryHTTP
import QueryPersistence
import QueryTesting

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// A server of topics and their comments, which ignores `Idempotency-Key`, and the keys of an app for it.
///
/// A request is applied at once, and its reply takes a second.
final class Forum: Sendable {
  typealias ID = ServerID<Int>

  struct Topic: QueryEntity, Codable, Equatable {
    var id: ID = .local()
    var title: String
    var parent: ID?
    var likes = 0
  }

  struct State {
    var topics = [Topic(id: 1, title: "old")]
    var comments: [Int: [String]] = [:]
    /// Each as "POST /topics {…}".
    var requests: [String] = []
    /// Titles that are answered with 422.
    var refused: Set<String> = []
    /// How many more creates are applied, and then lose their connection.
    var lostReplies = 0
    var killCount = 0
  }

  let state = Locked(State())
  let folder = Folder()

  /// Where the next launch finds its store.
  var directory: URL { folder.url.appending(path: "\(state.value.killCount)") }

  /// Gives the next launch the store's files as they are now, which is what a kill would leave.
  func kill() throws {
    let old = directory.appending(path: "default")
    state.withLock { $0.killCount += 1 }
    let new = directory.appending(path: "default")
    try FileManager.default.createDirectory(at: new, withIntermediateDirectories: true)
    for name in try FileManager.default.contentsOfDirectory(atPath: old.path) where name != "sender" {
      try FileManager.default.copyItem(at: old.appending(path: name), to: new.appending(path: name))
    }
  }

  var titles: [String] { state.withLock { $0.topics.map(\.title) } }
  var requests: [String] { state.withLock { $0.requests } }
  var writes: [String] { requests.filter { $0.hasPrefix("POST") } }
  var reads: [String] { requests.filter { $0.hasPrefix("GET") }.map { String($0.dropFirst(4)) } }

  func refuse(_ titles: String...) { state.withLock { $0.refused = Set(titles) } }

  func respond(to request: HTTPRequest) throws -> HTTPResponse {
    func json(_ value: some Encodable) throws -> HTTPResponse {
      HTTPResponse(status: 200, headers: ["Content-Type": "application/json"], body: try JSONEncoder().encode(value))
    }
    struct New: Decodable { let title: String, parent: ID? }

    return try state.withLock { state in
      let body = request.body.map { " " + String(decoding: $0, as: UTF8.self) } ?? ""
      state.requests.append("\(request.method) \(request.url.path)\(request.url.query.map { "?" + $0 } ?? "")\(body)")
      let path = request.url.path.split(separator: "/")
      if path.count == 1 && request.method == .get { return try json(state.topics) }
      if path.count == 1 {
        let new = try JSONDecoder().decode(New.self, from: request.body ?? Data())
        guard !state.refused.contains(new.title) else { return HTTPResponse(status: 422) }
        state.topics.append(Topic(id: ID(state.topics.count + 1), title: new.title, parent: new.parent))
        state.lostReplies -= 1
        guard state.lostReplies < 0 else { throw URLError(.networkConnectionLost) }
        return try json(state.topics.last)
      }
      guard let id = Int(path[1]), state.topics.indices.contains(id - 1) else { return HTTPResponse(status: 404) }
      switch (request.method, path.last) {
      case (.post, "likes"): state.topics[id - 1].likes += 1
      case (.post, _): state.comments[id, default: []].append(String(body.dropFirst()))
      case (_, "comments"): return try json(state.comments[id] ?? [])
      default: return try json(state.topics[id - 1])
      }
      return HTTPResponse(status: 204)
    }
  }
}

// MARK: Keys

extension Forum {
  struct Topics: HttpQueryKey, PersistentQueryKey {
    typealias Result = [Topic]
    static let persistentName = "topics"
    var url: String { "/topics" }
  }

  struct Detail: HttpQueryKey, PersistentQueryKey {
    typealias Result = Topic
    static let persistentName = "detail"
    let id: ID
    var url: String { "/topics/\(id)" }
  }

  /// It is not `Codable`.
  struct Comments: HttpQueryKey {
    typealias Result = [String]
    let topic: ID
    var url: String { "/topics/\(segment: topic)/comments" }
  }

  struct Open: HttpJsonMutationKey, DurableMutationKey, CreatingMutationKey {
    typealias Result = Topic
    static let persistentName = "open-topic"
    var usesClosure = false
    var writesReply = false
    var queue: String?
    var retryLimit = 0
    var url: String { "/topics" }

    func bodyData(for draft: Topic) -> Topic { draft }
    func scope(for draft: Topic) -> MutationScope { queue.map { .init(stringLiteral: $0) } ?? "forum" }
    func alreadyApplied(_ draft: Topic) async throws -> Topic? {
      try await Topics().run().first { $0.title == draft.title }
    }

    func optimisticUpdate(for draft: Topic, in cache: inout OptimisticEdits) {
      if usesClosure {
        cache.edit(Topics()) { $0.append(draft) }
      } else {
        cache.insertRow(draft, into: .key(Topics()), at: .end)
      }
      cache.edit(Detail(id: draft.id), default: draft) { _ in }
    }

    func write(_ topic: Topic, for draft: Topic, to cache: inout CacheWrites) {
      guard writesReply else { return }
      cache.replaceRow(topic)
      cache.set(Detail(id: draft.id), to: topic)
    }
  }

  struct Comment: HttpMutationKey, DurableMutationKey {
    struct Input: Codable { let topic: ID, text: String }
    typealias Result = NoContent
    static let persistentName = "comment"
    var queue: String?

    func url(for input: Input) -> String { "/topics/\(input.topic)/comments" }
    func bodyData(for input: Input) -> String { input.text }
    func scope(for input: Input) -> MutationScope { .init(stringLiteral: queue ?? "topic-\(input.topic)") }

    func optimisticUpdate(for input: Input, in cache: inout OptimisticEdits) {
      cache.edit(Comments(topic: input.topic), default: []) { $0.append(input.text) }
    }
  }

  struct Attach: HttpMutationKey, DurableMutationKey {
    struct Input: Codable { let topic: ID, file: QueryFile }
    typealias Result = NoContent
    static let persistentName = "attach"

    func url(for input: Input) -> String { "/topics/\(input.topic)/comments" }
    func bodyData(for input: Input) -> MultipartForm { [.text("topic", "\(input.topic)"), .file("file", input.file)] }
  }

  /// It is not durable, and holds its id in its key.
  struct Like: HttpMutationKey {
    typealias Result = NoContent
    typealias Parameter = Void
    let topic: ID
    var usesClosure = false
    var url: String { "/topics/\(topic)/likes" }

    func optimisticUpdate(for _: Void, in cache: inout OptimisticEdits) {
      guard usesClosure else { return cache.editRow(Topic.self, id: topic) { $0.likes += 1 } }
      cache.edit(Topics()) { [topic] topics in
        if let index = topics.firstIndex(where: { $0.id == topic }) { topics[index].likes += 1 }
      }
    }
  }
}

// MARK: The app

extension Forum {
  /// One launch.
  @MainActor struct App {
    let test: TestQueryClient
    let store: QueryStore

    var client: QueryClient { test.client }
    var reasons: [String?] { store.outbox.map(\.reason) }
    var statuses: [OutboxItem.Status] { store.outbox.map(\.status) }

    init(_ forum: Forum, isConnected: Bool = true, account: String? = nil, day: Int = 0, sends: Bool = true) {
      test = TestQueryClient(date: Date(timeIntervalSinceReferenceDate: 800_000_000 + Double(day) * 86_400))
      test.isConnected = isConnected
      test.serve { [clock = test.clock] request in
        let reply = Result { try forum.respond(to: request) }
        try await clock.sleep(for: .seconds(1))
        return try reply.get()
      }
      test.client.http.encoder.outputFormatting = .sortedKeys
      store = test.client.persist(
        account: account, in: forum.directory, mutations: [Open.self, Comment.self, Attach.self],
        options: .init(sendsOutbox: sends)
      )
    }

    @discardableResult
    func mutate<Key: MutationKey>(_ key: Key, _ parameter: Key.Parameter) -> MutationObserver<Key.Parameter, Key.Result>
    {
      let observer = MutationObserver(client: client, key: key)
      observer.mutate(parameter: parameter)
      return observer
    }

    @discardableResult
    func open(_ title: String, under parent: Topic? = nil, with key: Open = Open()) -> Topic {
      let draft = Topic(title: title, parent: parent?.id)
      mutate(key, draft)
      return draft
    }

    @discardableResult
    func comment(_ text: String, on topic: ID, queue: String? = nil) -> MutationObserver<Comment.Input, NoContent> {
      mutate(Comment(queue: queue), Comment.Input(topic: topic, text: text))
    }

    func wait(_ seconds: Double = 0) async { await test.advance(by: .seconds(seconds)) }

    func reconnect(for seconds: Double = 60) async {
      test.isConnected = true
      await wait(seconds)
    }

    func quit() async throws {
      await test.settle()
      try await store.close()
    }
  }
}

extension QueryObserver {
  /// Every distinct result of `project` that listeners see from now on.
  func history<Shown: Equatable>(of project: @escaping (Value) -> Shown) -> Locked<[Shown?]> {
    let seen = Locked([data.map(project)])
    onChange { state in
      let shown = state.data.map(project)
      seen.withLock { if $0.last != .some(shown) { $0.append(shown) } }
    }
    return seen
  }
}

extension Locked {
  var value: State { withLock { $0 } }
}
