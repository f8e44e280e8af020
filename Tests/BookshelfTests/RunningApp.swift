import BookshelfServer
import Foundation
import HeadlessHost
import QueryHTTP
import QueryPersistence
import QueryTesting
import Testing

@testable import Bookshelf

/// The example app on virtual time, with a real server and a real store.
@MainActor final class RunningApp {
  let server = BookshelfServer()
  let host = ViewHost(visibleRows: 0..<3) {}
  let directory = FileManager.default.temporaryDirectory.appendingPathComponent("bookshelf-test-\(UUID())")
  private(set) var test = TestQueryClient()
  private let address: String

  var lines: [String] { host.lines }

  /// Played by hand, as settling would wait for a real stream to end.
  var likes: LiveStub { test.stubs.play(LikeEvents()) }

  init() async throws {
    address = try await server.start()
    launch()
  }

  deinit { try? FileManager.default.removeItem(at: directory) }

  static func signedIn() async throws -> RunningApp {
    let app = try await RunningApp()
    try await app.signIn()
    return app
  }

  static func showingEmma() async throws -> RunningApp {
    let app = try await signedIn()
    try await app.openEmma()
    return app
  }

  /// Opens a book, with all of its rows on screen.
  func openEmma() async throws {
    try host.tap("Emma")
    host.scroll(to: 0..<20)
    await settle()
  }

  func backToFeed() throws {
    host.scroll(to: 0..<3)
    try host.goBack()
  }

  /// Quits, and shows the first frame of a new launch.
  func relaunch(isConnected: Bool) async throws {
    host.close()
    try await test.client.store?.close()
    host.scroll(to: 0..<3)
    await test.settle()
    test = TestQueryClient(date: test.clock.date)
    test.isConnected = isConnected
    launch()
  }

  /// Lets the app finish what it is doing, and returns the requests that the server has seen since the last call.
  @discardableResult func settle(for duration: Duration = .zero) async -> [String] {
    await host.settle { await test.settle() }
    await test.advance(by: duration)
    await host.settle { await test.settle() }
    #expect(host.problems.isEmpty)
    return await server.takeLog()
  }

  /// For work in the app's own tasks, which settling cannot see.
  func settle(until line: String) async throws { try await settle { lines.contains(line) } }

  func settle(until isDone: () -> Bool) async throws {
    while !isDone() {
      try Task.checkCancellation()
      await host.settle { await test.settle() }
    }
  }

  @discardableResult func tap(_ name: String) async throws -> [String] {
    try host.tap(name)
    return await settle()
  }

  @discardableResult func signIn(as user: String = "ada", password: String = "books") async throws -> [String] {
    try host.type(user, into: "Name")
    try host.type(password, into: "Password")
    return try await tap("Sign in")
  }

  @discardableResult func post(_ comment: String) async throws -> [String] {
    try host.type(comment, into: "Comment")
    return try await tap("Post")
  }

  /// Pushes an event as the server's stream of likes would.
  func push(_ json: String) throws { try likes.write { try LikeEvents().write(ServerEvent(data: json), to: &$0) } }

  private func launch() {
    _ = likes
    host.show { RootView(account: Account(server: address, directory: directory, client: test.client)) }
  }
}
