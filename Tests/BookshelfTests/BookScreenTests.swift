import Bookshelf
import BookshelfServer
import HeadlessHost
import QueryTesting
import Testing

@MainActor @Suite(.timeLimit(.minutes(5))) struct BookScreenTests {
  @Test func itIsSeededFromTheListAndAsksForTheAuthorAfterTheBook() async throws {
    let app = try await RunningApp.signedIn()
    try app.host.tap("Emma")
    #expect(app.lines.starts(with: ["# Emma", "[Like 0]"]))
    #expect(await app.settle().filter { !$0.contains("comments") } == ["GET /books/1 → 200", "GET /authors/1 → 200"])
    #expect(app.lines.starts(with: ["# Emma", "by Jane Austen", "[Like 0]"]))
  }

  @Test func aRevisitShowsTheCacheAndRefreshes() async throws {
    let app = try await RunningApp.showingEmma()
    try app.backToFeed()
    await app.server.like(book: 1, as: "grace")
    try app.host.tap("Emma")
    #expect(app.lines.starts(with: ["# Emma", "by Jane Austen", "[Like 0]"]))
    #expect(await app.settle().sorted() == ["GET /books/1 → 200", "GET /books/1/comments → 200"])
    #expect(app.lines.contains("[Like 1]"))
  }

  @Test func theFeedFollowsWhatABooksScreenFetched() async throws {
    let app = try await RunningApp.signedIn()
    await app.server.like(book: 1, as: "grace")
    try await app.openEmma()
    try app.backToFeed()
    #expect(await app.settle().isEmpty)
    #expect(app.lines.contains("Emma ♡ 1 >"))
  }

  @Test func aBookKeepsItsAuthorWhenTheFeedRefreshes() async throws {
    let app = try await RunningApp.showingEmma()
    try app.backToFeed()
    await app.server.like(book: 1, as: "grace")
    await (try app.host.pullToRefresh()).finish()
    await app.settle()
    try app.host.tap("Emma")
    #expect(app.lines.starts(with: ["# Emma", "by Jane Austen", "[Like 1]"]))
  }

  @Test func aLikeShowsAtOnceAndReachesTheFeedWithoutARefetch() async throws {
    let app = try await RunningApp.showingEmma()
    try app.host.tap("Like")
    #expect(app.lines.contains("[Unlike 1]"))
    #expect(await app.settle() == ["PUT /books/1/like → 200"])
    try app.backToFeed()
    #expect(await app.settle().isEmpty)
    #expect(app.lines.contains("Emma ♥ 1 >"))
  }

  @Test func aRefusedLikeRollsBack() async throws {
    let app = try await RunningApp.showingEmma()
    await app.server.spoilNext("PUT /books/1/like", with: .status(403))
    try await app.tap("Like")
    #expect(app.lines.contains("[Like 0]") && app.lines.contains("Your like was not saved."))
  }

  @Test func ofSeveralTapsOfflineOnlyTheLastIsSent() async throws {
    let app = try await RunningApp.showingEmma()
    app.test.isConnected = false
    for button in ["Like", "Unlike", "Like"] { try await app.tap(button) }
    app.test.isConnected = true
    #expect(await app.settle().filter { $0.hasPrefix("PUT") } == ["PUT /books/1/like → 200"])
    #expect(app.lines.contains("[Unlike 1]"))
  }

  @Test func commentsWrittenOfflineAreSentInOrderAfterARelaunch() async throws {
    let app = try await RunningApp.showingEmma()
    app.test.isConnected = false
    for text in ["First", "Second"] { #expect(try await app.post(text).isEmpty) }
    try await app.relaunch(isConnected: false)
    try await app.openEmma()
    #expect(app.lines.contains(["First (not sent yet)", "Second (not sent yet)"]))
    #expect(app.lines.contains("Changes waiting to be sent: 2"))

    app.test.isConnected = true
    await app.settle()
    #expect(await app.server.comments(onBook: 1) == ["First", "Second"])
    #expect(app.lines.contains(["## Comments", "First", "Second"]))
    #expect(!app.lines.contains { $0.hasPrefix("Changes waiting") })
  }

  @Test func aCommentWhoseReplyIsLostIsPostedOnce() async throws {
    let app = try await RunningApp.showingEmma()
    await app.server.spoilNext("POST /books/1/comments", with: .lostReply)
    #expect(try await app.post("Once") == ["POST /books/1/comments → reply lost"])
    #expect(await app.settle(for: .seconds(1)).first == "POST /books/1/comments → 200")
    #expect(await app.server.comments(onBook: 1) == ["Once"])
    #expect(app.lines.filter { $0.hasPrefix("Once") } == ["Once"])
  }

  @Test func aRefusedCommentIsKeptAndCanBeSentAgain() async throws {
    let app = try await RunningApp.showingEmma()
    await app.server.spoilNext("POST /books/1/comments", with: .status(403))
    try await app.post("Mine")
    await app.settle(for: .seconds(1))
    try await app.settle(until: "Not posted: Mine [Send again] [Discard]")
    try await app.tap("Send again")
    await app.settle(for: .seconds(1))
    #expect(await app.server.comments(onBook: 1) == ["Mine"])
  }

  #if DEBUG
    @Test func thePreviewsShowEachState() async throws {
      let host = ViewHost { CommentsPreviews.previews }
      while !host.lines.contains("The server is down.") || !host.lines.contains("A fine book.") {
        try Task.checkCancellation()
        await host.settle()
      }
      #expect(host.lines.starts(with: ["## Comments", "(loading)"]))
    }
  #endif
}
