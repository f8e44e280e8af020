import Foundation
import QueryPersistence
import QueryTesting

/// What any thread can do to a client.
struct Caller: Sendable {
  let client: QueryClient
  let folder: URL
  /// Whether it starts tasks that await the client.
  var awaits: Bool = true

  func openStore() {
    client.persist(in: folder, mutations: [DurableChange.self, DurableCreate.self]) {
      Report.fail("the store reported: \($0)")
    }
  }

  /// One random operation.
  func act(_ dice: inout Dice) {
    switch dice.roll(1000) {
    case ..<260: read(&dice)
    case ..<340: usePosts(&dice)
    case ..<380: useDrafts(&dice)
    case ..<400: fetchInBatch(&dice)
    case ..<640: write(&dice)
    case ..<770: fetch(&dice)
    case ..<850: applyFilter(&dice)
    case ..<890: mutate(&dice)
    case ..<950: WaiterCheck.cancelOne(&dice)
    case ..<965: listen(&dice)
    case ..<990: changeSurroundings(&dice)
    case ..<999: useStore(&dice)
    default: ClearCheck.clear(client)
    }
  }

  /// Awaits something in a task of its own, which must resume exactly once.
  func wait(_ name: String, _ dice: inout Dice, _ body: @escaping @Sendable (inout Dice) async throws -> Void) {
    guard awaits else { return read(&dice) }
    WaiterCheck.start(name) { [dice = dice.fork()] in
      var dice = dice
      try await body(&dice)
    }
  }

  private func read(_ dice: inout Dice) {
    let floor = ClearCheck.floor
    let seen: [any Traceable] =
      switch dice.roll(20) {
      case ..<11: [client.getQueryData(dice.itemKey())].compactMap(\.self)
      case ..<13: [client.getQueryData(key: dice.notePath(), as: Item.self)].compactMap(\.self)
      case ..<16: [client.getQueryData(dice.feedKey())].compactMap(\.self)
      case 16: [client.getQuery(key: dice.itemKey())?.data(as: Item.self)].compactMap(\.self)
      case 17: [client.ensureQuery(dice.itemRequest()).data(as: Item.self)].compactMap(\.self)
      case 18: client.getQueriesData(filter: dice.filter(), as: Item.self).map(\.data)
      default: client.queryCache.queries(filter: dice.filter()).compactMap { $0.data as? any Traceable }
      }
    for value in seen { ClearCheck.verify(value, floor: floor, seenBy: "a read") }
  }

  private func write(_ dice: inout Dice) {
    let (origin, floor) = (Origin(), ClearCheck.floor)
    defer { origin.seal() }
    let key = dice.itemKey()
    let bump: @Sendable (Item) -> Item = { item in
      ClearCheck.verify(item, floor: floor, seenBy: "an updater")
      World.dawdle()
      return item.bumped()
    }
    switch dice.roll(12) {
    case ..<3: client.setQueryData(key, data: Item(id: key.id, origin: origin))
    case 3: client.setQueryData(key: dice.notePath(), data: Item(id: 0, origin: origin), updatedAt: .distantPast)
    case ..<10: client.setQueryData(key) { $0.map(bump) ?? Item(id: key.id, origin: origin) }
    case 10: client.setQueriesData(filter: dice.filter(), as: Item.self, updater: bump)
    default:
      client.setQueryData(dice.feedKey()) { feed in
        feed.map { Feed(pages: $0.pages.map { Page(head: bump($0.head), rows: $0.rows) }, pageParams: $0.pageParams) }
      }
    }
  }

  private func fetch(_ dice: inout Dice) {
    wait("a fetch", &dice) { dice in
      let floor = ClearCheck.floor
      let value: any Traceable
      switch dice.roll(10) {
      case ..<3: value = try await client.fetchQuery(dice.itemRequest())
      case ..<5: value = try await client.fetchQuery(dice.itemKey())
      case 5: value = try await client.ensureQueryData(dice.itemRequest())
      case 6: return await client.prefetchQuery(dice.itemRequest())
      case 7: value = try await client.fetchInfiniteQuery(dice.feedRequest())
      case 8: value = try await client.fetchInfiniteQuery(dice.feedKey(), pages: 2)
      default: return await client.prefetchInfiniteQuery(dice.feedKey())
      }
      ClearCheck.verify(value, floor: floor, seenBy: "a fetch's caller")
    }
  }

  private func fetchInBatch(_ dice: inout Dice) {
    wait("a batched fetch", &dice) { dice in
      let key = BatchedKey(id: dice.roll(Dice.itemCount))
      if try await client.fetchQuery(key) != key.id { Report.fail("a batch gave a key another's value") }
    }
  }

  private func usePosts(_ dice: inout Dice) {
    let id = dice.roll(Post.count)
    switch dice.roll(8) {
    case ..<3: client.write { Posts.push(to: &$0, &dice) }
    case 3: wait("a like", &dice) { _ in try await client.mutate(Like(), parameter: id) }
    case 4: wait("a fetch of a post", &dice) { _ in _ = try await client.fetchQuery(PostDetail(id: id)) }
    case 5: WaiterCheck.read(client.updates(of: QueryRequest(PostDetail(id: id))))
    case 6: client.setQueryData(PostDetail(id: id), data: Post(id: id))
    default: _ = client.getEntity(Post.self, id: id)
    }
  }

  private func useDrafts(_ dice: inout Dice) {
    let id = Drafts.pick(&dice)
    switch dice.roll(8) {
    case 0: wait("a create", &dice) { try await client.mutate(Create(), parameter: Drafts.make(&$0, file: nil)) }
    case 1: wait("a durable create", &dice) { try await createWithFile(&$0) }
    case 2: wait("a fetch by local id", &dice) { _ in _ = try await client.fetchQuery(DraftDetail(id: id)) }
    case 3: wait("a fetch of drafts", &dice) { _ in _ = try await client.fetchQuery(DraftList()) }
    case 4: WaiterCheck.read(client.updates(of: QueryRequest(DraftDetail(id: id))))
    case 5: client.write { $0.editRow(Draft.self, id: id) { _ in World.dawdle() } }
    case 6: _ = client.getEntity(Draft.self, id: id)
    default:
      let ids = client.getQueryData(DraftList())?.map(\.id) ?? []
      if Set(ids).count < ids.count { Report.fail("a list shows a draft twice") }
    }
  }

  private func createWithFile(_ dice: inout Dice) async throws {
    let file = folder.deletingLastPathComponent().appendingPathComponent("\(UUID())")
    try FileManager.default.createDirectory(at: file.deletingLastPathComponent(), withIntermediateDirectories: true)
    try Drafts.contents.write(to: file)
    defer { try? FileManager.default.removeItem(at: file) }
    try await client.mutate(DurableCreate(), parameter: Drafts.make(&dice, file: file))
  }

  private func applyFilter(_ dice: inout Dice) {
    let filter = dice.filter()
    switch dice.roll(12) {
    case ..<2:
      wait("invalidateQueries", &dice) {
        await client.invalidateQueries(filter: filter, refetchType: $0.pick([.active, .inactive, .all, .none]))
      }
    case 2: wait("invalidateQueries", &dice) { await client.invalidateQueries(key: $0.notePath(), exact: $0.oneIn(2)) }
    case 3: wait("invalidate", &dice) { await client.invalidate(key: $0.itemKey()) }
    case ..<6: wait("refetchQueries", &dice) { _ in await client.refetchQueries(filter: filter) }
    case ..<8: client.cancelQueries(filter: filter)
    case 8: client.resetQueries(filter: filter)
    case 9: client.removeQueries(filter: filter)
    default: _ = client.fetchingCount(filter: dice.oneIn(2) ? filter : nil)
    }
  }

  private func mutate(_ dice: inout Dice) {
    switch dice.roll(12) {
    case ..<7:
      wait("a mutation", &dice) { dice in
        let callbacks = WaiterCheck.callbacksForOneCall()
        try await client.mutate(Change(), parameter: Order(&dice), callbacks: dice.oneIn(2) ? callbacks : nil)
      }
    case ..<9:
      wait("a durable mutation", &dice) { dice in
        try await client.mutate(DurableChange(), parameter: Order(&dice), callbacks: WaiterCheck.callbacksForOneCall())
      }
    case 9: client.mutationCache.cancel(filter: dice.pick([.all, .key(Change()), .scope("a")]))
    default: _ = client.mutationCache.pending(filter: .type(Change.self) { $0.id.isMultiple(of: 2) })
    }
  }

  private func listen(_ dice: inout Dice) {
    switch dice.roll(8) {
    case ..<3: WaiterCheck.read(client.updates(of: dice.itemRequest()))
    case 3: WaiterCheck.read(client.queryCache.events)
    case 4: WaiterCheck.read(client.mutationCache.events)
    case 5: if let store = client.store { WaiterCheck.read(store.outboxUpdates) }
    case 6:
      client.queryCache.onSuccess = { _ in World.touchClient() }
      client.queryCache.onError = { _, _ in World.touchClient() }
    default:
      client.mutationCache.onSuccess = { _, _ in World.touchClient() }
      client.mutationCache.onError = { _, _ in World.touchClient() }
    }
  }

  private func changeSurroundings(_ dice: inout Dice) {
    switch dice.roll(10) {
    case ..<4: client.network.isConnected = !dice.oneIn(4)
    case ..<6: client.lifecycle.isAppActive = !dice.oneIn(4)
    case 6: client.lifecycle.reportMemoryPressure()
    case 7: client.defaultOptions = QueryOptions(staleTime: .seconds(dice.roll(2)), gcTime: dice.lifetime())
    case 8: World.test.clock.date += Double(dice.roll(200) - 100)
    default: if dice.oneIn(4) { Server.letHungGo() }
    }
  }

  private func useStore(_ dice: inout Dice) {
    guard let store = client.store else { return }
    switch dice.roll(24) {
    case 0:
      wait("wipe", &dice) { _ in
        let ticket = ClearCheck.begin()
        try await client.store?.wipe()
        ClearCheck.end(ticket)
      }
    case 1:
      wait("close", &dice) { _ in
        guard ClearCheck.beginReopening() else { return }
        try? await client.store?.close()
        // On the main actor, so that no observer is being judged as the reopening ends.
        await MainActor.run {
          openStore()
          ClearCheck.endReopening()
        }
      }
    case ..<8: wait("flush", &dice) { _ in try await store.flush() }
    case ..<16: if let item = store.outbox.first(where: { $0.status == .failed }) { store.retry(item.id) }
    default: if let item = store.outbox.last { store.discard(item.id) }
    }
  }
}
