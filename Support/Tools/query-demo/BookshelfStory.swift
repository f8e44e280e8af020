#if os(Linux)
  import Bookshelf
  import BookshelfServer
  import Foundation
  import HeadlessHost
  import QueryPersistence

  /// A reader's session with the example app, over real sockets and a real store.
  @MainActor final class BookshelfStory {
    /// Few enough that the feed does not reach for its second page.
    private static let topRows: Range<Int> = 0..<3

    private let server: BookshelfServer
    private let address: String
    private let directory: URL = FileManager.default.temporaryDirectory.appendingPathComponent("bookshelf-\(UUID())")
    private let network: NetworkMonitor = NetworkMonitor(isConnected: true)
    private let host: ViewHost = ViewHost {}
    private var client: QueryClient?

    init(server: BookshelfServer, address: String) {
      self.server = server
      self.address = address
    }

    func play() async throws {
      defer { try? FileManager.default.removeItem(at: directory) }
      try await signIn()
      try await browse()
      try await openBook()
      try await hearOfLike()
      try await revisitBook()
      try await like()
      try await commentOffline()
      try await search()
      try await catchUp()
      try await signOut()
    }

    private func signIn() async throws {
      chapter("Signing in")
      launch()
      try host.type("ada", into: "Name")
      try host.type(BookshelfServer.password, into: "Password")
      await show()
      try host.tap("Sign in")
      let requests = try await show(once: "Emma ♡ 0 >")
      try check(
        "the feed loaded one page, and the stream of likes is open",
        Set(requests) == ["POST /sessions → 200", "GET /feed?after=0 → 200", "GET /likes → 200"])
    }

    private func browse() async throws {
      chapter("Scrolling loads a page, and pulling refreshes the feed")
      host.scroll(to: 2..<7)
      try check("the next page came by itself", await show(once: "Persuasion ♡ 0 >") == ["GET /feed?after=5 → 200"])
      host.scroll(to: Self.topRows)
      await server.publish("Villette", by: "Charlotte Brontë")
      await (try host.pullToRefresh()).finish()
      try check("a new book tops the feed", await show(once: "Villette ♡ 0 >") == ["GET /feed?after=0 → 200"])
    }

    private func openBook() async throws {
      chapter("A book: seeded from the list, shared by two views, and a failure retried")
      await server.spoilNext("GET /authors/1", with: .status(503))
      try openEmma()
      try checkNow("the first frame has the list's copy", shows: "# Emma", "[Like 0]")
      let requests = try await show(once: "by Jane Austen")
      try check("the screen and its like button share one request", requests.count { $0.contains("/books/1 ") } == 1)
      try check(
        "the author was asked for after the book, and again after a 503",
        requests.filter { !$0.contains("comments") }
          == ["GET /books/1 → 200", "GET /authors/1 → 503", "GET /authors/1 → 200"])
    }

    private func hearOfLike() async throws {
      chapter("Another reader's like is pushed")
      try backToFeed()
      await server.like(book: 1, as: "grace")
      try check("it took no request", await show(once: "Emma ♡ 1 >").isEmpty)
    }

    private func revisitBook() async throws {
      chapter("A revisit shows cached data at once, and refreshes it")
      try openEmma()
      try checkNow("the first frame is complete", shows: "by Jane Austen", "[Like 1]")
      let requests = try await show(once: "[Like 1]")
      try check(
        "the book was asked for, and the author is still fresh",
        requests.contains("GET /books/1 → 200") && !requests.joined().contains("authors"))
    }

    private func like() async throws {
      chapter("A like shows at once, although the token has expired")
      await server.expireAccessTokens()
      try host.tap("Like")
      try checkNow("it is on screen before any reply", shows: "[Unlike 2]")
      try check(
        "the token was renewed, and the like sent again",
        await show(once: "[Unlike 2]")
          == ["PUT /books/1/like → 401", "POST /sessions/renewal → 200", "PUT /books/1/like → 200"])
    }

    private func commentOffline() async throws {
      chapter("A comment is written offline, and sent after a relaunch")
      network.isConnected = false
      try host.type("A fine book.", into: "Comment")
      try host.tap("Post")
      try checkNow("it waits on the screen", shows: "A fine book. (not sent yet)")
      say("The app quits, and starts again, still offline.")
      try await quit()
      launch()
      try checkNow("the first frame has the saved feed", shows: "Emma ♥ 2 >")
      try openEmma()
      say("The network returns.")
      network.isConnected = true
      let requests = try await show(once: "A fine book.")
      try check("the saved author is still fresh", !requests.joined().contains("authors"))
      try check("the server has the comment, once", await server.comments(onBook: 1) == ["A fine book."])
    }

    private func search() async throws {
      chapter("Searching as you type")
      try backToFeed()
      try host.tap("Search")
      for term in ["m", "mo", "mob"] { try host.type(term, into: "Title") }
      let searches = try await show(once: "Moby-Dick ♡ 0 >").filter { $0.contains("/search") }
      try check("three keystrokes made one request", searches == ["GET /search?q=mob → 200"])
    }

    private func catchUp() async throws {
      chapter("Many new books: one request, and a gap above the old ones")
      try host.tap("Feed")
      for title in ["Ivanhoe", "Kim", "Nostromo", "Shirley", "Cranford", "Erewhon"] {
        await server.publish(title, by: "Various")
      }
      await (try host.pullToRefresh()).finish()
      host.scroll(to: 2..<8)
      try check("the old rows stayed", await show(once: "[Show missing books]") == ["GET /feed?after=0 → 200"])
      try host.tap("Show missing books")
      try check("one more page closed the gap", await show(once: "Ivanhoe ♡ 0 >") == ["GET /feed?after=15 → 200"])
    }

    private func signOut() async throws {
      chapter("Signing out")
      try host.tap("Sign out")
      try await show(once: "Name: <>")
      try check("the cache is empty", client?.queryCache.queries().isEmpty == true)
    }

    /// Closing the store stands for the end of the process, which gives up the right to send the outbox.
    private func quit() async throws {
      host.close()
      try await client?.store?.close()
    }

    private func launch() {
      host.scroll(to: Self.topRows)
      let client = QueryClient(network: network)
      self.client = client
      host.show { RootView(account: Account(server: address, directory: directory, client: client)) }
    }

    private func openEmma() throws {
      try host.tap("Emma")
      host.scroll(to: 0..<20)
    }

    private func backToFeed() throws {
      host.scroll(to: Self.topRows)
      try host.goBack()
    }

    /// Prints and judges the screen without suspending, so that no reply can have come in.
    private func checkNow(_ claim: String, shows lines: String...) throws {
      printScreen(host.lines, beside: [], heading: "")
      try check(claim, lines.allSatisfy(host.lines.contains))
    }

    /// Prints the screen once it has a line and all work has ended. Returns the requests since the last screen.
    @discardableResult private func show(once line: String) async throws -> [String] {
      do {
        try await wait(for: "\"\(line)\"") {
          host.lines.contains(line) && client?.fetchingCount() == 0 && client?.mutationCache.pending().isEmpty == true
            && client?.liveConnections.contains { $0.status == .connecting } == false
        }
      } catch {
        await show()
        throw error
      }
      return await show()
    }

    @discardableResult private func show() async -> [String] {
      let lines = host.lines
      let requests = await server.takeLog()
      printScreen(lines, beside: requests, heading: "The server saw:")
      return requests
    }
  }
#endif
