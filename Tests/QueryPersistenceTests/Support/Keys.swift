import Foundation
import QueryCore
import QueryPersistence
import Testing

struct Book: Codable, Equatable {
  var title: String
  var likes = 0
}

struct Outage: Error, RetryAdvising {
  var retryAdvice = RetryAdvice.standard
}

/// A failed try that says how far it got.
struct Mishap: SendFailure {
  var sendOutcome = SendOutcome.refused
  var serverReply: (status: Int, body: Data)?
}

/// What the keys below talk to. Keys are saved, so they find it through the client's default `meta`.
final class Server: Sendable {
  struct Delivery: Equatable {
    let text: String
    let key: UUID?
  }

  struct State {
    var title = "From the server"
    var fetchCount = 0
    var isDown = false
    var rejected: Set<String> = []
    var deliveries: [Delivery] = []
    var onDelivery: (@Sendable (String) async throws -> Void)?
  }

  private let state = Locked(State())

  static var current: Server {
    get throws {
      // A try may start just as its test releases the client.
      guard let client = try #require(QueryContext.current).client else { throw CancellationError() }
      return try #require(client.defaultOptions.meta?["server"] as? Server)
    }
  }

  var fetchCount: Int { state.withLock { $0.fetchCount } }
  var deliveries: [Delivery] { state.withLock { $0.deliveries } }
  var texts: [String] { deliveries.map(\.text) }

  func update(_ change: (inout State) -> Void) { state.withLock(change) }

  func book() throws -> Book {
    try state.withLock { state in
      state.fetchCount += 1
      if state.isDown { throw Outage() }
      return Book(title: state.title)
    }
  }

  func receive(_ text: String) async throws {
    let state = state.withLock { state in
      state.deliveries.append(Delivery(text: text, key: QueryContext.current?.idempotencyKey))
      return state
    }
    try await state.onDelivery?(text)
    if state.isDown { throw Outage() }
    if state.rejected.contains(text) { throw Outage(retryAdvice: .permanent) }
  }
}

struct SavedBook: PersistentQueryKey {
  static let persistentName = "book"
  let id: Int
  var queryOptions: QueryOptions {
    QueryOptions(staleTime: .minutes(10), tags: [id.isMultiple(of: 2) ? "even" : "odd"])
  }
  func run() async throws -> Book { try Server.current.book() }
}

struct SavedSearch: PersistentQueryKey {
  static let persistentName = "search"
  let term: String
  var queryPath: QueryPath { QueryPath("books", "search", term) }
  var queryOptions: QueryOptions { QueryOptions(staleTime: .minutes(10)) }
  func run() async throws -> Book { try Server.current.book() }
}

/// Keys for fetch closures.
enum Screen: PersistentQueryKey {
  case shelf(owner: String)
  case feed
  case comments
  case secret

  static let persistentName = "screen"

  var persistentDataType: (any Codable.Type)? {
    switch self {
    case .shelf: Book.self
    case .feed: InfiniteData<[String], Int>.self
    case .comments: [String].self
    case .secret: nil
    }
  }
}

struct Feed: InfiniteQueryKey, PersistentQueryKey {
  static let persistentName = "feed"
  var initialPageParam: Int { 0 }
  var queryOptions: QueryOptions { QueryOptions(staleTime: .minutes(10)) }
  func run(page: Int) async throws -> [String] { [try Server.current.book().title + " \(page)"] }
  func nextPageParam(after page: [String], param: Int) -> Int? { param + 1 }
}

struct Post: DurableMutationKey {
  static let persistentName = "post"
  var thread = "main"
  var retryLimit: Int { 2 }
  func scope(for text: String) -> MutationScope { MutationScope(thread) }
  func run(parameter text: String) async throws { try await Server.current.receive(text) }

  func optimisticUpdate(for text: String, in cache: inout OptimisticEdits) {
    cache.edit(.key(Screen.comments), as: [String].self) { $0.append(text) }
  }
}
