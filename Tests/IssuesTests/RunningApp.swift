import Foundation
import HeadlessHost
import Issues
import QueryHTTP
import QueryPersistence
import QueryTesting
import Testing

/// The example app on virtual time, with a real Gitea and a real store.
@MainActor final class RunningApp {
  let host = ViewHost(visibleRows: 0..<20) {}
  private(set) var test = TestQueryClient()
  private let gitea: Gitea
  private let log = Locked<[String]>([])

  var lines: [String] { host.lines }
  var documents: URL { directory.appending(path: "Documents") }
  private var directory: URL { Gitea.scratch.appending(path: gitea.name) }

  /// Launches the app with whatever an earlier launch for this repository has saved.
  init(_ gitea: Gitea) throws {
    self.gitea = gitea
    try FileManager.default.createDirectory(at: documents, withIntermediateDirectories: true)
    launch()
  }

  static func signedIn(to gitea: Gitea) async throws -> RunningApp {
    let app = try RunningApp(gitea)
    try await app.signIn()
    return app
  }

  /// Quits, and shows the first frame of a new launch.
  func relaunch(isConnected: Bool) async throws {
    host.close()
    try await test.client.store?.close()
    await test.settle()
    test = TestQueryClient(date: test.clock.date)
    test.isConnected = isConnected
    launch()
  }

  /// Lets the app finish what it is doing, and returns its requests since the last call, each with its status.
  @discardableResult func settle() async -> [String] {
    await host.settle { await test.settle() }
    #expect(host.problems.isEmpty && test.client.store?.problems.isEmpty != false)
    return log.exchange(\.self, with: [])
  }

  @discardableResult func tap(_ name: String) async throws -> [String] {
    try host.tap(name)
    return await settle()
  }

  func signIn(as user: String? = nil, password: String = Gitea.password) async throws {
    try host.type(user ?? gitea.owner, into: "User")
    try host.type(password, into: "Password")
    try await tap("Sign in")
  }

  /// The store closes in a task of the app's own, which the client does not wait for.
  func signOut() async throws {
    try host.tap("Sign out")
    repeat {
      try Task.checkCancellation()
      #expect(await settle().isEmpty)
    } while !lines.contains("User: <>")
  }

  func create(_ title: String) async throws {
    try await tap("New issue")
    try host.type(title, into: "Title")
    try host.type("On \(title)", into: "Description")
    try await tap("Create")
  }

  func post(_ comment: String) async throws {
    try host.type(comment, into: "Comment")
    try await tap("Post")
  }

  private func launch() {
    let account = Account(
      server: Gitea.url, repository: gitea.repository, directory: directory, documents: documents, client: test.client)
    let prefix = "/api/v1/repos/\(gitea.repository)"
    test.client.http.middleware = [
      HTTPMiddleware { [log] request, next in
        let response = try await next(request)
        let line = "\(request.method) \(request.url.path.trimmingPrefix(prefix)) \(response.status)"
        log.withLock { $0.append(line) }
        return response
      }
    ]
    host.show { RootView(account: account) }
  }
}
