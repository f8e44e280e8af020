import QueryTesting
import Testing

@MainActor struct BatchTests {
  /// Takes a second to answer a batch with "id#n", for the nth batch.
  private final class Directory: Sendable {
    let world = World(QueryOptions(staleTime: .seconds(100), retry: 0))
    let batches = Shared<[[Int]]>([])
    let cancelledBatches = Shared<[[Int]]>([])
    let missing = Shared<Set<Int>>([])
    let during = Shared<(@Sendable () async throws -> Void)?>(nil)

    init() { world.client.defaultOptions.meta = ["directory": Handle(directory: self)] }

    struct Handle: Sendable { weak var directory: Directory? }

    static func answer(_ ids: [Int]) async throws -> [Int: String] {
      let directory = try #require((QueryContext.current?.meta?["directory"] as? Handle)?.directory)
      let number = directory.batches.update { batches in
        batches.append(ids)
        return batches.count
      }
      try await directory.during.value?()
      do { try await directory.world.clock.sleep(for: .seconds(1)) } catch {
        directory.cancelledBatches.update { $0.append(ids) }
        throw error
      }
      if let error = directory.world.failure.value { throw error }
      return Dictionary(
        uniqueKeysWithValues: Set(ids).subtracting(directory.missing.value).map { ($0, "\($0)#\(number)") })
    }
  }

  private struct Name: BatchedQueryKey {
    typealias Output = String
    let id: Int

    static func run(batch: [Name]) async throws -> [Name: String] {
      Dictionary(uniqueKeysWithValues: try await Directory.answer(batch.map(\.id)).map { (Name(id: $0), $1) })
    }
  }

  private struct Single: BatchedQueryKey {
    typealias Output = Int
    static var maxBatchSize: Int { 0 }
    let id: Int

    static func run(batch: [Single]) async throws -> [Single: Int] { [batch[0]: batch.count] }
  }

  private let directory = Directory()
  private var world: World { directory.world }
  private var batches: [[Int]] { directory.batches.value }

  private func observe(_ id: Int, _ options: QueryOptions = .default) -> QueryObserver<String> {
    world.observe(QueryRequest(Name(id: id), options: options))
  }

  @Test func twoHundredRowsSendTwoRequestsInTheirOrder() async {
    let rows = (0..<400).map { observe($0 / 2) }
    defer { withExtendedLifetime(rows) {} }
    await world.wait(1)
    #expect(Set(batches) == [Array(0..<100), Array(100..<200)] && batches.count == 2)
    #expect(rows.enumerated().allSatisfy { $1.data?.hasPrefix("\($0 / 2)#") == true })

    await world.begin { await world.client.invalidateQueries() }
    #expect(batches.map(\.count) == [100, 100, 100, 100])
  }

  @Test func eachKeyKeepsItsOwnAge() async {
    world.client.setQueryData(Name(id: 2), data: "set")
    let rows = (1...3).map { observe($0) }
    await world.wait(1)
    #expect(batches == [[1, 3]])
    #expect(rows.map(\.data) == ["1#1", "set", "3#1"])
    await world.wait(99)
    #expect(rows.map(\.isStale) == [false, true, false])
  }

  @Test func aLaterTurnHasItsOwnBatch() async {
    let first = observe(1)
    await world.wait(0.5)
    let later = [observe(1), observe(2)]
    await world.wait(1)
    #expect(batches == [[1], [2]])
    #expect([first.data] + later.map(\.data) == ["1#1", "1#1", "2#2"])
  }

  @Test func missingKeyFailsAloneAndRetriesByItsOwnOptions() async {
    directory.missing.value = [2, 3]
    let rows = [observe(1), observe(2), observe(3, QueryOptions(retry: 1))]
    await world.wait(1)
    #expect(rows[0].data == "1#1")
    #expect(rows[1].error as? QueryError == .missingFromBatch)
    #expect("\(rows[1].error as Any)".contains("id: 2"))
    directory.missing.value = []
    await world.wait(2)
    #expect(batches == [[1, 2, 3], [3]])
    #expect(rows[2].data == "3#2")
  }

  @Test func failedBatchIsRetriedTogetherByThoseThatRetry() async {
    world.failure.value = Outage()
    let rows = [observe(1), observe(2, QueryOptions(retry: 1)), observe(3, QueryOptions(retry: 1))]
    await world.wait(1)
    world.failure.value = nil
    await world.wait(2)
    #expect(batches == [[1, 2, 3], [2, 3]])
    #expect(rows.map(\.data) == [nil, "2#2", "3#2"])
    #expect(rows[0].error is Outage)
  }

  @Test func cancelledKeyAffectsOnlyItself() async {
    let rows = (1...3).map { observe($0) }
    world.client.cancelQueries(key: Name(id: 1))
    await world.wait(0.5)
    world.client.cancelQueries(key: Name(id: 2))
    await world.wait(0.5)
    #expect(batches == [[2, 3]])
    #expect(rows.map(\.data) == [nil, nil, "3#1"])
    #expect(rows.allSatisfy { $0.error == nil } && directory.cancelledBatches.value.isEmpty)
  }

  @Test func batchIsCancelledWithItsLastKey() async {
    let rows = [observe(1), observe(2)]
    await world.wait(0.5)
    world.client.clear()
    await world.wait()
    #expect(directory.cancelledBatches.value == [[1, 2]])
    #expect(rows.allSatisfy { $0.data == nil && $0.error == nil })
  }

  @Test func restartedKeyDoesNotTakeTheEarlierAnswer() async {
    let rows = [observe(1), observe(2)]
    await world.wait(0.5)
    await world.begin { await world.client.invalidate(key: Name(id: 1)) }
    await world.wait(1)
    #expect(rows.map(\.data) == ["1#2", "2#1"])
  }

  @Test func pausedKeysShareABatchOnReconnecting() async {
    world.test.isConnected = false
    var rows = [observe(1)]
    await world.wait(1)
    rows.append(observe(2))
    world.test.isConnected = true
    await world.wait(1)
    #expect(batches == [[1, 2]] && rows.allSatisfy(\.isSuccess))
  }

  @Test func stubbedKeysStayOutAndHoldNothingUp() async {
    world.test.stubs.reply(to: Name(id: 1), with: .value("stub"))
    world.test.stubs.reply(to: Name(id: 2), with: .loading)
    let rows = (1...4).map { observe($0) }
    await world.wait(1)
    #expect(batches == [[3, 4]])
    #expect(rows.map(\.data) == ["stub", nil, "3#1", "4#1"])
  }

  @Test func keyThatAFetcherRunsIsSentOnce() async {
    let (row, greeting) = (observe(1), world.observe(QueryRequest(key: "a") { "Hi " + (try await Name(id: 1).run()) }))
    await world.wait(1)
    #expect(batches.allSatisfy { $0 == [1] })
    #expect(row.isSuccess && greeting.data?.hasPrefix("Hi 1#") == true)
  }

  @Test func batchThatAwaitsItsOwnKeyIsRefused() async {
    directory.during.value = { _ = try await QueryContext.current?.client?.fetchQuery(Name(id: 2)) }
    let rows = [observe(1), observe(2)]
    await world.wait(1)
    #expect(rows.allSatisfy { $0.error as? QueryError == .awaitsItself })
  }

  @Test func clientsShareNoBatch() async {
    let other = Directory()
    let rows = [observe(1), other.world.observe(QueryRequest(Name(id: 2)))]
    await world.wait(1)
    await other.world.wait(1)
    #expect(batches == [[1]] && other.batches.value == [[2]] && rows.allSatisfy(\.isSuccess))
  }

  @Test func sizeBelowOneCountsAsOneAndNeedsNoClockOrClient() async throws {
    async let first = world.client.fetchQuery(Single(id: 1))
    async let second = world.client.fetchQuery(Single(id: 2))
    #expect(try await [first, second, Single(id: 3).run()] == [1, 1, 1])
  }

  @Test func keyWithALocalIDIsFoundUnderTheServers() async {
    struct Draft: Identifiable { let id: ServerID<Int> }
    struct Create: CreatingMutationKey {
      func run(parameter: Draft) async throws -> Draft { Draft(id: 7) }
    }
    struct Title: BatchedQueryKey {
      typealias Output = String
      let id: ServerID<Int>

      static func run(batch: [Title]) async throws -> [Title: String] {
        Dictionary(batch.compactMap(\.id.value).map { (Title(id: ServerID($0)), "Title \($0)") }) { $1 }
      }
    }
    let draft = Draft(id: .local())
    world.test.isConnected = false
    MutationObserver(client: world.client, key: Create()).mutate(parameter: draft)
    let titles = [draft.id, 3].map { world.observe(QueryRequest(Title(id: $0))) }
    world.test.isConnected = true
    await world.wait()
    #expect(titles.map(\.data) == ["Title 7", "Title 3"])
  }
}
