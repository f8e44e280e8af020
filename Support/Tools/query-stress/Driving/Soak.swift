import Foundation
import QueryPersistence
import QueryTesting

/// A virtual day of polling, of navigation to ever new keys and of outages, during which the heap must not grow.
@MainActor final class Soak {
  private enum Trouble: CaseIterable {
    case retriedFetch, failedFetch, retriedMutation, failedMutation, failedOutboxItem
  }

  private static let hours: Int = 24
  private static let warmUpHours: Int = 2
  private static let stepsPerHour: Int = 120
  /// Under 8 bytes for each navigation between the two measurements, where the smallest allocation takes 16.
  private static let allowance: Int = 16_000

  private let heap: Heap
  private let client: QueryClient = World.makeClient()
  private var dice: Dice
  private var stack: [AnyObject] = []
  private var lastID: Int = 1000
  /// The kinds of trouble that the client has shown since the first measurement.
  private let seen: Locked<Set<Trouble>> = Locked([])

  init(folder: URL, heap: Heap, dice: Dice) {
    self.heap = heap
    self.dice = dice
    client.persist(in: folder, mutations: [DurableChange.self]) { Report.fail("the store reported: \($0)") }
  }

  func run() async {
    Server.isCalm = true
    client.queryCache.onError = { [seen] _, _ in seen.withLock { _ = $0.insert(.failedFetch) } }
    client.mutationCache.onError = { [seen] _, mutation in
      seen.withLock {
        $0.formUnion(mutation.failureCount > 1 ? [.retriedMutation, .failedMutation] : [.failedMutation])
      }
    }
    let pollers: [AnyObject] = [show(ItemKey(id: 1), every: 15), show(ItemKey(id: 2), every: 900)]
    await pass(hours: Self.warmUpHours)
    let early = await measure()
    seen.withLock { $0 = [] }
    await pass(hours: Self.hours - Self.warmUpHours)
    let late = await measure()
    withExtendedLifetime(pollers) {}

    Report.say("soak: \(early) bytes after \(Self.warmUpHours) hours, \(late) after \(Self.hours)")
    Report.add(.soakGrowth, late - early)
    if late - early > Self.allowance { Report.fail("the heap grew by \(late - early) bytes in the soak") }
    let missing = Set(Trouble.allCases).subtracting(seen.withLock { $0 })
    if !missing.isEmpty { Report.fail("the soak never saw \(missing)") }
  }

  private func pass(hours: Int) async {
    for _ in 0..<hours {
      for step in 0..<Self.stepsPerHour {
        navigate(step: step)
        await World.test.advance(by: .seconds(3600 / Self.stepsPerHour))
        Watchdog.feed()
      }
      Report.add(.soakHours)
    }
  }

  /// Leaves out two caches that have limits of their own, and would hide a small leak.
  private func measure() async -> Int {
    // SQLite's pages go as the files close.
    try? await client.store?.flush()
    // Dispatch keeps up to 64 kB for each of its threads, which exit after five idle seconds.
    try? await Task.sleep(for: .seconds(6))
    return heap.allocatedBytes
  }

  /// Opens a screen, and closes the oldest. Each hour has the same outline, so that hours can be compared.
  private func navigate(step: Int) {
    lastID += 2
    // Even ids are saved. They are few, as the sanitizer makes each opening of the database slow.
    let id = [0, 11].contains(step % 60) ? lastID : lastID + 1
    if step.isMultiple(of: 4) {
      let feed = InfiniteQueryObserver(
        client: client, request: InfiniteQueryRequest(FeedKey(id: id)))
      feed.subscribe()
      World.test.start { try await feed.fetchNextPage() }
      stack.append(feed)
    } else {
      stack.append(show(ItemKey(id: id), every: 45))
    }
    if stack.count > 3 { stack.removeFirst() }

    // The outage covers a plain and a durable mutation, and a spell offline.
    Server.isDown = (40..<56).contains(step)
    if step == 60 { clearOutbox() }

    var order = Order(&dice)
    (order.id, order.clearMark) = (id, nil)
    switch step % 40 {
    case 1, 21: World.test.start { [client, order] in try await client.mutate(Change(), parameter: order) }
    case 11: World.test.start { [client, order] in try await client.mutate(DurableChange(), parameter: order) }
    case 5: World.test.start { [client] in await client.invalidateQueries(key: ItemKey(id: id)) }
    case 10, 12: World.test.isConnected = step % 40 == 12
    case 25, 27: World.test.isAppActive = step % 40 == 27
    default: break
    }
  }

  /// Deals with what failed in the outage, as an app would. The warm-up sees both ways.
  private func clearOutbox() {
    guard let store = client.store else { return }
    for item in store.outbox where item.status == .failed {
      seen.withLock { _ = $0.insert(.failedOutboxItem) }
      if Report.count(of: .soakHours).isMultiple(of: 2) { store.retry(item.id) } else { store.discard(item.id) }
    }
  }

  private func show(_ key: ItemKey, every seconds: Int) -> QueryObserver<Item> {
    let options = QueryOptions(refetchInterval: .seconds(seconds), tags: ["item \(key.id)"])
    let observer = QueryObserver(client: client, request: QueryRequest(key, options: options))
    observer.onChange { [seen] snapshot in
      if snapshot.failureCount > 1 { seen.withLock { _ = $0.insert(.retriedFetch) } }
    }
    observer.subscribe()
    return observer
  }
}
