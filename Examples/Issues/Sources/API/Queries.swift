import Foundation
import QueryHTTP
import QueryPersistence

/// Gitea names each next page in the `Link` header.
struct IssuesQuery: HttpInfiniteQueryKey, PersistentQueryKey {
  static let persistentName: String = "issues"

  let repository: String
  let state: Issue.State
  var initialPageParam: String { "/repos/\(repository)/issues?type=issues&state=\(state)&limit=10" }

  func url(for page: String) -> String { page }
  func nextPageParam(after page: IssuePage, param: String) -> String? { page.next }

  func decode(_ response: HTTPResponse) throws -> IssuePage {
    IssuePage(rows: try response.decode(), next: response.link("next")?.absoluteString)
  }
}

/// With a local number, this and the next wait until the issue has been created.
struct IssueQuery: HttpQueryKey, PersistentQueryKey {
  typealias Result = Issue
  static let persistentName: String = "issue"

  let repository: String
  let number: ServerID<Int>
  var url: String { "/repos/\(repository)/issues/\(number)" }
}

struct CommentsQuery: HttpQueryKey, PersistentQueryKey {
  typealias Result = [Comment]
  static let persistentName: String = "comments"

  let repository: String
  let issue: ServerID<Int>
  var url: String { "/repos/\(repository)/issues/\(issue)/comments" }
}

struct MeQuery: HttpQueryKey, PersistentQueryKey {
  typealias Result = User
  static let persistentName: String = "me"

  var url: String { "/user" }
  var queryOptions: QueryOptions { QueryOptions(staleTime: .minutes(5)) }
}

/// The newest issues of one author, open or closed.
struct AuthoredQuery: HttpQueryKey {
  typealias Result = [Issue]

  let repository: String
  let login: String
  var url: String { "/repos/\(repository)/issues?type=issues&state=all&limit=50" }
  var queryItems: [URLQueryItem] { [URLQueryItem(name: "created_by", value: login)] }
}
