// How apps use entities, feeds, pushed data, offline creates, files and batches. Like Usage.swift, this file must
// compile unchanged in a package outside ours, with and without main-actor default isolation.
import Foundation
import QueryHTTP
import QueryPersistence
import SwiftUI
import SwiftUIQuery

// MARK: Entities

nonisolated struct Person: QueryEntity, Codable, Equatable {
  let id: Int
  var name: String
  /// Lists leave it out.
  var biography: String?

  func merging(_ newer: Person) -> Person { Person(id: id, name: newer.name, biography: newer.biography ?? biography) }
}

nonisolated struct Post: QueryEntity, Codable, Equatable {
  let id: ServerID<Int>
  var text: String
  var likes = 0, revision = 0
  var author: Person
  var quoted: [Post] = []

  func mappingEntities(_ map: EntityMap) -> Post { map(self, at: \.author, \.quoted) }
  func isOlder(than other: Post) -> Bool { revision < other.revision }
}

nonisolated struct Conversation: EntityHolder, Decodable {
  var earlier: [Post], later: [Post]

  func mappingEntities(_ map: EntityMap) -> Conversation { map(self, at: \.earlier, \.later) }
}

nonisolated final class Notice: QueryEntity {
  let id: Int, post: Post?

  init(id: Int, post: Post?) { (self.id, self.post) = (id, post) }
  func mappingEntities(_ map: EntityMap) -> Notice { Notice(id: id, post: map(post)) }
}

nonisolated struct PostQuery: HttpQueryKey, PersistentQueryKey {
  typealias Result = Post
  static let persistentName = "post"
  let id: ServerID<Int>
  var url: String { "/posts/\(id)" }
}

nonisolated struct Replies: HttpQueryKey, PersistentQueryKey {
  typealias Result = [String]
  static let persistentName = "replies"
  let post: ServerID<Int>
  var url: String { "/posts/\(post)/replies" }
}

nonisolated func entities(_ client: QueryClient) async {
  let seed: Post? = client.getEntity(Post.self, id: ServerID(7))
  _ = QueryRequest(PostQuery(id: ServerID(7)), initialData: seed)
  await client.invalidateQueries(filter: .holding(Person.self, id: 3))
}

// MARK: A feed that keeps the reader's place

nonisolated struct PostPage: Codable, Equatable, RowContainer {
  var rows: [Post]
  let next: String?
}

nonisolated struct Timeline: HttpInfiniteQueryKey, PersistentQueryKey {
  static let persistentName = "timeline"
  var initialPageParam: String { "/timeline" }
  var pageRefresh: PageRefresh { .merge }
  var url: String { "/timeline" }
  func url(for page: String) -> String { page }
  func nextPageParam(after page: PostPage, param: String) -> String? { page.next }

  func decode(_ response: HTTPResponse) throws -> PostPage {
    PostPage(rows: try response.decode(), next: response.link("next")?.absoluteString)
  }
}

@MainActor struct TimelineView: View {
  @InfiniteQuery(Timeline()) private var timeline
  @LiveUpdates(TimelineEvents()) private var live

  var body: some View {
    let posts = timeline.data?.rows ?? []
    List {
      if live.status == .failed { Button("Reconnect") { live.reconnect() } }
      ForEach(posts) { post in
        VStack {
          Text(post.text).loadsNextPage(of: timeline, row: post, in: posts)
          if let gap = timeline.gap(after: post) { Button("Load more") { Task { try await timeline.fill(gap) } } }
        }
      }
    }
    .attach(_timeline).attach(_live)
  }
}

// MARK: Pushed data

nonisolated struct TimelineEvents: HttpEventSource {
  var url: String { "/events" }
  var covers: [QueryFilter] { [.key(Timeline())] }

  func write(_ event: ServerEvent, to cache: inout CacheWrites) throws {
    switch event.name {
    case "created": cache.insertRow(try event.decode(Post.self), into: .key(Timeline()), at: .start)
    case "changed": cache.replaceRow(try event.decode(Post.self))
    case "deleted": cache.removeRow(Post.self, id: try event.decode())
    default: cache.invalidate(.key(Timeline()))
    }
  }
}

nonisolated struct Changes: HttpQueryKey {
  struct Result: Decodable { let posts: [Post], next: String }
  let since: String
  var url: String { "/changes/\(segment: since)" }
}

/// Any transport will do: a WebSocket, or as here a long poll.
nonisolated struct LongPoll: LiveSource {
  var covers: [QueryFilter] { [.type(PostQuery.self)] }

  func run(_ channel: LiveChannel) async throws {
    var changes = try await Changes(since: "now").run()
    channel.didConnect()
    while true {
      changes = try await Changes(since: changes.next).run()
      channel.write { cache in
        for post in changes.posts { cache.replaceRow(post) }
      }
    }
  }
}

@MainActor func pushes(_ client: QueryClient) async throws -> LiveConnection {
  client.write { $0.editRow(Person.self, id: 3) { $0.name = "Renamed" } }
  _ = try await client.send(Changes(since: "now"))
  return client.follow(LongPoll())
}

// MARK: A streamed reply

nonisolated struct Ask: HttpJsonMutationKey {
  typealias Result = String
  var url: String { "/answers" }
  func bodyData(for prompt: String) -> [String: String] { ["prompt": prompt] }

  func run(parameter prompt: String) async throws -> String {
    var answer = ""
    for try await event in try await events(for: prompt) {
      answer += event.data
      QueryContext.current?.reportPartial(answer)
    }
    return answer
  }
}

@MainActor struct AnswerView: View {
  @Mutation(Ask()) private var ask
  var body: some View { Text($ask.data ?? $ask.partialData ?? "") }
}

// MARK: Creating offline

nonisolated struct Mine: HttpQueryKey {
  typealias Result = [Post]
  var url: String { "/me/posts" }
}

nonisolated struct Publish: HttpJsonMutationKey, DurableMutationKey, CreatingMutationKey {
  typealias Result = Post
  static let persistentName = "publish"
  var url: String { "/posts" }
  func bodyData(for draft: Post) -> [String: String] { ["text": draft.text] }

  func optimisticUpdate(for draft: Post, in cache: inout OptimisticEdits) {
    cache.insertRow(draft, into: .key(Timeline()), at: .start)
    cache.edit(PostQuery(id: draft.id), default: draft) { _ in }
  }

  /// For a server that ignores `Idempotency-Key`.
  func alreadyApplied(_ draft: Post) async throws -> Post? { try await Mine().run().first { $0.text == draft.text } }
}

nonisolated struct Reply: HttpMutationKey, DurableMutationKey {
  struct Input: Codable { let post: ServerID<Int>, text: String, photo: QueryFile }
  typealias Result = NoContent
  static let persistentName = "reply"
  var url: String { "/posts" }
  func url(for input: Input) -> String { "/posts/\(input.post)/replies" }
  func bodyData(for input: Input) -> MultipartForm { [.text("text", input.text), .file("photo", input.photo)] }

  func optimisticUpdate(for input: Input, in cache: inout OptimisticEdits) {
    cache.edit(Replies(post: input.post), default: []) { $0.append(input.text) }
  }
}

@MainActor func composeOffline(_ client: QueryClient, author: Person, photo: URL) {
  let draft = Post(id: .local(), text: "From a plane", author: author)
  MutationObserver(client: client, key: Publish()).mutate(parameter: draft)
  MutationObserver(client: client, key: Reply())
    .mutate(parameter: Reply.Input(post: draft.id, text: "The view", photo: QueryFile(photo)))
}

nonisolated func credentials(_ token: @escaping @Sendable (_ account: String?) -> String?) -> HTTPAuthentication {
  HTTPAuthentication(token: { token(QueryContext.current?.account) }, refresh: {})
}

// MARK: Downloads, batches, and options that depend on the data

nonisolated struct Export: HttpDownloadKey {
  let destination: URL
  var url: String { "/me/export.zip" }
}

@MainActor func progress(of export: QueryObserver<URL>) -> Double { export.progress ?? 0 }

nonisolated func people(_ ids: [Int]) async throws -> [Person] { [] }

nonisolated struct PersonQuery: BatchedQueryKey {
  typealias Output = Person
  let id: Int

  static func run(batch: [PersonQuery]) async throws -> [PersonQuery: Person] {
    Dictionary(uniqueKeysWithValues: try await people(batch.map(\.id)).map { (PersonQuery(id: $0.id), $0) })
  }
}

nonisolated struct JobQuery: HttpQueryKey {
  struct Result: Decodable { let isDone: Bool }
  var url: String { "/job" }
  func queryOptions(for job: Result) -> QueryOptions { QueryOptions(refetchInterval: job.isDone ? .zero : .seconds(2)) }
}

nonisolated let lease = QueryRequest(key: "lease", fetch: { 60 }).options { QueryOptions(staleTime: .seconds($0)) }
