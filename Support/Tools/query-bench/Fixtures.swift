import Foundation
import QueryCore

struct User: Sendable, Equatable, Codable {
  var id: Int
  var name: String = "Ada"
  var age: Int = 30
  var active: Bool = true
}

/// The Swift form of TanStack's `['user', id]`.
struct UserKey: QueryKey {
  static let calls: Counter = Counter()

  var group: String = "user"
  let id: Int

  var queryPath: QueryPath { QueryPath(group, id) }

  /// Ten keys share each group.
  static func grouped(_ id: Int) -> UserKey { UserKey(group: "g\(id / 10)", id: id) }

  func run() async throws -> User {
    UserKey.calls.increment()
    return User(id: id)
  }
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
  static func filled(_ count: Int, key: (Int) -> UserKey = { UserKey(id: $0) }) -> QueryClient {
    let client = QueryClient()
    for id in 0..<count { client.setQueryData(key(id), data: User(id: id)) }
    return client
  }
}
