import Foundation
import SwiftUIQuery

struct Book: Codable, Hashable, Identifiable {
  let id: Int
  let title: String
  var likes: Int
  var isLiked: Bool
  /// Lists leave this out.
  var authorID: Int?
}

/// As a `RowContainer`, its books are reached by `editRow` and flattened by `rows`.
struct FeedPage: Codable, Equatable, RowContainer {
  var rows: [Book]
  /// The cursor of the next page, if there is one.
  let next: Int?
}

struct Author: Codable, Equatable {
  let name: String
}

struct Comment: Codable, Equatable, Identifiable {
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
