import BookshelfServer
import QueryTesting
import Testing

@MainActor @Suite(.timeLimit(.minutes(5))) struct ListTests {
  @Test func scrollingLoadsPagesUntilTheEnd() async throws {
    let app = try await RunningApp.signedIn()
    for (rows, requests) in [
      (2..<5, ["GET /feed?after=5 → 200"]), (7..<10, ["GET /feed?after=10 → 200"]), (9..<12, []),
    ] {
      app.host.scroll(to: rows)
      #expect(await app.settle() == requests)
    }
    #expect(app.lines.contains("Candide ♡ 0 >"))
  }

  @Test func otherReadersLikesShowAsTheyHappen() async throws {
    let app = try await RunningApp.signedIn()
    await app.server.like(book: 1, as: "grace")
    app.likes.connect()
    #expect(await app.settle() == ["GET /feed?after=0 → 200"])
    #expect(app.lines.contains("Emma ♡ 1 >"))
    try app.push(#"{"id":1,"title":"Emma","likes":2,"isLiked":false}"#)
    #expect(await app.settle().isEmpty)
    #expect(app.lines.contains("Emma ♡ 2 >"))
  }

  @Test func aFailedPageWaitsForItsButton() async throws {
    let app = try await RunningApp.signedIn()
    await app.server.spoilNext("GET /feed", with: .status(400))
    app.host.scroll(to: 2..<7)
    #expect(await app.settle(for: .seconds(30)) == ["GET /feed?after=5 → 400"])
    #expect(try await app.tap("Load more") == ["GET /feed?after=5 → 200"])
    #expect(app.lines.contains("Persuasion ♡ 0 >"))
  }

  @Test func pullingRefreshesTheFirstPage() async throws {
    let app = try await RunningApp.signedIn()
    await app.server.publish("Villette", by: "Charlotte Brontë")
    await (try app.host.pullToRefresh()).finish()
    #expect(await app.settle() == ["GET /feed?after=0 → 200"])
    #expect(app.lines.starts(with: ["# Feed", "Villette ♡ 0 >", "Emma ♡ 0 >"]))
  }

  @Test func manyNewBooksLeaveAGapThatItsButtonFills() async throws {
    let app = try await RunningApp.signedIn()
    for number in 1...7 { await app.server.publish("Volume \(number)", by: "Anonymous") }
    await (try app.host.pullToRefresh()).finish()
    app.host.scroll(to: 3..<7)
    #expect(await app.settle() == ["GET /feed?after=0 → 200"])
    #expect(app.lines.contains(["Volume 3 ♡ 0 >", "[Show missing books]", "Emma ♡ 0 >"]))

    await app.server.spoilNext("GET /feed", with: .status(400))
    try app.host.tap("Show missing books")
    try await app.settle(until: "[Try the missing books again]")
    try app.host.tap("Try the missing books again")
    try await app.settle(until: "Volume 2 ♡ 0 >")
    #expect(await app.settle() == ["GET /feed?after=15 → 400", "GET /feed?after=15 → 200"])
    #expect(app.lines.contains(["Volume 3 ♡ 0 >", "Volume 2 ♡ 0 >", "Volume 1 ♡ 0 >"]))
  }

  @Test func theSavedFeedIsInTheFirstFrameOffline() async throws {
    let app = try await RunningApp.signedIn()
    try await app.relaunch(isConnected: false)
    #expect(app.lines.starts(with: ["# Feed", "Emma ♡ 0 >"]))
  }

  @Test func searchWaitsForAPauseAndKeepsTheOldResults() async throws {
    let app = try await RunningApp.signedIn()
    #expect(try await app.tap("Search").isEmpty)
    for term in ["m", "mo", "mob"] {
      try app.host.type(term, into: "Title")
      #expect(await app.settle(for: .milliseconds(299)).isEmpty)
    }
    #expect(await app.settle(for: .milliseconds(1)) == ["GET /search?q=mob → 200"])

    try app.host.type("a&b #", into: "Title")
    #expect(app.lines.contains("Moby-Dick ♡ 0 >"))
    #expect(await app.settle(for: .seconds(1)) == ["GET /search?q=a%26b%20%23 → 200"])
    #expect(app.lines.contains("No book matches."))

    try app.host.type(" ", into: "Title")
    #expect(await app.settle(for: .seconds(1)).isEmpty)
    #expect(!app.lines.contains("No book matches."))
  }
}
