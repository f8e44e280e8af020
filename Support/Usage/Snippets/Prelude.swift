// What the manual's snippets take for granted. A page may declare any of these names itself.
import QueryCore

public struct Book: Codable, Hashable, Identifiable, Sendable {
  public var id: Int
  public var title: String
  public var likes: Int

  public init(id: Int, title: String, likes: Int) {
    self.id = id
    self.title = title
    self.likes = likes
  }
}

public struct Shelf: Codable, Hashable, Sendable {
  public var books: [Book]
  public var hasMore: Bool

  public init(books: [Book], hasMore: Bool) {
    self.books = books
    self.hasMore = hasMore
  }
}

public struct Draft: Codable, Hashable, Sendable {
  public var title: String

  public init(title: String) { self.title = title }
}

public enum API {
  public static func book(_ id: Int) async throws -> Book { Book(id: id, title: "Book \(id)", likes: 0) }
  public static func books(_ ids: [Int]) async throws -> [Book] { [] }
  public static func shelf(page: Int) async throws -> Shelf { Shelf(books: [], hasMore: page < 3) }
  public static func search(_ term: String) async throws -> [Book] { [] }
  public static func like(_ id: Int) async throws -> Book { try await book(id) }
}

public struct BookQuery: QueryKey {
  public let id: Int

  public init(id: Int) { self.id = id }

  public func run() async throws -> Book { try await API.book(id) }
}

public let client: QueryClient = QueryClient()
