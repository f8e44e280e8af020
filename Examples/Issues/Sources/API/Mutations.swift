import Foundation
import QueryHTTP
import QueryPersistence

// The first four are durable: they wait for the network, outlive the app, and are sent in order.

struct CreateIssue: HttpJsonMutationKey, DurableMutationKey, CreatingMutationKey {
  typealias Result = Issue
  static let persistentName: String = "create-issue"

  let repository: String
  var url: String { "/repos/\(repository)/issues" }
  var retryLimit: Int { 5 }

  func bodyData(for draft: Issue) -> [String: String] { ["title": draft.title, "body": draft.body.marked] }

  func optimisticUpdate(for draft: Issue, in cache: inout OptimisticEdits) {
    cache.insertRow(draft, into: .key(IssuesQuery(repository: repository, state: .open)), at: .start)
    cache.edit(IssueQuery(repository: repository, number: draft.number), default: draft) { _ in }
  }

  func alreadyApplied(_ draft: Issue) async throws -> Issue? {
    try await AuthoredQuery(repository: repository, login: draft.user.login).run().first(where: \.body.isMarked)
  }
}

struct AddComment: HttpJsonMutationKey, DurableMutationKey, CreatingMutationKey {
  typealias Result = Comment
  static let persistentName: String = "add-comment"

  let comments: CommentsQuery
  var url: String { comments.url }
  var retryLimit: Int { 5 }

  func bodyData(for draft: Comment) -> [String: String] { ["body": draft.body.marked] }

  /// With a default, the comment also shows on a list that has never loaded.
  func optimisticUpdate(for draft: Comment, in cache: inout OptimisticEdits) {
    cache.edit(comments, default: []) { $0.append(draft) }
  }

  func alreadyApplied(_ draft: Comment) async throws -> Comment? {
    try await comments.run().first(where: \.body.isMarked)
  }
}

/// The store keeps a copy of the file until Gitea has it.
struct AttachFile: HttpMutationKey, DurableMutationKey {
  typealias Result = Attachment
  static let persistentName: String = "attach-file"

  let issue: IssueQuery
  var url: String { "\(issue.url)/assets" }
  var retryLimit: Int { 5 }

  func bodyData(for file: QueryFile) -> MultipartForm { [.file("attachment", file)] }

  func optimisticUpdate(for file: QueryFile, in cache: inout OptimisticEdits) {
    let attachment = Attachment(name: file.url.lastPathComponent)
    cache.editRow(Issue.self, id: issue.number) { $0.assets.append(attachment) }
  }

  /// An attachment has no text to mark, so its name and size have to do.
  func alreadyApplied(_ file: QueryFile) async throws -> Attachment? {
    let size = try file.url.resourceValues(forKeys: [.fileSizeKey]).fileSize
    return try await issue.run().assets.last { $0.name == file.url.lastPathComponent && $0.size == size }
  }
}

/// Closes or reopens an issue. Twice equals once, so it needs no `alreadyApplied`.
struct SetState: HttpJsonMutationKey, DurableMutationKey {
  typealias Result = Issue
  static let persistentName: String = "set-state"

  let repository: String
  let state: Issue.State
  var method: HTTPMethod { .patch }
  var retryLimit: Int { 5 }

  func url(for issue: Issue) -> String { "/repos/\(repository)/issues/\(issue.number)" }
  func bodyData(for issue: Issue) -> [String: Issue.State] { ["state": state] }

  func optimisticUpdate(for issue: Issue, in cache: inout OptimisticEdits) {
    cache.removeRow(Issue.self, id: issue.id, in: .key(IssuesQuery(repository: repository, state: issue.state)))
    cache.insertRow(issue, into: .key(IssuesQuery(repository: repository, state: state)), at: .start)
    cache.editRow(Issue.self, id: issue.id) { $0.state = state }
  }
}

struct Rename: HttpJsonMutationKey {
  struct Settings: Decodable { let fullName: String }
  typealias Result = Settings

  var url: String { "/user/settings" }
  var method: HTTPMethod { .patch }

  func bodyData(for user: User) -> [String: String] { ["full_name": user.fullName] }

  /// One edit reaches the user in every issue and comment.
  func optimisticUpdate(for user: User, in cache: inout OptimisticEdits) {
    cache.editRow(User.self, id: user.id) { $0.fullName = user.fullName }
  }

  func write(_ settings: Settings, for user: User, to cache: inout CacheWrites) {
    cache.replaceRow(User(id: user.id, login: user.login, fullName: settings.fullName))
  }
}

/// Trades a password for a token.
struct SignIn: HttpJsonMutationKey {
  struct Request: Encodable {
    /// Gitea wants a new name for each token.
    let name: String = "Issues \(UUID())"
    let scopes: [String] = ["write:issue", "write:user"]
  }

  struct Token: Decodable { let sha1: String }
  typealias Result = Token

  var usesAuthentication: Bool { false }
  /// Offline it fails, rather than signing in some time later.
  var mutationOptions: MutationOptions { MutationOptions(networkMode: .always) }

  func url(for credentials: Credentials) -> String { "/users/\(segment: credentials.login)/tokens" }
  func bodyData(for credentials: Credentials) -> Request { Request() }

  func prepare(_ request: inout HTTPRequest, for credentials: Credentials) {
    request.headers["Authorization"] =
      "Basic " + Data("\(credentials.login):\(credentials.password)".utf8).base64EncodedString()
  }
}
