import Combine
import Foundation
import QueryHTTP
import QueryPersistence

/// Who is signed in to which repository. It gives the client its server, its token and that user's store.
@MainActor public final class Account: ObservableObject {
  @Published private(set) var session: Session?
  /// Such as `ada/notes`.
  let repository: String
  let client: QueryClient
  private let directory: URL
  private let documentsFolder: URL

  /// A real app uses the Keychain; a file lets this one run on Linux too.
  private var sessionFile: URL { directory.appendingPathComponent("session.json") }

  /// Resumes the session that is saved in `directory`, if there is one.
  public init(server: String, repository: String, directory: URL, documents: URL, client: QueryClient = QueryClient()) {
    self.repository = repository
    self.directory = directory
    documentsFolder = documents
    self.client = client
    client.http = HTTPConfiguration(
      baseURL: "\(server)/api/v1", authentication: HTTPAuthentication { [weak self] in await self?.session?.token },
      decoder: .http(keys: .convertFromSnakeCase))
    if let saved = try? JSONDecoder().decode(Session.self, from: Data(contentsOf: sessionFile)) { begin(saved) }
  }

  /// The files that can be attached.
  func documents() -> [URL] {
    let names = (try? FileManager.default.contentsOfDirectory(atPath: documentsFolder.path)) ?? []
    return names.sorted().map { documentsFolder.appendingPathComponent($0) }
  }

  func signIn(_ session: Session) {
    begin(session)
    // If this fails, the user only has to sign in again at the next launch.
    try? FileManager.default.createDirectory(atPath: directory.path, withIntermediateDirectories: true)
    try? JSONEncoder().encode(session).write(to: sessionFile, options: .atomic)
  }

  /// What has not been sent stays on disk until the same user signs in again.
  func signOut() async {
    try? FileManager.default.removeItem(atPath: sessionFile.path)
    // The store is detached and memory is cleared even if this last write fails.
    try? await client.store?.close()
    session = nil
  }

  private func begin(_ session: Session) {
    self.session = session
    // Issues are numbered for each repository, so each has a store of its own.
    client.persist(
      account: "\(session.login) \(repository)", in: directory,
      mutations: [CreateIssue.self, AddComment.self, AttachFile.self, SetState.self])
  }
}
