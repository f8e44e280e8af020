import Foundation
import QueryTesting
import Testing

/// Interleavings that the stress run can reach, made deterministic.
@MainActor struct RaceTests {
  private struct SignIn: MutationKey {
    func run(parameter: Void) async throws {}

    func optimisticUpdate(for parameter: Void, in cache: inout OptimisticEdits) {
      cache.edit(.key("name"), as: String.self) { $0 += " (signing in)" }
    }

    func onSuccess(_ result: Void, parameter: Void) async { QueryContext.current?.client?.clear() }
  }

  let test = TestQueryClient()

  @Test func aMutationThatClearsLeavesNoEditBehind() async throws {
    try await test.client.mutate(SignIn())
    test.client.setQueryData(key: "name", data: "Ada")
    #expect(test.client.getQueryData(key: "name", as: String.self) == "Ada")
  }

  @Test func aQueuedMutationCanAwaitARefetchThatWaitsForTheQueue() async {
    let client = test.client
    let request = QueryRequest(key: "name") { "new" }
    client.setQueryData(key: "name", data: "old")
    test.isConnected = false
    let observer = QueryObserver(client: client, request: request)
    observer.subscribe()
    let mutation = MutationObserver(
      client: client, request: MutationRequest<Void, String> { try await client.fetchQuery(request) })
    mutation.mutate()

    test.isConnected = true
    await test.settle()
    #expect(mutation.data == "new")
    #expect(observer.data == "new")
  }

  @Test func aMutationThatAwaitsAPausedRefetchDoesNotBlockItsScopeForEver() async {
    let client = test.client
    client.setQueryData(key: "name", data: "old")
    test.isConnected = false
    let first = MutationRequest<Void, String>(scope: "profile", options: MutationOptions(networkMode: .always)) {
      try await client.fetchQuery(QueryRequest(key: "name") { "new" })
    }
    let second = MutationRequest<Void, String>(scope: "profile") { "sent" }
    let observers = [first, second].map { MutationObserver(client: client, request: $0) }
    for observer in observers { observer.mutate() }
    await test.settle()

    test.isConnected = true
    await test.settle()
    #expect(observers.map(\.data) == ["new", "sent"])
  }

  /// The page takes two seconds, so it lands either after the mutation has joined it or before.
  @Test(arguments: [1, 3]) func aMutationCanAwaitAListWhosePageItHoldsBack(afterSeconds: Int) async {
    let (client, clock) = (test.client, test.clock)
    let list = InfiniteQueryRequest<Int, Int>(
      key: "list",
      fetch: { page in
        try await clock.sleep(for: .seconds(2))
        return page
      }, initialPageParam: 0, getNextPageParam: { _, _, param, _ in param + 1 })
    let observer = InfiniteQueryObserver(client: client, request: list)
    observer.subscribe()
    await test.advance(by: .seconds(2))
    test.start { try await observer.fetchNextPage() }
    await test.settle()

    let request = MutationRequest<Void, [Int]>(
      optimisticUpdate: { _, cache in cache.edit(.key("list"), as: InfiniteData<Int, Int>.self) { $0.pages[0] = 9 } },
      perform: {
        try await clock.sleep(for: .seconds(afterSeconds))
        return try await client.fetchInfiniteQuery(list).pages
      })
    let mutation = MutationObserver(client: client, request: request)
    mutation.mutate()
    await test.advance(by: .seconds(3))
    #expect(mutation.data == [0, 1])
  }

  @Test func aPlaceholderDoesNotCarryDataPastAClearOnAnotherThread() {
    func request(_ key: String) -> QueryRequest<String> {
      QueryRequest(key: key, fetch: { key }, placeholderData: { $0 }, options: QueryOptions(enabled: false))
    }
    test.client.setQueryData(key: "first", data: "secret")
    let observer = QueryObserver(client: test.client, request: request("first"))
    observer.subscribe()
    #expect(observer.data == "secret")

    // The main actor is held, so the key changes before the news of the clear can arrive.
    onAnotherThread { [client = test.client] in client.clear() }
    observer.setRequest(request("second"))
    #expect(observer.data == nil)
  }

  @Test func anUpdaterThatLosesToAClearDoesNotWriteTheOldDataBack() {
    let client = test.client
    let request = QueryRequest(key: "name", fetch: { "" }, options: QueryOptions(enabled: false))
    let observer = QueryObserver(client: client, request: request)
    observer.subscribe()
    client.setQueryData(key: "name", data: "secret")

    // A lost race first, after which this thread is the entry's last writer.
    client.setQueryData(key: "name") { (name: String?) in
      if name == "secret" { onAnotherThread { client.setQueryData(key: "name", data: "rival") } }
      return name.map { $0 + "!" }
    }
    #expect(observer.data == "rival!")

    client.setQueryData(key: "name") { (name: String?) in
      if name != nil { onAnotherThread { client.clear() } }
      return name.map { $0 + "?" }
    }
    #expect(client.getQueryData(key: "name", as: String.self) == nil)
    #expect(test.warnings.isEmpty)
  }

  @Test func aDurableMutationIsCancelledIfItsStoreClosesAsItIsSubmitted() async {
    let archive = ClosingArchive(link: ArchiveLink(to: test.client))
    archive.link.attach(archive)
    let error = Shared<QueryError?>(nil)
    test.start {
      do { try await test.client.mutate(SignIn()) } catch let thrown as QueryError { error.value = thrown }
    }
    await test.settle()
    #expect(error.value == .cancelled)
    #expect(test.client.mutationCache.pending().isEmpty)
  }
}

/// Closes just as it is asked whether a mutation is durable.
private final class ClosingArchive: Archive {
  let link: ArchiveLink

  init(link: ArchiveLink) { self.link = link }

  func keeps(key: any QueryIdentity, kind: AnyValue.Type) -> Bool { false }
  func load(key: any QueryIdentity, kind: AnyValue.Type) -> SavedValue? { nil }
  func record(_ change: ArchiveChange) {}

  func keeps(mutation key: any MutationKey) -> Bool {
    link.detach()
    return true
  }
}

/// Blocks until `body` has run elsewhere.
private func onAnotherThread(_ body: @escaping @Sendable () -> Void) {
  let done = DispatchSemaphore(value: 0)
  Thread.detachNewThread {
    body()
    done.signal()
  }
  done.wait()
}
