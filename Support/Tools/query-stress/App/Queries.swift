import QueryPersistence

struct ItemKey: PersistentQueryKey {
  static let persistentName: String = "item"

  let id: Int
  private var tag: LeakCheck.KeyTag = LeakCheck.KeyTag()

  init(id: Int) { self.id = id }

  var queryPath: QueryPath { QueryPath("item", id % 3, id) }
  var persistentDataType: (any Codable.Type)? { id.isMultiple(of: 2) ? Item.self : nil }

  func run() async throws -> Item { try await Server.fetch("item \(id)", id: id) }
}

/// Its path is the reflected one.
struct FeedKey: InfiniteQueryKey, PersistentQueryKey {
  static let persistentName: String = "feed"

  let id: Int
  private var tag: LeakCheck.KeyTag = LeakCheck.KeyTag()

  init(id: Int) { self.id = id }

  var initialPageParam: Int { 0 }
  var maxPages: Int? { 3 }
  var persistentDataType: (any Codable.Type)? { id.isMultiple(of: 2) ? Feed.self : nil }

  func run(page: Int) async throws -> Page {
    let head = try await Server.fetch("feed \(id)", id: id)
    return Page(head: head, rows: (0..<2).map { Item(id: abs(page * 2 + $0) % Dice.itemCount, origin: head.origin) })
  }

  func nextPageParam(after page: Page, param: Int) -> Int? {
    World.touchClient()
    return param < 5 ? param + 1 : nil
  }

  func previousPageParam(before page: Page, param: Int) -> Int? { param > -2 ? param - 1 : nil }
}

/// Keys that are asked for together share a call.
struct BatchedKey: BatchedQueryKey {
  typealias Output = Int
  static var maxBatchSize: Int { 3 }

  let id: Int
  private var tag: LeakCheck.KeyTag = LeakCheck.KeyTag()

  init(id: Int) { self.id = id }

  static func run(batch: [Self]) async throws -> [Self: Int] {
    Report.add(.batches)
    if batch.count > maxBatchSize || Set(batch).count < batch.count { Report.fail("a batch has the wrong keys") }
    try await Server.delay()
    return Dictionary(batch.map { ($0, $0.id) }) { first, _ in first }
  }
}

// Few keys, so that threads meet.
extension Dice {
  static let itemCount: Int = 10

  mutating func itemKey() -> ItemKey { ItemKey(id: roll(Self.itemCount)) }
  mutating func feedKey() -> FeedKey { FeedKey(id: roll(3)) }
  mutating func notePath() -> [String] { ["note", "\(roll(3))"] }
  mutating func lifetime() -> Duration { pick([.zero, .milliseconds(300), .seconds(3), .seconds(86_400)]) }

  mutating func itemRequest() -> QueryRequest<Item> {
    if oneIn(4) {
      let path = notePath()
      return QueryRequest(key: path, fetch: { try await Server.fetch("note \(path[1])", id: 0) }, options: options())
    }
    let key = itemKey()
    let keepsPrevious = oneIn(2)
    let request = QueryRequest(
      key, placeholderData: { keepsPrevious ? $0 : nil }, initialData: oneIn(16) ? .initial(id: key.id) : nil,
      options: options())
    guard oneIn(4) else { return request }
    return request.select { item in
      World.dawdle()
      return item
    }
  }

  mutating func feedRequest() -> InfiniteQueryRequest<Page, Int> {
    InfiniteQueryRequest(feedKey(), placeholderData: { $0 }, options: options())
  }

  mutating func filter() -> QueryFilter {
    let remainder = roll(4)
    return switch roll(16) {
    case ..<6: .key(itemKey(), exact: true)
    case 6: .key(itemKey())
    case 7: .key(feedKey())
    case 8: .key(QueryPath("item", remainder))
    case 9: .key("note")
    case 10: .tag("tag \(remainder)")
    case 11: .type(FeedKey.self)
    case 12: .type(ItemKey.self).stale().active(oneIn(2))
    case 13: .all
    default:
      .type(ItemKey.self) { key in
        if key.id == remainder { World.dawdle() }
        return key.id % 4 == remainder
      }
    }
  }

  private mutating func options() -> QueryOptions {
    guard !oneIn(4) else { return .default }
    return QueryOptions(
      staleTime: pick([.zero, .zero, .seconds(1), .forever]), gcTime: lifetime(),
      refetchOnAppear: pick([nil, .always, .never]), refetchOnReconnect: pick([nil, .always, .when { true }]),
      enabled: !oneIn(10), retry: pick([.inherited, .none, 2]),
      retryDelay: { _, _ in
        World.touchClient()
        return 0.2
      },
      networkMode: pick([.online, .online, .always, .offlineFirst]), refetchInterval: oneIn(4) ? .seconds(1) : nil,
      refetchIntervalInBackground: oneIn(2), debounce: oneIn(4) ? .milliseconds(200) : nil,
      cancelWhenUnobserved: oneIn(3), tags: oneIn(3) ? ["tag \(roll(4))"] : nil)
  }
}
