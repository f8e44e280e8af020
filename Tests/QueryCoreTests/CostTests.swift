import Foundation
import QueryTesting
import Testing

/// The work of a change follows that change, and not what is cached or queued. Each test counts calls of the app's code.
@MainActor struct CostTests {
  /// A row that counts how often its id is read.
  private struct Counted: Identifiable, Equatable {
    static let reads = Shared(0)

    let number: Int
    var likes = 0

    var id: Int {
      Self.reads.update { $0 += 1 }
      return number
    }
  }

  private let world = World.calm()
  private let editRuns = Shared((all: 0, onMain: 0))

  private func openList<Row: Identifiable & Sendable>(
    pages: Int, row: @escaping @Sendable (Int) -> Row
  ) -> InfiniteQueryObserver<[Row], Int> {
    let page: @Sendable (Int) -> [Row] = { ($0 * 10..<$0 * 10 + 10).map(row) }
    world.client.setQueryData(
      key: "list", data: InfiniteData(pages: (0..<pages).map(page), pageParams: Array(0..<pages)))
    let request = InfiniteQueryRequest<[Row], Int>(
      key: "list", fetch: page, initialPageParam: 0, getNextPageParam: { _, _, param, _ in param + 1 })
    let list = InfiniteQueryObserver(client: world.client, request: request)
    list.subscribe()
    return list
  }

  /// Queues a like of every tenth story while offline.
  private func queueLikes(_ count: Int, failing: Bool = false) {
    world.test.isConnected = false
    let request = MutationRequest<Int, Story>(
      scope: "likes",
      optimisticUpdate: { [editRuns] id, cache in
        cache.editRow(Story.self, id: id) { story in
          story.likes += 1
          editRuns.update { $0 = ($0.all + 1, $0.onMain + (isOnMainQueue ? 1 : 0)) }
        }
      },
      write: { story, _, cache in cache.replaceRow(story) },
      perform: { id in
        await MainActor.run {}
        if failing { throw Outage() }
        return Story(id: id, likes: 1)
      })
    for index in 0..<count { MutationObserver(client: world.client, request: request).mutate(parameter: index * 10) }
    editRuns.value = (0, 0)
  }

  @Test(arguments: [false, true]) func aDrainRunsEachEditAFewTimesAndNoneOnTheMainActor(failing: Bool) async {
    let list = openList(pages: 60) { Story(id: $0) }
    queueLikes(60, failing: failing)
    #expect(list.data?.rows.count { $0.likes == 1 } == 60)
    world.test.isConnected = true
    await world.wait()
    #expect(list.data?.rows.count { $0.likes == 1 } == (failing ? 0 : 60))
    #expect(editRuns.value.onMain == 0 && editRuns.value.all <= 60 * 5)
  }

  @Test(arguments: [false, true]) func aDrainUnderAPlainArrayRunsNoEditOnTheMainActor(failing: Bool) async {
    let list = await world.open("list", (0..<400).map { Story(id: $0) })
    queueLikes(40, failing: failing)
    world.test.isConnected = true
    await world.wait()
    #expect(list.data?.count { $0.likes == 1 } == (failing ? 0 : 40) && editRuns.value.onMain == 0)
  }

  @Test func aChangeBeneathAQueueRunsOnlyTheEditsOfItsPage() async throws {
    let list = openList(pages: 60) { Story(id: $0) }
    queueLikes(60)
    await world.push { $0.replaceRow(Story(id: 31, likes: 7)) }
    #expect(editRuns.value.all == 1)
    #expect(world.client.mutationCache.cancel(filter: .where { $0.parameter as? Int == 50 }) == 1)
    #expect(editRuns.value.all == 1)
    #expect(list.data?.rows.count { $0.likes == 1 } == 59 && list.data?.rows[31].likes == 7)
  }

  @Test func rowsAreReadAgainOnlyInThePagesThatChanged() async throws {
    let list = openList(pages: 100) { Counted(number: $0) }
    var drawn = list.data?.rows
    func readsToRedraw() -> Int {
      Counted.reads.value = 0
      drawn = list.data?.rows
      return Counted.reads.value
    }

    #expect(readsToRedraw() == 0)
    await world.push { $0.replaceRow(Counted(number: 505, likes: 1)) }
    #expect(readsToRedraw() < 200 && drawn?[505].likes == 1)
    await world.send { $0.editRow(Counted.self, id: 15) { $0.likes = 2 } }
    #expect(readsToRedraw() < 200 && drawn?[15].likes == 2)
    await world.push { $0.insertRow(Counted(number: -1), into: .all, at: .start) }
    #expect(readsToRedraw() < 200 && drawn?.first?.number == -1)
    await world.push { $0.removeRow(Counted.self, id: 3) }
    #expect(readsToRedraw() < 200 && drawn?.count == 1000)
  }

  @Test func aReloadKeepsThePagesThatAreAsTheyWere() async throws {
    let likes = Shared(0)
    let list = openList(pages: 5) { Story(id: $0, likes: $0 == 25 ? likes.value : 0) }
    let before = try #require(list.data?.pages)
    likes.value = 1
    await world.begin { await list.refetch() }
    let after = try #require(list.data?.pages)
    let isShared = zip(before, after).map { old, new in
      old.withUnsafeBufferPointer { old in new.withUnsafeBufferPointer { old.baseAddress == $0.baseAddress } }
    }
    #expect(isShared == [true, true, false, true, true] && list.data?.rows[25].likes == 1)
  }

  /// Whatever is kept from one version to the next, the result is that of starting afresh.
  @Test(arguments: 0..<25) func keptWorkAlwaysAgreesWithAFreshStart(seed: UInt64) async throws {
    var random = SeededGenerator(state: seed)
    // Some ids repeat, as when a list shifts between two pages.
    let list = openList(pages: 6) { Book(id: $0 % 7 == 0 && seed % 2 == 0 ? $0 / 2 : $0) }
    var server = try #require(list.data?.pages)
    var queue: [(observer: MutationObserver<Int, Int>, change: Change)] = []
    world.test.isConnected = false
    for step in 0..<60 {
      let change = Change(kind: .random(in: 0..<4, using: &random), id: .random(in: 0..<70, using: &random), step: step)
      switch Int.random(in: 0..<5, using: &random) {
      case 0, 1:
        let request = MutationRequest<Int, Int>(optimisticUpdate: { change.add(to: &$1) }, perform: { $0 })
        queue.append((MutationObserver(client: world.client, request: request), change))
        queue.last?.observer.mutate(parameter: 0)
      case 2 where !queue.isEmpty:
        queue.remove(at: .random(in: queue.indices, using: &random)).observer.cancel()
      case 3:
        server.append([Book(id: 1000 + step), Book(id: 2000 + step)])
        world.client.setQueryData(key: "list", data: InfiniteData(pages: server, pageParams: Array(server.indices)))
      default:
        world.client.write { $0.replaceRow(Book(id: change.id, likes: step)) }
        server = server.map { $0.map { $0.id == change.id ? Book(id: $0.id, likes: step) : $0 } }
      }
      guard Bool.random(using: &random) else { continue }
      let data = try #require(list.data)
      #expect(data.pages == queue.reduce(server) { $1.change.apply(to: $0) }, "step \(step)")
      #expect(data.rows == data.rows { $0 }, "step \(step)")
    }
  }

  private struct Change {
    let kind: Int
    let id: Int
    let step: Int

    func add(to cache: inout OptimisticEdits) {
      switch kind {
      case 0: cache.editRow(Book.self, id: id) { $0.likes = $0.likes * 2 % 1000 + step }
      case 1: cache.removeRow(Book.self, id: id)
      default: cache.insertRow(Book(id: id, likes: step), into: .all, at: kind == 2 ? .start : .end)
      }
    }

    func apply(to pages: [[Book]]) -> [[Book]] {
      var pages = pages
      if kind == 1 { return pages.map { $0.filter { $0.id != id } } }
      if kind > 1, !pages.joined().contains(where: { $0.id == id }) {
        if kind == 2 { pages[0].insert(Book(id: id), at: 0) } else { pages[pages.count - 1].append(Book(id: id)) }
      }
      return pages.map {
        $0.map { $0.id == id ? Book(id: id, likes: (kind == 0 ? $0.likes * 2 % 1000 : 0) + step) : $0 }
      }
    }
  }
}

private let mainQueueKey: DispatchSpecificKey<Bool> = {
  let key = DispatchSpecificKey<Bool>()
  DispatchQueue.main.setSpecific(key: key, value: true)
  return key
}()

/// On Linux, a test's main actor does not run on the main thread.
private var isOnMainQueue: Bool { DispatchQueue.getSpecific(key: mainQueueKey) == true }
