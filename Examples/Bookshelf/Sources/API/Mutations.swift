import Foundation
import QueryHTTP
import QueryPersistence

struct SetLiked: HttpJsonMutationKey {
  typealias Result = Book

  let bookID: Int
  var url: String { "/books/\(bookID)/like" }
  var method: HTTPMethod { .put }
  var retryLimit: Int { 3 }

  func bodyData(for isLiked: Bool) -> [String: Bool] { ["isLiked": isLiked] }

  /// Of several taps made offline, only the last is sent.
  func scope(for isLiked: Bool) -> MutationScope { .latest("like-\(bookID)") }

  /// One edit reaches the book in the feed, in search results and on its own screen.
  func optimisticUpdate(for isLiked: Bool, in cache: inout OptimisticEdits) {
    cache.editRow(Book.self, id: bookID) { book in
      guard book.isLiked != isLiked else { return }
      book.isLiked = isLiked
      book.likes += isLiked ? 1 : -1
    }
  }

  func write(_ book: Book, for isLiked: Bool, to cache: inout CacheWrites) { cache.replaceRow(book) }
}

/// Durable: it is on disk before it is sent, so it outlives the app.
struct AddComment: HttpJsonMutationKey, DurableMutationKey {
  typealias Result = Comment
  static let persistentName: String = "add-comment"

  let bookID: Int
  var url: String { "/books/\(bookID)/comments" }
  var retryLimit: Int { 10 }

  func bodyData(for comment: Comment) -> Comment { comment }

  func scope(for comment: Comment) -> MutationScope { "comments-\(bookID)" }

  func optimisticUpdate(for comment: Comment, in cache: inout OptimisticEdits) {
    cache.insertRow(comment, into: .key(CommentsQuery(bookID: bookID)), at: .end)
  }
}

struct SignIn: HttpJsonMutationKey {
  typealias Result = Session

  var url: String { "/sessions" }
  var usesAuthentication: Bool { false }
  /// Offline it fails, rather than signing in some time later.
  var mutationOptions: MutationOptions { MutationOptions(networkMode: .always) }

  func bodyData(for credentials: Credentials) -> Credentials { credentials }
}

struct RenewSession: HttpJsonMutationKey {
  typealias Result = Session

  var url: String { "/sessions/renewal" }
  var usesAuthentication: Bool { false }

  func bodyData(for refreshToken: String) -> [String: String] { ["refreshToken": refreshToken] }
}
