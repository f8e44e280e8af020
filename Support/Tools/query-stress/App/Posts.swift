import QueryPersistence

struct Author: QueryEntity, Codable, Equatable {
  let id: Int
  var name: Int

  func merging(_ newer: Author) -> Author {
    World.touchClient()
    return newer
  }
}

/// An entity with another inside it. No two answers agree, so each has to be spread to the other copies.
struct Post: QueryEntity, Codable, Equatable {
  static let count: Int = 12

  let id: Int
  var likes: Int
  var author: Author

  init(id: Int) {
    self.id = id
    likes = .random(in: 0..<1000)
    author = Author(id: id % 2, name: .random(in: 0..<1000))
  }

  func mappingEntities(_ map: EntityMap) -> Post { map(self, at: \.author) }
}

/// Its first page starts anywhere, so that a merge may leave a gap.
struct Timeline: InfiniteQueryKey, PersistentQueryKey {
  static let persistentName: String = "timeline"

  var initialPageParam: Int { -1 }
  var pageRefresh: PageRefresh { .merge }

  func run(page: Int) async throws -> [Post] {
    try await Server.delay()
    let start = page < 0 ? Int.random(in: 0..<Post.count / 2) : page
    return (start..<start + 2).map(Post.init)
  }

  func nextPageParam(after page: [Post], param: Int) -> Int? {
    page.last.flatMap { $0.id + 2 < Post.count ? $0.id + 1 : nil }
  }
}

struct PostDetail: PersistentQueryKey {
  static let persistentName: String = "post"

  let id: Int

  func run() async throws -> Post {
    QueryContext.current?.reportPartial(Post(id: id))
    try await Server.delay()
    return Post(id: id)
  }
}

struct Like: MutationKey {
  func optimisticUpdate(for id: Int, in cache: inout OptimisticEdits) {
    cache.editRow(Post.self, id: id) { $0.likes += 1 }
  }

  func run(parameter id: Int) async throws -> Post {
    try await Server.delay()
    return Post(id: id)
  }

  func write(_ post: Post, for id: Int, to cache: inout CacheWrites) {
    if id.isMultiple(of: 2) { cache.replaceRow(post) }
  }
}

/// Pushes until its connection breaks.
struct PostSource: LiveSource {
  let id: Int

  var covers: [QueryFilter] { [.key(Timeline()), .type(PostDetail.self)] }

  func run(_ channel: LiveChannel) async throws {
    var dice = Dice(seed: .random(in: 0...1000), stream: 0)
    try await Server.delay()
    channel.didConnect(resumed: dice.oneIn(2))
    while true {
      if !Server.isCalm { channel.write { Posts.push(to: &$0, &dice) } }
      try await World.test.clock.sleep(for: .milliseconds(300))
      try await Server.delay()
    }
  }
}

enum Posts {
  static func push(to cache: inout CacheWrites, _ dice: inout Dice) {
    let post = Post(id: dice.roll(Post.count))
    Report.add(.pushes)
    switch dice.roll(8) {
    case ..<2: cache.replaceRow(post)
    case 2: cache.replaceRow(post.author)
    case 3: cache.insertRow(post, into: .key(Timeline()), at: .start)
    case 4: cache.removeRow(Post.self, id: post.id)
    case 5: cache.invalidate(.holding(Post.self, id: post.id))
    default:
      cache.editRow(Post.self, id: post.id) { post in
        World.dawdle()
        post.likes += 1
      }
    }
  }

  /// Call once all has settled.
  static func verifyCopies(in client: QueryClient) {
    guard client.mutationCache.pending(filter: .type(Like.self)).isEmpty else { return }
    func read() -> [Post] {
      (client.getQueryData(Timeline())?.rows ?? [])
        + (0..<Post.count).compactMap { client.getQueryData(PostDetail(id: $0)) }
    }

    // Loading a saved copy may change those that were read before it.
    _ = read()
    let posts = read()
    if !agree(posts) || !agree(posts.map(\.author)) { Report.fail("the copies of an entity differ: \(posts)") }
  }

  private static func agree<Entity: QueryEntity & Equatable>(_ copies: [Entity]) -> Bool {
    copies.allSatisfy { copy in copies.allSatisfy { $0.id != copy.id || $0 == copy } }
  }
}
