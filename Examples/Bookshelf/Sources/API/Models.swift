import Foundation
import SwiftUIQuery

/// As an entity, a book is the same in the feed, in search results and on its own screen, whichever fetched it last.
struct Book: Codable, Hashable, QueryEntity {
  let id: Int
  let title: String
  var likes: Int
  var isLiked: Bool
  /// Lists leave this out.
  var authorID: Int?

  func merging(_ newer: Book) -> Book {
    var book = newer
    book.authorID = newer.authorID ?? authorID
    return book
  }
}

/// As a `RowContainer`, its books follow their other copies, and `rows` flattens its pages.
struct FeedPage: Codable, Equatable, RowContainer {
  var rows: [Book]
  /// The cursor of the next page, if there is one.
  let next: Int?
}

struct Author: Codable, Equatable {
  let name: String
}

struct Comment: Codable, Equatable, QueryEntity {
  /// Chosen by the app, so that the row keeps its identity when the server's copy replaces it.
  let id: UUID
  let text: String
  /// Nil until the server has the comment.
  var postedAt: Date?
}

struct Credentials: Encodable {
  var user: String = ""
  var password: String = ""
}

struct Session: Codable {
  let user: String
  let accessToken: String
  let refreshToken: String
}
