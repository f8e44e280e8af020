import QueryTesting

/// A server with one list of numbers. Each request takes effect half-way through its time.
final class ListServer: Sendable {
  struct Add {
    var item: Int
    var seconds = 2.0
    var fails = false
  }

  let world: World
  let items = Shared<[Int]>([])
  let fetchSeconds = Shared(2.0)
  let fetchCount = Shared(0)

  init(_ world: World) { self.world = world }

  var list: QueryRequest<[Int]> {
    QueryRequest(key: "list") {
      self.fetchCount.update { $0 += 1 }
      return try await self.halfWay(through: self.fetchSeconds.value) { self.items.value }
    }
  }

  /// Appends an item, optimistically too. With `writesReply` the reply, the whole list, goes into the cache.
  @MainActor func adder(scope: MutationScope = .unordered, writesReply: Bool = false) -> MutationObserver<Add, [Int]> {
    let request = MutationRequest<Add, [Int]>(
      scope: scope,
      optimisticUpdate: { add, cache in cache.edit(.key("list"), as: [Int].self) { $0.append(add.item) } },
      write: { reply, _, cache in if writesReply { cache.set(key: "list", to: reply) } },
      perform: { add in
        let reply = try await self.halfWay(through: add.seconds) {
          self.items.update { items in
            if !add.fails { items.append(add.item) }
            return items
          }
        }
        if add.fails { throw Outage() }
        return reply
      })
    return MutationObserver(client: world.client, request: request)
  }

  func halfWay<Value>(through seconds: Double, _ act: () -> Value) async throws -> Value {
    try await world.clock.sleep(for: .seconds(seconds / 2))
    let value = act()
    try await world.clock.sleep(for: .seconds(seconds / 2))
    return value
  }
}
