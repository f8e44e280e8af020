import QueryTesting
import Testing

@MainActor struct StubTests {
  let test = TestQueryClient()

  @Test func aKeyComesBeforeItsTypeAndThatBeforeEverything() async throws {
    test.stubs.reply(to: Title(id: 1), with: .value("one"))
    test.stubs.reply(to: Title.self, with: .run { "any \($0.id)" })
    test.stubs.replyToEverything(with: .failure(Outage()))
    #expect(try await test.client.fetchQuery(Title(id: 1)) == "one")
    #expect(try await test.client.fetchQuery(Title(id: 2)) == "any 2")
    await #expect(throws: Outage()) { try await test.client.fetchQuery(QueryRequest(key: "other", fetch: { 0 })) }
  }

  @Test func stubbingAgainReplacesAndNoRepliesRemove() async throws {
    test.stubs.reply(to: Title.self, with: .value("type"))
    test.stubs.reply(to: Title(id: 1), with: .value("old"))
    test.stubs.reply(to: Title(id: 1), with: .original)
    #expect(try await test.client.fetchQuery(Title(id: 1)) == "real 1")
    test.stubs.reply(to: Title(id: 1))
    #expect(try await test.client.fetchQuery(Title(id: 1)) == "type")
  }

  @Test func eachKeyGoesThroughASequenceAndItsLastReplyRepeats() async throws {
    test.stubs.reply(to: Title.self, with: .failure(Outage()), .value("second"))
    let observers = [test.client.observe(Title(id: 1)), test.client.observe(Title(id: 2))]
    await test.settle()
    #expect(observers.map(\.failureCount) == [1, 1])
    await test.advance(by: .seconds(1))
    #expect(observers.map(\.data) == ["second", "second"])
    #expect(try await observers[0].refetch().get() == "second")
    #expect(test.stubs.calls(to: Title(id: 1)).map(\.attempt) == [1, 2, 1])
  }

  @Test func aDelayRunsOnTheVirtualClock() async {
    test.stubs.reply(to: Title.self, with: .value("late").after(.seconds(4)).after(.seconds(-9)).after(.seconds(1)))
    let observer = test.client.observe(Title(id: 1))
    await test.advance(by: .milliseconds(4_999))
    #expect(observer.isLoading)
    await test.advance(by: .milliseconds(1))
    #expect(observer.data == "late")
  }

  @Test func endlessLoadingSettlesAndCanBeCancelled() async {
    test.stubs.reply(to: Title(id: 1), with: .loading)
    let observer = test.client.observe(Title(id: 1))
    await test.advance(by: .hours(1_000))
    #expect(observer.isLoading)
    test.stubs.reply(to: Title(id: 1), with: .value("at last"))
    await test.client.invalidateQueries()
    #expect(observer.data == "at last")
  }

  @Test func pagesAreStubbedByKeyOrByType() async throws {
    test.stubs.reply(to: Feed(topic: "a"), with: .run { "page \($0 ?? "nil")" })
    test.stubs.reply(to: Feed.self, with: .run { key, page in "\(key.topic) \(page ?? "nil")" })
    for (topic, pages) in [("a", ["page nil", "page x"]), ("b", ["b nil", "b x"])] {
      let observer = InfiniteQueryObserver(client: test.client, request: InfiniteQueryRequest(Feed(topic: topic)))
      observer.subscribe()
      await test.settle()
      #expect(try await observer.fetchNextPage()?.pages == pages)
      #expect(test.stubs.pages(of: Feed(topic: topic)) == [nil, "x"])
    }
  }

  @Test func keysWithClosuresAreStubbedInAnySpelling() async throws {
    test.stubs.reply(toKey: ["count"], with: .failure(Outage()), .value(7))
    test.stubs.reply(toKey: "broken", with: .failure(Outage()))
    test.stubs.reply(toKeysOf: Named.self, with: .run { "\($0)" })
    let count = QueryRequest(key: "count", fetch: { 0 })
    await #expect(throws: Outage()) { try await test.client.fetchQuery(count) }
    #expect(try await test.client.fetchQuery(count) == 7)
    await #expect(throws: Outage()) { try await test.client.fetchQuery(QueryRequest(key: "broken", fetch: { 0 })) }
    #expect(try await test.client.fetchQuery(QueryRequest(key: Named.shelf(3), fetch: { "" })) == "shelf(3)")
    #expect(test.stubs.keys(of: String.self) == ["count", "count", "broken"])
  }

  @Test func aPagedStringKeyGetsItsParameter() async {
    test.stubs.reply(toPagesOf: "list", with: .run { (page: Int) in "page \(page)" })
    let observer = InfiniteQueryObserver(
      client: test.client,
      request: InfiniteQueryRequest(
        key: "list", fetch: { _ in "real" }, initialPageParam: 4, getNextPageParam: { _, _, _, _ in nil }))
    observer.subscribe()
    await test.settle()
    #expect(observer.data?.pages == ["page 4"])
  }

  @Test func aStubbedMutationStillEditsAndRollsBack() async {
    test.client.setQueryData(Title(id: 1), data: "old")
    test.stubs.reply(to: Rename(id: 1), with: .failure(Outage()).after(.seconds(1)))
    let call = test.start { [test] in try await test.client.mutate(Rename(id: 1), parameter: "new") }
    await test.settle()
    #expect(test.client.getQueryData(Title(id: 1)) == "new")
    await test.advance(by: .seconds(1))
    await #expect(throws: Outage()) { try await call.value }
    #expect(test.client.getQueryData(Title(id: 1)) == "old")
    #expect(test.stubs.parameters(of: Rename.self) == ["new"])
  }

  @Test func mutationsAreStubbedByTypeAndClosuresByTheirParameter() async throws {
    test.stubs.reply(to: Rename.self, with: .run { key, title in "\(key.id) \(title)" })
    test.stubs.reply(toMutationsTaking: Int.self, with: .run { $0 * 2 })
    test.stubs.reply(toMutationsTaking: Int?.self, with: .failure(Outage()))
    #expect(try await test.client.mutate(Rename(id: 2), parameter: "new") == "2 new")
    #expect(try await test.client.mutate(MutationRequest { (_: Int) in 0 }, parameter: 4) == 8)
    #expect(try await test.client.mutate(MutationRequest { (_: Bool) in 0 }, parameter: true) == 0)
    await #expect(throws: Outage()) { try await test.client.mutate(MutationRequest { (_: Int?) in 0 }, parameter: nil) }
  }

  @Test func unstubbedCallsRunAndAreRecorded() async throws {
    let start = test.clock.date
    #expect(try await test.client.fetchQuery(Title(id: 1)) == "real 1")
    await test.advance(by: .seconds(3))
    try await test.client.mutate(Rename(id: 1), parameter: "new")
    #expect(test.stubs.calls.map(\.description) == ["query Title(id: 1)", "mutation Rename(id: 1) with new"])
    #expect(test.stubs.calls.map { $0.date.timeIntervalSince(start) } == [0, 3])
    test.stubs.forgetCalls()
    #expect(test.stubs.calls.isEmpty)
  }

  @Test func recordingCanBeOff() async throws {
    let test = TestQueryClient(recordsCalls: false)
    #expect(try await test.client.fetchQuery(Title(id: 1)) == "real 1")
    #expect(test.stubs.calls.isEmpty)
  }
}
