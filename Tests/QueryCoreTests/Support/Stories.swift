import QueryTesting

struct Member: QueryEntity, Equatable {
  let id: Int
  var name = "Ann"
  /// Lists leave it out.
  var biography: String?

  func merging(_ newer: Member) -> Member { Member(id: id, name: newer.name, biography: newer.biography ?? biography) }
}

struct Story: QueryEntity, Equatable {
  let id: Int
  var likes = 0
  var revision = 0
  var author = Member(id: 1)
  var quoted: [Story] = []

  func mappingEntities(_ map: EntityMap) -> Story { map(self, at: \.author, \.quoted) }
  func isOlder(than other: Story) -> Bool { revision < other.revision }
}

/// An observed entry with its own server, which answers with what it had when it was asked.
@MainActor final class Screen<Value: Sendable> {
  let server: Shared<Value>
  let seconds: Shared<Double>
  let callCount: Shared<Int>
  let observer: QueryObserver<Value>
  private let world: World

  init(_ world: World, key: String, value: Value, seconds: Double) {
    let (server, seconds, callCount) = (Shared(value), Shared(seconds), Shared(0))
    (self.world, self.server, self.seconds, self.callCount) = (world, server, seconds, callCount)
    observer = world.observe(
      QueryRequest<Value>(key: key) {
        callCount.update { $0 += 1 }
        let answer = server.value
        try await world.clock.sleep(for: .seconds(seconds.value))
        if let error = world.failure.value { throw error }
        return answer
      })
  }

  var data: Value? { observer.data }

  /// Starts a refetch that will answer with `value`.
  func refetch(_ value: Value, taking seconds: Double = 1) async {
    (server.value, self.seconds.value) = (value, seconds)
    await world.begin { [observer] in await observer.refetch() }
  }
}

extension World {
  /// Nothing turns stale by its age, and nothing is retried.
  static func calm() -> World { World(QueryOptions(staleTime: .seconds(1_000_000), retry: 0)) }

  /// A screen whose first load has just begun.
  @MainActor func opening<Value>(_ key: String, _ value: Value, taking seconds: Double = 1) async -> Screen<Value> {
    let screen = Screen(self, key: key, value: value, seconds: seconds)
    await wait()
    return screen
  }

  /// A screen that has loaded.
  @MainActor func open<Value>(_ key: String, _ value: Value) async -> Screen<Value> {
    let screen = await opening(key, value)
    await wait(1)
    return screen
  }

  @MainActor func push(_ changes: (inout CacheWrites) -> Void) async {
    client.write(changes)
    await wait()
  }

  /// Sends a mutation, which ends after `seconds`.
  @MainActor func send(
    taking seconds: Double = 5, fails: Bool = false, edits: @escaping @Sendable (inout OptimisticEdits) -> Void,
    reply: @escaping @Sendable (inout CacheWrites) -> Void = { _ in }
  ) async {
    let request = MutationRequest<Int, Int>(
      optimisticUpdate: { edits(&$1) }, write: { reply(&$2) },
      perform: { [clock] in
        try await clock.sleep(for: .seconds(seconds))
        if fails { throw Outage() }
        return $0
      })
    MutationObserver(client: client, request: request).mutate(parameter: 0)
    await wait()
  }

  /// Adds a like to story 1, and writes the reply if there is one.
  @MainActor func likeStory(taking seconds: Double = 5, fails: Bool = false, reply: Story? = nil) async {
    await send(
      taking: seconds, fails: fails, edits: { $0.editRow(Story.self, id: 1) { $0.likes += 1 } },
      reply: { if let reply { $0.replaceRow(reply) } })
  }
}
