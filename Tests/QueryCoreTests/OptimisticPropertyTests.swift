import QueryTesting
import Testing

@MainActor @Suite struct OptimisticPropertyTests {
  /// The app adds positive items, and other devices negative ones.
  @Test(arguments: 0..<60) func theScreenIsAServerValuePlusThePendingEdits(seed: UInt64) async throws {
    var random = SeededGenerator(state: seed)
    let world = World()
    let server = ListServer(world)
    let list = world.observe(server.list)
    // Items whose mutations have not failed, and those that will.
    var (live, doomed) = (Set<Int>(), Set<Int>())
    var lastForeignCount = 0

    func check(_ step: Int) throws {
      guard let shown = list.data else { return }
      let comment: Comment = "seed \(seed), step \(step): \(shown), server \(server.items.value)"
      try #require(Set(shown).count == shown.count, comment)
      try #require(Set(shown.filter { $0 > 0 }) == live, comment)
      let foreign = shown.filter { $0 < 0 }
      try #require(
        server.items.value.filter { $0 < 0 }.starts(with: foreign) && foreign.count >= lastForeignCount, comment)
      lastForeignCount = foreign.count
    }
    // Between steps too, nothing that will succeed may vanish and nothing may show twice.
    var required = Set<Int>()
    list.onChange { state in
      guard let shown = state.data else { return }
      #expect(Set(shown).count == shown.count && required.isSubset(of: shown), "seed \(seed): \(shown)")
    }

    for step in 1...60 {
      switch Int.random(in: 0..<12, using: &random) {
      case 0...2:
        let add = ListServer.Add(
          item: step, seconds: .random(in: 0.1...4, using: &random), fails: Int.random(in: 0..<4, using: &random) == 0)
        let scope = [MutationScope.unordered, "a", "b"].randomElement(using: &random) ?? .unordered
        live.insert(step)
        server.adder(scope: scope, writesReply: .random(using: &random))
          .mutate(parameter: add, callbacks: MutationCallbacks(onError: { _ in live.remove(step) }))
        if add.fails { doomed.insert(step) } else { required.insert(step) }
      case 3: await world.begin { await list.refetch() }
      case 4: list.invalidate()
      case 5: world.test.isConnected.toggle()
      case 6: server.items.update { $0.append(-step) }
      case 7: server.fetchSeconds.value = .random(in: 0.1...4, using: &random)
      default: await world.wait(.random(in: 0...2, using: &random))
      }
      await world.wait()
      try check(step)
    }

    world.test.isConnected = true
    await world.wait(200)
    try check(61)
    #expect(live.isDisjoint(with: doomed) && !list.isFetching && world.client.mutationCache.pending().isEmpty)
    // Only what other devices added since the last answer can be missing.
    let unseen = Set(server.items.value.filter { $0 < 0 }.dropFirst(lastForeignCount))
    #expect(list.data == server.items.value.filter { !unseen.contains($0) })
  }
}
