import Foundation
import QueryCore

/// The workloads of the cache, and their floors. Each returns nanoseconds per operation.
enum Workloads {
  static func floorLookup(entries: Int = 10_000) async throws -> Double {
    let operations: Int = 1_000_000
    let lock = NSLock()
    let users: [UserKey: User] = Dictionary(uniqueKeysWithValues: (0..<entries).map { (UserKey(id: $0), User(id: $0)) })
    var sum = 0
    let cost = await time(operations) {
      for index in 0..<operations { sum += lock.withLock { users[UserKey(id: scatter(index, entries))] }?.id ?? 0 }
    }
    try check(sum, is: operations * (entries - 1) / 2, "the sum of ids")
    return cost
  }

  /// In the shape of the fetching workloads: 10,000 tasks are created, and then awaited.
  static func floorTask() async throws -> Double { try await concurrently(10_000) { $0 } }

  /// The least that a fetch can cost if it is to outlive a cancelled caller: a second task, and a cancellable wait.
  static func floorFetch() async throws -> Double {
    try await concurrently(10_000) { index in
      await withTaskCancellationHandler {
        await withUnsafeContinuation { caller in _ = Task.detached { caller.resume(returning: index) } }
      } onCancel: {
      }
    }
  }

  /// Each task is awaited before the next is created, so all use the same, cached, memory.
  static func floorSerialTask() async throws -> Double {
    let operations: Int = 10_000
    var sum = 0
    let cost = await time(operations) { for index in 0..<operations { sum += await Task { index }.value } }
    try check(sum, is: operations * (operations - 1) / 2, "the sum of results")
    return cost
  }

  static func read<Key: QueryIdentity>(entries: Int = 10_000, threads: Int = 1, key: @Sendable (Int) -> Key)
    async throws -> Double
  {
    let operations: Int = 1_000_000
    let client = QueryClient()
    for id in 0..<entries { client.setQueryData(key: key(id), data: User(id: id)) }
    let total: Locked<Int> = Locked(0)
    let cost = await time(operations * threads) {
      DispatchQueue.concurrentPerform(iterations: threads) { _ in
        var sum = 0
        for index in 0..<operations {
          sum += client.getQueryData(key: key(scatter(index, entries)), as: User.self)?.id ?? 0
        }
        total.withLock { $0 += sum }
      }
    }
    try check(total.withLock { $0 }, is: threads * operations * (entries - 1) / 2, "the sum of ids")
    return cost
  }

  static func write<Key: QueryIdentity>(entries: Int = 10_000, key: (Int) -> Key) async throws -> Double {
    let operations: Int = 200_000
    let client = QueryClient()
    for id in 0..<entries { client.setQueryData(key: key(id), data: User(id: id)) }
    let cost = await time(operations) {
      for index in 0..<operations {
        let id = scatter(index, entries)
        client.setQueryData(key: key(id), data: User(id: id, age: 100 + index))
      }
    }
    let last: User? = client.getQueryData(key: key(scatter(operations - 1, entries)))
    try check(last?.age, is: 99 + operations, "the last age written")
    return cost
  }

  static func insert(entries: Int = 100_000, key: (Int) -> some QueryIdentity) async throws -> Double {
    var client: QueryClient? = nil
    let cost = await time(entries) { client = .filled(entries, key: key) }
    try check(client?.queryCache.queries().count, is: entries, "the number of entries")
    return cost
  }

  static func fetch(entries: Int = 0, _ fetch: @escaping @Sendable (QueryClient, Int) async throws -> User) async throws
    -> Double
  {
    let operations: Int = 10_000
    let client: QueryClient = .filled(entries)
    let cost = try await concurrently(operations) {
      try await fetch(client, entries + $0).id - entries
    }
    try check(UserKey.calls.take(), is: operations, "the number of calls")
    return cost
  }

  /// The fetcher answers only once every caller has started, as in JavaScript, so each joins a running fetch.
  static func dedupe(entries: Int = 0, key: @escaping @Sendable (Int) -> some QueryIdentity) async throws -> Double {
    let operations: Int = 10_000
    let client: QueryClient = .filled(entries, key: UserKey.grouped)
    client.defaultOptions = QueryOptions(staleTime: .forever)
    let (callers, allStarted): (Counter, Promise<Void>) = (Counter(), Promise())
    let cost = try await concurrently(operations) { index in
      if callers.increment() == operations { allStarted.resolve(.success(())) }
      let request: QueryRequest<User> = QueryRequest(key: key(0)) {
        try await allStarted.value()
        return try await UserKey(id: 0).run()
      }
      return try await client.fetchQuery(request).id + index
    }
    try check(UserKey.calls.take(), is: 1, "the number of calls")
    return cost
  }

  /// Per call of a change listener. Each write is delivered before the next.
  @MainActor static func fanout(entries: Int = 1) async throws -> Double {
    let (observerCount, writes): (Int, Int) = (1000, 1000)
    let client: QueryClient = .filled(entries)
    var told = 0
    let observers: [QueryObserver<User>] = (0..<observerCount).map { _ in
      observe(UserKey(id: 0), in: client) { told += 1 }
    }
    told = 0
    let cost = await time(observerCount * writes) {
      for index in 0..<writes { client.setQueryData(UserKey(id: 0), data: User(id: 0, age: 100 + index)) }
    }
    try check(told, is: observerCount * writes, "the number of listener calls")
    try check(observers.allSatisfy { $0.data?.age == 99 + writes }, is: true, "that all have the last write")
    return cost
  }

  @MainActor static func churn(entries: Int = 10_000, key: (Int) -> some QueryIdentity) async throws -> Double {
    let operations: Int = 100_000
    let client: QueryClient = .filled(entries, key: key)
    let cost = await time(operations) {
      for index in 0..<operations { observe(key(scatter(index, entries)), in: client) {}.unsubscribe() }
    }
    try check(client.fetchingCount(), is: 0, "the number of fetches")
    try check(client.getQuery(key: key(0))?.observerCount, is: 0, "the number of observers")
    return cost
  }

  /// Each call hits entries that are still valid. Nothing observes them, so nothing refetches.
  ///
  /// The first call by prefix builds the index, so it is timed apart, and is the second figure.
  static func invalidate(entries: Int, exact: Bool, key: (Int) -> some QueryIdentity) async throws -> [Double] {
    let operations = min(1000, entries / 10)
    let client: QueryClient = .filled(entries, key: key)
    func invalidate(_ index: Int) async {
      let group = scatter(index, entries / 10)
      await client.invalidateQueries(filter: exact ? .key(key(group * 10), exact: true) : .key("g\(group)"))
    }
    let first = await time(1) { await invalidate(0) }
    let later = await time(operations - 1) { for index in 1..<operations { await invalidate(index) } }
    try checkInvalidated(client, count: operations * (exact ? 1 : 10))
    return [later, first]
  }

  /// The same by prefix, for keys that leave their paths to reflection.
  static func invalidateReflected(entries: Int) async throws -> [Double] {
    let operations = 1000
    let client = QueryClient()
    for id in 0..<entries {
      client.setQueryData(key: ReflectedKey(group: "g\(id / 10)", item: "\(id)"), data: User(id: id))
    }
    func invalidate(_ index: Int) async {
      await client.invalidateQueries(key: ReflectedKey(group: "g\(scatter(index, entries / 10))", item: ""))
    }
    let first = await time(1) { await invalidate(0) }
    let later = await time(operations - 1) { for index in 1..<operations { await invalidate(index) } }
    try checkInvalidated(client, count: operations * 10)
    return [later, first]
  }

  static func residentBytesPerEntry(entries: Int) throws -> Double {
    let before = try residentBytes()
    let client: QueryClient = .filled(entries)
    let bytes: Double = (try residentBytes() - before) / Double(entries)
    try check(client.getQueryData(UserKey(id: entries - 1))?.id, is: entries - 1, "the last id")
    return bytes
  }

  /// An entry as a screen leaves it: an observer has fetched it, and gone.
  @MainActor static func residentBytesPerObservedEntry(entries: Int, request: (Int) -> QueryRequest<User>) async throws
    -> Double
  {
    let before = try residentBytes()
    let client = QueryClient()
    for start in stride(from: 0, to: entries, by: 100) {
      let observers = (start..<start + 100).map { QueryObserver(client: client, request: request($0)) }
      for observer in observers { observer.subscribe() }
      while observers.contains(where: { $0.data == nil }) { await Task.yield() }
    }
    let bytes = (try residentBytes() - before) / Double(entries)
    try check(UserKey.calls.take(), is: entries, "the number of calls")
    try check(client.queryCache.queries().count { $0.observerCount == 0 }, is: entries, "the number of entries")
    return bytes
  }

  private static func checkInvalidated(_ client: QueryClient, count: Int) throws {
    try check(client.queryCache.queries().count(where: \.isInvalidated), is: count, "the number of invalidated entries")
  }

  /// Runs each operation in a task of its own. Each must return its index.
  private static func concurrently(_ operations: Int, _ operation: @escaping @Sendable (Int) async throws -> Int)
    async throws -> Double
  {
    var sum = 0
    let cost = try await time(operations) {
      let tasks: [Task<Int, any Error>] = (0..<operations).map { index in Task { try await operation(index) } }
      for task in tasks { sum += try await task.value }
    }
    try check(sum, is: operations * (operations - 1) / 2, "the sum of results")
    return cost
  }

  @MainActor private static func observe(
    _ key: some QueryIdentity, in client: QueryClient, listener: @escaping @MainActor () -> Void
  ) -> QueryObserver<User> {
    let options = QueryOptions(staleTime: .forever)
    let request =
      (key as? UserKey).map { QueryRequest($0, options: options) }
      ?? QueryRequest(key: key, fetch: { User(id: 0) }, options: options)
    let observer: QueryObserver<User> = QueryObserver(client: client, request: request)
    observer.onChange { _ in listener() }
    observer.subscribe()
    return observer
  }
}
