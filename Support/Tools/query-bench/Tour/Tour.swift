#if os(Linux)
  import Foundation
  import QueryPersistence

  /// A day with a feed app, for what it costs the main thread. It has a process of its own, whose memory it measures.
  @MainActor struct Tour {
    /// What the app has saved, and how many likes it queues. The rest of what its user does is the same at any size.
    struct Size {
      let scale: Int

      var pages: Int { 50 * scale }
      var entries: Int { 2000 * scale }
      var queued: Int { 100 * scale }

      /// No two likes are of one post, and the first is of the top one.
      func likedID(_ index: Int) -> Int { scatter(index, pages * 20) }
    }

    private static let scrolledPages: Int = 20
    private static let onlineLikes: Int = 50
    private static let pushes: Int = 200

    private let size: Size
    private let folder: URL
    private let thread: MainThread

    /// Prints the figures of one tour. Its arguments are the scale, and a folder that ``save(_:in:)`` has filled.
    static func main(_ arguments: [String]) -> Never {
      let (size, thread) = (Size(scale: max(1, arguments.first.flatMap { Int($0) } ?? 1)), MainThread())
      Task {
        do {
          let folder = Workload.scratch
          if let saved = arguments.dropFirst().first {
            try FileManager.default.copyItem(at: URL(fileURLWithPath: saved), to: folder)
          } else {
            try await save(size, in: folder)
          }
          let figures = try await Tour(size: size, folder: folder, thread: thread).run()
          try FileManager.default.removeItem(at: folder)
          try Bench.write(json: figures)
          exit(0)
        } catch { Bench.fail(with: error) }
      }
      thread.run()
    }

    /// Leaves what an earlier launch would have: the feed, and a detail entry for each of some posts.
    nonisolated static func save(_ size: Size, in folder: URL) async throws {
      let (client, store) = FeedApp.open(folder, isOnline: false)
      let pages = Array(0..<size.pages)
      client.setQueryData(FeedKey(), data: InfiniteData(pages: pages.map(PostPage.init), pageParams: pages))
      for id in 0..<size.entries { client.setQueryData(DetailKey(id: id), data: Post(id: id)) }
      try await store.close()
    }

    private func run() async throws -> [String: Double] {
      let posts = (size.pages + Self.scrolledPages) * 20 + size.entries
      let jsonBytes = Double(try JSONEncoder().encode(Post(id: posts / 2)).count * posts)
      let memoryBefore = try residentBytes()
      try await firstLaunch()
      try await relaunch()
      try check(FeedServer.pageRequests.take(), is: Self.scrolledPages, "the number of requests for pages")

      var figures = ["memory_ratio": (try peakResidentBytes() - memoryBefore) / jsonBytes]
      for (phase, cost) in thread.costs {
        (figures["\(phase)_total"], figures["\(phase)_longest"]) = (cost.total, cost.longestTurn)
        figures["total", default: 0] += cost.total
        let longest = phase.hasSuffix("first_frame") ? "first_frame" : "longest_stall"
        figures[longest] = max(figures[longest] ?? 0, cost.longestTurn)
      }
      return figures
    }

    private func firstLaunch() async throws {
      let app = try await launch("cold", isOnline: true, pages: size.pages, likesOfTopPost: 0)
      try await readEntries(of: app)
      try await scroll(app)

      await begin("likes")
      for index in 0..<Self.onlineLikes {
        app.like.mutate(parameter: size.likedID(size.queued + index))
        await thread.frame { !app.like.isPending }
      }
      try await checkLikes(in: app, count: Self.onlineLikes)
      try await push(to: app)

      await begin("queueing")
      app.client.network.isConnected = false
      for index in 0..<size.queued {
        app.like.mutate(parameter: size.likedID(index))
        await thread.frame()
      }
      try await checkLikes(in: app, count: Self.onlineLikes + size.queued)
      try await app.store.close()
      try check(app.store.problems.count, is: 0, "the number of the store's problems")
    }

    private func relaunch() async throws {
      let app = try await launch("relaunch", isOnline: false, pages: size.pages + Self.scrolledPages, likesOfTopPost: 1)
      try check(app.store.outbox.count, is: size.queued, "the length of the outbox")
      try await checkLikes(in: app, count: Self.onlineLikes + size.queued)

      await begin("drain")
      app.client.network.isConnected = true
      await Task.detached { [store = app.store] in _ = await store.outboxUpdates.first(where: \.isEmpty) }.value
      try await checkLikes(in: app, count: Self.onlineLikes + size.queued)
      try await app.store.close()
      try check(app.store.problems.count, is: 0, "the number of the store's problems")
    }

    /// Starts the app, and waits until its feed has all the saved pages.
    private func launch(_ name: String, isOnline: Bool, pages: Int, likesOfTopPost: Int) async throws -> FeedApp {
      await begin("\(name)_first_frame")
      let app = FeedApp(folder: folder, isOnline: isOnline)
      thread.draw = { [weak app] in app?.draw() }
      await begin("\(name)_rest")
      try check(app.rows.first { $0.id == 0 }?.likes, is: likesOfTopPost, "the top post's likes in the first frame")
      await thread.frame { app.rows.count >= pages * 20 }
      return app
    }

    /// The entries come into memory, as over a long session.
    private func readEntries(of app: FeedApp) async throws {
      let found = await Task.detached { [client = app.client, entries = size.entries] in
        (0..<entries).count { client.getQueryData(DetailKey(id: $0)) != nil }
      }.value
      try check(found, is: size.entries, "the number of saved entries")
    }

    /// Loads more pages, and opens one post after each.
    private func scroll(_ app: FeedApp) async throws {
      await begin("scrolling")
      for page in 0..<Self.scrolledPages {
        try await app.feed.fetchNextPage()
        await thread.frame()
        let detail = QueryObserver(client: app.client, request: QueryRequest(DetailKey(id: page * 20)))
        detail.subscribe()
        try check(detail.data?.id, is: page * 20, "the post that was opened")
        await thread.frame()
      }
      try check(app.rows.count, is: (size.pages + Self.scrolledPages) * 20, "the number of rows")
    }

    /// Each push is drawn before the next comes. One in ten is a new post, and one in fifty a renamed author.
    private func push(to app: FeedApp) async throws {
      await begin("pushes")
      for index in 0..<Self.pushes {
        let drawCount = app.drawCount
        Task.detached { [size] in
          var post = Post(id: index % 10 == 0 ? 1_000_000 + index : size.likedID(size.queued + 100 + index))
          (post.title, post.author.name) = ("Pushed", index % 50 == 1 ? "Renamed" : post.author.name)
          let push: Push = index % 50 == 1 ? .renamed(post.author) : index % 10 == 0 ? .added(post) : .changed(post)
          FeedServer.pushes.continuation.yield(push)
        }
        await thread.frame { app.drawCount > drawCount }
      }
      await begin(nil)
      try check(
        app.rows.count { $0.title == "Pushed" }, is: Self.pushes - Self.pushes / 50, "the number of pushed posts")
    }

    private func checkLikes(in app: FeedApp, count: Int) async throws {
      await begin(nil)
      try check(app.rows.count { $0.likes == 1 }, is: count, "the number of likes shown")
    }

    private func begin(_ phase: String?) async {
      await thread.frame()
      thread.phase = phase
    }
  }
#endif

extension Workload {
  /// The tour drives the main run loop and reads `/proc` as Linux has them.
  static var tour: [Workload] {
    #if os(Linux)
      let figures = [
        Figure("tour_main_thread_usual"), Figure("tour_main_thread_large"), Figure("tour_longest_stall", .pages(25)),
        Figure("tour_first_frame", .pages(100)), Figure("tour_growth", .ratioOfTimes(12)),
        Figure("tour_memory_ratio", .atMost(3)),
      ]
      return [
        Workload(figures) {
          let (usual, large) = (try await takeTour(scale: 1), try await takeTour(scale: 10))
          return try [usual("total"), large("total"), large("longest_stall"), large("first_frame")]
            + [large("total") / usual("total"), large("memory_ratio")]
        }
      ]
    #else
      []
    #endif
  }

  #if os(Linux)
    /// Returns a way to its figures by name. All runs start from one saved store.
    private static func takeTour(scale: Int) async throws -> (String) throws -> Double {
      let folder = scratch.appendingPathComponent("tour-\(scale)")
      if !FileManager.default.fileExists(atPath: folder.path) {
        try await Tour.save(Tour.Size(scale: scale), in: folder)
      }
      let figures = try readFigures(from: Bundle.main.executablePath ?? "", ["--tour", "\(scale)", folder.path])
      return { name in
        guard let figure = figures[name] else { throw WrongResult(description: "the tour has no \(name)") }
        return figure
      }
    }
  #endif
}
