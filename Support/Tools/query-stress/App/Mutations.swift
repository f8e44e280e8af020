import QueryPersistence

/// What one mutation is to do. It is all in the parameter, so that one restored from disk does the same.
struct Order: Codable {
  enum Edit: Codable, CaseIterable { case nothing, entry, row, removal }
  enum Reply: Codable, CaseIterable { case ignored, set, edited, invalidating }
  enum Queue: Codable, CaseIterable { case unordered, first, second, latest }

  var id: Int
  let edit: Edit
  let reply: Reply
  let queue: Queue
  let origin: Origin
  /// Set for one that clears the client from its callback, as signing in does.
  var clearMark: Int?

  init(_ dice: inout Dice) {
    id = dice.roll(Dice.itemCount)
    edit = dice.pick(Edit.allCases)
    reply = dice.pick(Reply.allCases)
    queue = dice.oneIn(2) ? .unordered : dice.pick(Queue.allCases)
    origin = Origin()
    clearMark = dice.oneIn(40) ? ClearCheck.quietMark : nil
  }
}

/// All that the plain and the durable mutation share.
protocol OrderKey: MutationKey where Parameter == Order, Result == Item {}

extension OrderKey {
  var retryLimit: Int { 1 }
  var retryDelay: Duration { .milliseconds(200) }

  func scope(for order: Order) -> MutationScope {
    switch order.queue {
    case .unordered: .unordered
    case .first: "a"
    case .second: "b"
    case .latest: .latest("b")
    }
  }

  func optimisticUpdate(for order: Order, in cache: inout OptimisticEdits) {
    switch order.edit {
    case .nothing: break
    case .entry: cache.edit(ItemKey(id: order.id), mark(by: order.origin))
    case .row: cache.editRow(Item.self, id: order.id, mark(by: order.origin))
    case .removal: cache.removeRow(Item.self, id: order.id, in: .type(FeedKey.self))
    }
  }

  func run(parameter order: Order) async throws -> Item {
    order.origin.seal()
    return try await Server.send(order, scope: scope(for: order))
  }

  func write(_ reply: Item, for order: Order, to cache: inout CacheWrites) {
    if order.reply == .set { cache.set(ItemKey(id: order.id), to: reply) }
    if order.reply == .edited { cache.edit(ItemKey(id: order.id), mark(by: reply.origin)) }
  }

  func invalidates(for order: Order) -> [QueryFilter] {
    order.reply == .invalidating ? [.key(QueryPath("item", order.id % 3))] : []
  }

  func onSettled(_ outcome: Swift.Result<Item, any Error>, parameter order: Order) async {
    await Server.maybeCallBack(from: .now(), scope: scope(for: order))
  }

  private func mark(by origin: Origin) -> @Sendable (inout Item) -> Void {
    { item in
      World.touchClient()
      item.editor = origin
    }
  }
}

struct Change: OrderKey {
  func onSuccess(_ result: Item, parameter order: Order) async {
    guard let mark = order.clearMark, let client = QueryContext.current?.client else { return }
    ClearCheck.clear(client, unlessClearedSince: mark)
  }
}

struct DurableChange: OrderKey, DurableMutationKey {
  static let persistentName: String = "change"
}
