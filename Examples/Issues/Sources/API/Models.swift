import Foundation
import QueryHTTP

/// As an entity, a user has the same name in every issue and comment.
struct User: Codable, Hashable, QueryEntity {
  let id: Int
  let login: String
  var fullName: String

  var name: String { fullName.isEmpty ? login : fullName }
}

struct Issue: Codable, Hashable, QueryEntity {
  enum State: String, Codable, CaseIterable { case open, closed }

  /// What Gitea's addresses know an issue by. It is a local id until Gitea has the issue.
  let number: ServerID<Int>
  var title: String = ""
  var body: String = ""
  var state: State = .open
  var user: User
  var assets: [Attachment] = []

  var id: ServerID<Int> { number }
  var reference: String { number.value.map { "#\($0)" } ?? "New" }

  func mappingEntities(_ map: EntityMap) -> Issue { map(self, at: \.user) }
}

struct IssuePage: Codable, Equatable, RowContainer {
  var rows: [Issue]
  /// The address of the next page, if there is one.
  let next: String?
}

struct Comment: Codable, Hashable, QueryEntity {
  let id: ServerID<Int>
  let body: String
  var user: User

  func mappingEntities(_ map: EntityMap) -> Comment { map(self, at: \.user) }
}

struct Attachment: Codable, Hashable {
  let name: String
  /// Nil until Gitea has the file.
  var size: Int?
}

struct Credentials {
  var login: String = ""
  var password: String = ""
}

struct Session: Codable {
  let login: String
  let token: String
}

/// The body of Gitea's reply to a request that it refuses.
struct Refusal: Decodable {
  let message: String

  init?(_ body: Data?) {
    guard let body, let decoded = try? JSONDecoder().decode(Self.self, from: body) else { return nil }
    self = decoded
  }
}
