import Foundation
import QueryHTTP
import QueryTesting
import Testing

@MainActor @Suite(.timeLimit(.minutes(5))) struct QueueTests {
  private let test = TestQueryClient()
  private let stub: StubTransport

  /// One request at a time. Each takes a second, but those for `/poll` a minute.
  init() {
    stub = test.serve { [clock = test.clock] request in
      try await clock.sleep(for: .seconds(request.url.path == "/poll" ? 60 : 1))
      return request.headers["Authorization"] == "Bearer old" ? HTTPResponse(status: 401) : .json(Book.emmaJSON)
    }
    test.client.http.maxRequestsPerOrigin = 1
  }

  /// Asks for each in turn, so that the order of their arrival is known.
  private func show(_ urls: String...) async -> [QueryObserver<Book>] {
    var rows: [QueryObserver<Book>] = []
    for url in urls {
      rows.append(test.observe(Get<Book>(url: url)))
      await test.settle()
    }
    return rows
  }

  @Test func eachOriginHasItsOwnLimit() async {
    test.client.http.maxRequestsPerOrigin = 2
    let rows = await show("/1", "/2", "/3", "/4", "/5", "https://b.test/other")
    #expect(stub.paths == ["/1", "/2", "/other"])
    await test.advance(by: .seconds(1))
    #expect(stub.paths.dropFirst(3) == ["/3", "/4"])
    await test.advance(by: .seconds(2))
    #expect(rows.allSatisfy { $0.data == .emma })
  }

  @Test func aFreeSlotGoesToWhoeverWantsItNow() async {
    let rows = await show("/first", "/gone", "/returns", "/passed", "/stays")
    defer { withExtendedLifetime(rows) {} }
    for row in rows[1...3] { row.unsubscribe() }
    test.start { [client = test.client] in try await client.fetchQuery(Get<Book>(url: "/awaited")) }
    await test.settle()
    test.start { [client = test.client] in try await client.mutate(Send(url: "/save"), parameter: .emma) }
    await test.advance(by: .seconds(2))
    rows[2].subscribe()
    await test.advance(by: .seconds(10))
    #expect(stub.paths == ["/first", "/save", "/stays", "/awaited", "/returns", "/gone", "/passed"])
  }

  @Test func aCancelledRequestLeavesItsPlace() async {
    let rows = await show("/1", "/2", "/3")
    for url in ["/2", "/1"] {
      test.client.cancelQueries(filter: .key(Get<Book>(url: url)))
      await test.settle()
    }
    #expect(stub.paths == ["/1", "/3"] && rows[2].isFetching)
  }

  @Test func aLongPollNeitherWaitsNorHoldsASlot() async {
    let first = await show("/1")
    let poll = test.observe(Get<Book>(url: "/poll", isLongPoll: true))
    await test.settle()
    let second = await show("/2")
    await test.advance(by: .seconds(2))
    #expect(stub.paths == ["/1", "/poll", "/2"] && poll.isFetching && (first + second).allSatisfy { $0.data == .emma })
  }

  @Test func aRequestThatStaysOutGivesUpItsSlot() async {
    let rows = await show("/poll", "/1", "/2")
    await test.advance(by: .seconds(9))
    #expect(stub.paths == ["/poll"])
    await test.advance(by: .seconds(1))
    #expect(stub.paths == ["/poll", "/1"])
    await test.advance(by: .seconds(2))
    #expect(rows.map(\.isFetching) == [true, false, false])
  }

  @Test func aRefreshIsSentAtOnceAndThoseWhoAwaitItHoldNoSlot() async {
    let token = Locked("old")
    test.client.http.authentication = HTTPAuthentication {
      token.withLock { $0 }
    } refresh: { [weak client = test.client] in
      _ = try await client?.fetchQuery(Get<Book>(url: "/token", usesAuthentication: false))
      token.withLock { $0 = "new" }
    }
    let rows = await show("/1", "/2", "/3", "/4")
    await test.advance(by: .seconds(1))
    #expect(stub.paths.sorted() == ["/1", "/2", "/token"])
    await test.advance(by: .seconds(8))
    #expect(rows.allSatisfy { $0.data == .emma && $0.failureCount == 0 })
    #expect(stub.requests.filter { $0.url.path == "/4" }.map { $0.headers["Authorization"] } == ["Bearer new"])
  }
}
