import Foundation
import QueryCore

/// The same data under a type that is no entity, by which to tell what the index adds.
private struct PlainPost: Sendable {
  let post: Post
}

private struct PostKey: QueryKey {
  let id: Int
}

/// An open feed of 500 pages of 20 posts.
@MainActor private final class OpenFeed {
  static let pageCount: Int = 500

  let client: QueryClient = QueryClient(defaultOptions: QueryOptions(staleTime: .forever))
  let observer: InfiniteQueryObserver<PostPage, Int>

  /// `replies` are the bodies of the pages after those that it holds.
  init(replies: [Data] = []) throws {
    let held = InfiniteData(pages: (0..<Self.pageCount).map(PostPage.init), pageParams: Array(0..<Self.pageCount))
    client.setQueryData(key: "feed", data: held)
    let request = InfiniteQueryRequest<PostPage, Int>(
      key: "feed",
      fetch: { [first = Self.pageCount] in try JSONDecoder().decode(PostPage.self, from: replies[$0 - first]) },
      initialPageParam: 0, getNextPageParam: { page, _, _, _ in page.next })
    observer = InfiniteQueryObserver(client: client, request: request)
    observer.subscribe()
    try check(observer.data?.pages.count, is: Self.pageCount, "the number of pages")
  }

  func post(_ id: Int) -> Post? { observer.data?.pages[id / 20].rows[id % 20] }
}

/// Each is timed until the observer has the change, and returns nanoseconds per operation.
private enum EntityWorkloads {
  static func floorPage() async throws -> Double {
    let operations = 500
    let reply = try JSONEncoder().encode(PostPage(0))
    var count = 0
    let cost = try await time(operations) {
      for _ in 0..<operations { count += try JSONDecoder().decode(PostPage.self, from: reply).rows.count }
    }
    try check(count, is: operations * 20, "the number of posts")
    return cost
  }

  @MainActor static func page() async throws -> Double {
    let operations = 40
    let feed = try OpenFeed(
      replies: (0..<operations).map { try JSONEncoder().encode(PostPage(OpenFeed.pageCount + $0)) })
    let cost = try await time(operations) { for _ in 0..<operations { try await feed.observer.fetchNextPage() } }
    try check(feed.observer.data?.pages.count, is: OpenFeed.pageCount + operations, "the number of pages")
    return cost
  }

  @MainActor static func post() async throws -> Double {
    let (operations, feed) = (200, try OpenFeed())
    let posts = (0..<operations).map(liked)
    var likes = 0
    let cost = await time(operations) {
      for post in posts {
        feed.client.write { $0.replaceRow(post) }
        likes += feed.post(post.id)?.likes ?? 0
      }
    }
    try check(likes, is: operations, "the number of likes shown")
    return cost
  }

  @MainActor static func author() async throws -> Double {
    let (operations, feed) = (20, try OpenFeed())
    let cost = await time(operations) {
      for id in 0..<operations {
        var author = Author(id: id)
        author.name = "Renamed"
        feed.client.write { $0.replaceRow(author) }
      }
    }
    let renamed = feed.observer.data?.rows.count { $0.author.name == "Renamed" }
    try check(renamed, is: (0..<10_000).count { $0 % 97 < operations }, "the number of renamed copies")
    return cost
  }

  @MainActor static func amongDetails() async throws -> Double {
    let (operations, entries) = (200, 100_000)
    let client = QueryClient(defaultOptions: QueryOptions(staleTime: .forever))
    for id in 0..<entries { client.setQueryData(key: PostKey(id: id), data: Post(id: id, isShort: true)) }
    let posts = (0..<operations).map(liked)
    let observers = posts.map { post in
      QueryObserver(client: client, request: QueryRequest(key: PostKey(id: post.id)) { post })
    }
    for observer in observers { observer.subscribe() }
    let cost = await time(operations) { for post in posts { client.write { $0.replaceRow(post) } } }
    try check(observers.count { $0.data?.likes == 1 }, is: operations, "the number of likes shown")
    return cost
  }

  /// Pushes come from another thread, while the main actor takes them in.
  @MainActor static func push() async throws -> Double {
    let (operations, feed) = (10_000, try OpenFeed())
    let posts = (0..<operations).map(liked)
    var redraws = 0
    feed.observer.onChange { _ in redraws += 1 }
    let cost = await time(operations) {
      await Task.detached { [client = feed.client] in for post in posts { client.write { $0.replaceRow(post) } } }.value
    }
    try check(feed.observer.data?.rows.count { $0.likes == 1 }, is: operations, "the number of likes shown")
    // A burst that the main actor has no turn during is one redraw.
    redraws = 0
    let done = DispatchSemaphore(value: 0)
    Thread.detachNewThread { [client = feed.client] in
      for id in 0..<100 { client.write { $0.editRow(Post.self, id: id) { $0.likes += 1 } } }
      done.signal()
    }
    block(until: done)
    await Task { @MainActor in }.value
    try check(redraws, is: 1, "the number of redraws for a burst")
    return cost
  }

  /// What 100,000 detail entries with two entities each take, over the same entries without the index.
  static func indexBytesPerCopy() throws -> Double {
    let entries = 100_000
    let posts = (0..<entries).map { Post(id: $0, isShort: true) }
    let (plain, indexed) = (QueryClient(), QueryClient())
    let start = try residentBytes()
    for post in posts { plain.setQueryData(key: PostKey(id: post.id), data: PlainPost(post: post)) }
    let middle = try residentBytes()
    for post in posts { indexed.setQueryData(key: PostKey(id: post.id), data: post) }
    let end = try residentBytes()
    try check(indexed.getEntity(Post.self, id: 7), is: posts[7], "an indexed post")
    try check(plain.getEntity(Post.self, id: 7), is: nil, "a post that is not indexed")
    return ((end - middle) - (middle - start)) / Double(2 * entries)
  }

  private static func block(until done: DispatchSemaphore) { done.wait() }

  private static func liked(_ index: Int) -> Post {
    var post = Post(id: scatter(index, 10_000))
    post.likes = 1
    return post
  }
}

extension Workload {
  static var entities: [Workload] {
    [
      Workload("floor_page") { try await EntityWorkloads.floorPage() },
      Workload("entity_page", .pages(5)) { try await EntityWorkloads.page() },
      Workload("entity_post", .pages(2)) { try await EntityWorkloads.post() },
      Workload("entity_author", .pages(30)) { try await EntityWorkloads.author() },
      Workload("entity_among_100k", .pages(0.7)) { try await EntityWorkloads.amongDetails() },
      Workload("entity_index_rss_bytes", .atMost(200)) { try EntityWorkloads.indexBytesPerCopy() },
      Workload("push_row", .pages(2)) { try await EntityWorkloads.push() },
    ]
  }
}
