import Foundation
import QueryHTTP
import QueryPersistence

struct FeedQuery: HttpInfiniteQueryKey, PersistentQueryKey {
  static let persistentName: String = "feed"

  var url: String { "/feed" }
  var queryOptions: QueryOptions { QueryOptions(staleTime: .minutes(1)) }
  var initialPageParam: Int { 0 }
  /// A refresh is one request, and the books that are being read stay.
  var pageRefresh: PageRefresh { .merge }

  func queryItems(for cursor: Int) -> [URLQueryItem] { [URLQueryItem(name: "after", value: "\(cursor)")] }
  func nextPageParam(after page: FeedPage, param: Int) -> Int? { page.next }
}

/// Stale at once, as by default: each visit shows the cached book and asks for its latest likes.
struct BookQuery: HttpQueryKey, PersistentQueryKey {
  typealias Result = Book
  static let persistentName: String = "book"

  let id: Int
  var url: String { "/books/\(id)" }
}

struct AuthorQuery: HttpQueryKey, PersistentQueryKey {
  typealias Result = Author
  static let persistentName: String = "author"

  let id: Int
  var url: String { "/authors/\(id)" }
  var queryOptions: QueryOptions { QueryOptions(staleTime: .hours(24)) }
}

struct CommentsQuery: HttpQueryKey, PersistentQueryKey {
  typealias Result = [Comment]
  static let persistentName: String = "comments"

  let bookID: Int
  var url: String { "/books/\(bookID)/comments" }
}

/// Not saved to disk. It waits for a pause in the typing, and an overtaken request is cancelled.
struct SearchQuery: HttpQueryKey {
  typealias Result = [Book]

  let term: String
  var url: String { "/search" }
  var queryItems: [URLQueryItem] { [URLQueryItem(name: "q", value: term)] }
  var queryOptions: QueryOptions {
    QueryOptions(staleTime: .minutes(1), debounce: .milliseconds(300), cancelWhenUnobserved: true)
  }
}
