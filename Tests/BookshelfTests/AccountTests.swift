import BookshelfServer
import QueryTesting
import Testing

@MainActor @Suite(.timeLimit(.minutes(5))) struct AccountTests {
  @Test func aWrongPasswordIsExplainedAndTheRightOneOpensTheFeed() async throws {
    let app = try await RunningApp()
    #expect(try await app.signIn(password: "nope") == ["POST /sessions → 401"])
    #expect(app.lines.contains("Wrong name or password."))
    #expect(try await app.signIn() == ["POST /sessions → 200", "GET /feed?after=0 → 200"])
    #expect(app.lines.starts(with: ["# Feed", "Emma ♡ 0 >"]))
  }

  @Test func requestsThatMeetAnExpiredTokenShareOneRenewal() async throws {
    let app = try await RunningApp.signedIn()
    await app.server.expireAccessTokens()
    let requests = try await app.tap("Emma")
    #expect(requests.filter { $0.contains("renewal") } == ["POST /sessions/renewal → 200"])
    #expect(app.lines.contains("by Jane Austen"))

    try await app.relaunch(isConnected: true)
    #expect(try await app.tap("Emma").sorted() == ["GET /books/1 → 200", "GET /books/1/comments → 200"])
  }

  @Test func anExpiredSessionKeepsUnsentCommentsForTheSameUser() async throws {
    let app = try await RunningApp.showingEmma()
    app.test.isConnected = false
    try await app.post("Kept")
    await app.server.revokeSessions()
    app.test.isConnected = true
    try await app.settle(until: "Your session has expired.")
    try await app.signIn()
    await app.settle(for: .seconds(5))
    #expect(await app.server.comments(onBook: 1) == ["Kept"])
  }

  @Test func signingOutLeavesNothingForTheNextLaunchOrUser() async throws {
    let app = try await RunningApp.showingEmma()
    try await app.tap("Like")
    app.test.isConnected = false
    try await app.post("Never sent")
    try app.backToFeed()
    // The closed screen's `task` holds its observer until it has ended, and an observed entry would stay, empty.
    try await app.settle { app.test.client.queryCache.queries().count { $0.observerCount > 0 } == 1 }
    try app.host.tap("Sign out")
    try await app.settle(until: "Name: <>")
    #expect(app.test.client.queryCache.queries().isEmpty)

    try await app.relaunch(isConnected: true)
    #expect(try await app.signIn() == ["POST /sessions → 200", "GET /feed?after=0 → 200"])
    #expect(await app.server.comments(onBook: 1).isEmpty)
    try app.host.tap("Sign out")
    try await app.settle(until: "Name: <>")
    try await app.signIn(as: "grace")
    #expect(app.lines.contains("Emma ♡ 1 >"))
  }
}
