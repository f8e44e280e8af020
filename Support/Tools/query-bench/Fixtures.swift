import Foundation
import QueryCore

struct User: Sendable, Equatable, Codable {
  var id: Int
  var name: String = "Ada"
  var age: Int = 30
  var active: Bool = true
}

/// A key as Swift apps write it.
struct UserKey: QueryKey {
  static let calls: Counter = Counter()

  var group: String = "user"
  let id: Int

  var queryPath: QueryPath { QueryPath(group, id) }

  static func user(_ id: Int) -> UserKey { UserKey(id: id) }

  /// Ten keys share each group.
  static func grouped(_ id: Int) -> UserKey { UserKey(group: "g\(id / 10)", id: id) }

  func run() async throws -> User {
    UserKey.calls.increment()
    return User(id: id)
  }
}

/// Keys like TanStack's `['user', name]`.
struct ArrayKeys: Sendable {
  private let names: [String]

  init(count: Int) { names = (0..<count).map { "user-\($0)" } }

  func user(_ id: Int) -> [String] { ["user", names[id]] }

  /// Ten keys share each group.
  func grouped(_ id: Int) -> [String] { ["g\(id / 10)", names[id]] }

  func request(_ id: Int) -> QueryRequest<User> { QueryRequest(key: user(id)) { try await UserKey(id: id).run() } }
}

/// A key whose path comes from reflection.
struct ReflectedKey: QueryKey {
  let group: String
  let item: String
}

final class Counter: Sendable {
  private let count: Locked<Int> = Locked(0)

  @discardableResult
  func increment() -> Int {
    count.withLock { count in
      count += 1
      return count
    }
  }

  /// Returns the count, and starts again.
  func take() -> Int { count.exchange(\.self, with: 0) }
}

/// Visits all of `0..<count`, out of insertion order.
func scatter(_ index: Int, _ count: Int) -> Int { (index * 7919) % count }

extension QueryClient {
  static func filled(_ count: Int) -> QueryClient { filled(count, key: UserKey.user) }

  static func filled(_ count: Int, key: (Int) -> some QueryIdentity) -> QueryClient {
    let client = QueryClient()
    for id in 0..<count { client.setQueryData(key: key(id), data: User(id: id)) }
    return client
  }
}

struct Author: QueryEntity, Codable, Equatable {
  let id: Int
  var name: String
  var avatar: String

  init(id: Int) {
    self.id = id
    name = "Author number \(id)"
    avatar = "/avatars/\(id).png"
  }
}

/// About 2 kB as JSON, with one of 97 authors.
struct Post: QueryEntity, Codable, Equatable {
  let id: Int
  var title: String
  var body: String
  var author: Author
  var tags: [String]
  var likes: Int = 0

  init(id: Int, isShort: Bool = false) {
    self.id = id
    title = "A title of ordinary length for post \(id)"
    body = String(repeating: "Lorem ipsum dolor sit amet \(id % 10). ", count: isShort ? 0 : 60)
    author = Author(id: id % 97)
    tags = ["swift", "news", "t\(id % 9)"]
  }

  func mappingEntities(_ map: EntityMap) -> Post { map(self, at: \.author) }
}

struct PostPage: Codable, Equatable, RowContainer {
  var rows: [Post]
  let next: Int

  init(_ page: Int) {
    rows = (page * 20..<page * 20 + 20).map { Post(id: $0) }
    next = page + 1
  }
}
