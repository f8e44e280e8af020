#if os(Linux)
  import Foundation
  import Observation
  import QueryPersistence

  /// The tour's server. It decodes each reply from JSON, as an app's would be.
  enum FeedServer {
    static let pageRequests: Counter = Counter()
    static let pushes: (stream: AsyncStream<Push>, continuation: AsyncStream<Push>.Continuation) =
      AsyncStream.makeStream()

    static func reply<Value: Codable>(_ value: Value) async throws -> Value {
      try await Task.sleep(for: .milliseconds(1))
      return try JSONDecoder().decode(Value.self, from: JSONEncoder().encode(value))
    }
  }

  enum Push: Sendable {
    case changed(Post)
    case added(Post)
    case renamed(Author)
  }

  struct FeedKey: InfiniteQueryKey, PersistentQueryKey {
    static let persistentName: String = "feed"

    var initialPageParam: Int { 0 }

    func nextPageParam(after page: PostPage, param: Int) -> Int? { page.next }

    func run(page: Int) async throws -> PostPage {
      FeedServer.pageRequests.increment()
      return try await FeedServer.reply(PostPage(page))
    }
  }

  struct DetailKey: PersistentQueryKey {
    static let persistentName: String = "post"

    let id: Int

    func run() async throws -> Post { try await FeedServer.reply(Post(id: id)) }
  }

  struct Like: DurableMutationKey {
    static let persistentName: String = "like"

    func optimisticUpdate(for id: Int, in cache: inout OptimisticEdits) {
      cache.editRow(Post.self, id: id) { $0.likes += 1 }
    }

    func run(parameter id: Int) async throws -> Post {
      var post = Post(id: id)
      post.likes = 1
      return try await FeedServer.reply(post)
    }

    func write(_ post: Post, for id: Int, to cache: inout CacheWrites) { cache.replaceRow(post) }
  }

  struct FeedSource: LiveSource {
    var covers: [QueryFilter] { [.key(FeedKey())] }

    func run(_ channel: LiveChannel) async throws {
      channel.didConnect(resumed: true)
      for await push in FeedServer.pushes.stream {
        channel.write { cache in
          switch push {
          case .changed(let post): cache.replaceRow(post)
          case .added(let post): cache.insertRow(post, into: .key(FeedKey()), at: .start)
          case .renamed(let author): cache.replaceRow(author)
          }
        }
      }
      // The stream ends with the first launch. A source that returned would be run again.
      try await Task.sleep(for: .seconds(3600))
    }
  }

  /// One launch of the app, with its feed on screen.
  @MainActor final class FeedApp {
    let client: QueryClient
    let store: QueryStore
    let feed: InfiniteQueryObserver<PostPage, Int>
    let like: MutationObserver<Int, Post>
    /// What was last drawn, which is held as `ForEach` holds it.
    private(set) var rows: [Post] = []
    private(set) var drawCount: Int = 0

    private let connection: LiveConnection
    private let needsDrawing: Locked<Bool> = Locked(true)

    init(folder: URL, isOnline: Bool) {
      (client, store) = Self.open(folder, isOnline: isOnline)
      feed = InfiniteQueryObserver(client: client, request: InfiniteQueryRequest(FeedKey()))
      feed.subscribe()
      like = MutationObserver(client: client, key: Like())
      connection = client.follow(FeedSource())
    }

    nonisolated static func open(_ folder: URL, isOnline: Bool) -> (client: QueryClient, store: QueryStore) {
      let client = QueryClient(
        defaultOptions: QueryOptions(staleTime: .forever), network: NetworkMonitor(isConnected: isOnline))
      return (client, client.persist(in: folder, mutations: [Like.self], options: .init(sizeBudget: 200_000_000)))
    }

    /// Reads what a list's body would, if any of that has changed.
    func draw() {
      guard needsDrawing.exchange(\.self, with: false) else { return }
      drawCount += 1
      withObservationTracking {
        rows = feed.data?.rows ?? []
        _ = (feed.hasNextPage, feed.isFetchingNextPage)
      } onChange: { [needsDrawing] in
        needsDrawing.exchange(\.self, with: true)
      }
    }
  }
#endif
