import Foundation
import QueryCore
import QueryPersistence
import Testing

struct Author: QueryEntity, Codable, Equatable {
  let id: Int
  var name = "Ann"
}

struct Note: QueryEntity, Codable, Equatable {
  let id: Int
  var likes = 0
  var text = ""
  /// Only the first note has one, so that it is on the last page of a timeline.
  var author: Author?

  func mappingEntities(_ map: EntityMap) -> Note { map(self, at: \.author) }
}

/// A server of notes, newest first, which also counts how often its pages are encoded and decoded.
final class Wall: Sendable {
  struct State {
    var newest = 0
    var likes: [Int: Int] = [:]
    var requests: [Int?] = []
    var unchangedCount = 0
    var encodes = 0
    var decodes = 0
    var decodesOnMain = 0
  }

  private static let all = Locked<[UUID: Wall]>([:])

  let id: UUID
  let state = Locked(State())
  /// Four notes make a page, of 40 kB by default.
  private let noteSize: Int

  init(newest: Int, noteSize: Int = 10_000, id: UUID = UUID()) {
    self.id = id
    self.noteSize = noteSize
    state.withLock { $0.newest = newest }
    Self.all.withLock { $0[id] = self }
  }

  static func named(_ id: UUID) -> Wall? { all.withLock { $0[id] } }

  var counts: State { state.withLock { $0 } }
  var timeline: Timeline { Timeline(wall: id) }

  func resetCounts() { state.withLock { $0 = State(newest: $0.newest, likes: $0.likes) } }

  func note(_ id: Int) -> Note {
    Note(
      id: id, likes: counts.likes[id] ?? 0, text: String(repeating: "n", count: noteSize),
      author: id == 1 ? Author(id: 1) : nil)
  }

  func page(from first: Int?) -> NotePage {
    NotePage(wall: id, rows: stride(from: first ?? counts.newest, to: 0, by: -1).prefix(4).map(note))
  }
}

struct NotePage: RowContainer, Codable, Equatable {
  private enum CodingKeys: CodingKey { case wall, rows }

  let wall: UUID
  var rows: [Note]

  func encode(to encoder: any Encoder) throws {
    Wall.named(wall)?.state.withLock { $0.encodes += 1 }
    var container = encoder.container(keyedBy: CodingKeys.self)
    try container.encode(wall, forKey: .wall)
    try container.encode(rows, forKey: .rows)
  }
}

extension NotePage {
  init(from decoder: any Decoder) throws {
    let container = try decoder.container(keyedBy: CodingKeys.self)
    self.init(
      wall: try container.decode(UUID.self, forKey: .wall), rows: try container.decode([Note].self, forKey: .rows))
    Wall.named(wall)?.state.withLock { state in
      state.decodes += 1
      if isOnMainQueue { state.decodesOnMain += 1 }
    }
  }
}

struct Timeline: InfiniteQueryKey, PersistentQueryKey {
  static let persistentName = "timeline"
  let wall: UUID
  var merges = false
  var initialPageParam: Int? { nil }
  var pageRefresh: PageRefresh { merges ? .merge : .all }
  var queryOptions: QueryOptions { QueryOptions(staleTime: .forever) }

  func run(page first: Int?) async throws -> NotePage {
    let (wall, context) = (try #require(Wall.named(wall)), try #require(QueryContext.current))
    let page = wall.page(from: first)
    let validator = "\(page.rows.map { [$0.id, $0.likes] })"
    let cached = context.cached(NotePage.self, for: self).flatMap { $0.validator == validator ? $0.value : nil }
    context.record(validator: validator, isUnchanged: cached != nil, for: self)
    wall.state.withLock { state in
      state.requests.append(first)
      if cached != nil { state.unchangedCount += 1 }
    }
    return cached ?? page
  }

  func nextPageParam(after page: NotePage, param: Int?) -> Int?? {
    page.rows.last.flatMap { $0.id > 1 ? .some($0.id - 1) : nil }
  }
}

struct SavedNote: PersistentQueryKey {
  static let persistentName = "note"
  let id: Int
  var screen = "detail"
  var queryOptions: QueryOptions { QueryOptions(staleTime: .forever) }
  func run() async throws -> Note { Note(id: id, text: try Server.current.book().title) }
}

extension Launch {
  func observe(_ timeline: Timeline) -> InfiniteQueryObserver<NotePage, Int?> {
    let observer = InfiniteQueryObserver(client: client, key: timeline)
    observer.subscribe()
    return observer
  }

  func load(_ timeline: Timeline, pages: Int) async throws {
    _ = try await client.fetchInfiniteQuery(timeline, pages: pages)
    try await store.flush()
  }

  func ids(in timeline: Timeline) -> [Int] { client.getQueryData(timeline)?.pages.flatMap { $0.rows.map(\.id) } ?? [] }

  /// Loads the entry if need be. Nil for a miss.
  func isStale<Key: QueryKey>(_ key: Key) -> Bool? {
    client.getQueryData(key).map { _ in QueryObserver(client: client, request: QueryRequest(key)).isStale }
  }
}
