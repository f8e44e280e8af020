import Foundation
import QueryTesting

struct Outage: Error, Equatable {}

struct Advised: RetryAdvising {
  let retryAdvice: RetryAdvice
}

struct Book: Identifiable, Hashable {
  var id: Int
  var likes = 0
}

/// A test client, and a server that takes a second to answer call n for a key with "key#n".
final class World: Sendable {
  let test: TestQueryClient
  let calls = Shared<[String]>([])
  let callTimes = Shared<[Double]>([])
  let cancellations = Shared<[String]>([])
  /// What calls that end from now on throw.
  let failure = Shared<(any Error)?>(nil)

  init(_ options: QueryOptions = .default) { test = TestQueryClient(defaultOptions: options) }

  var client: QueryClient { test.client }
  var clock: TestClock { test.clock }

  func answer(_ key: String, after seconds: Double = 1) async throws -> String {
    let label = calls.update { calls in
      calls.append("\(key)#\(calls.count { $0.hasPrefix("\(key)#") } + 1)")
      return calls[calls.count - 1]
    }
    callTimes.update { $0.append(clock.now.offset / .seconds(1)) }
    do {
      try await clock.sleep(for: .seconds(seconds))
    } catch {
      cancellations.update { $0.append(label) }
      throw error
    }
    if let error = failure.value { throw error }
    return label
  }

  /// Sleeps through any cancellation.
  func sleepStubbornly(_ seconds: Double) async {
    await Task { [clock] in try? await clock.sleep(for: .seconds(seconds)) }.value
  }

  func request(_ key: String = "a", _ options: QueryOptions = .default) -> QueryRequest<String> {
    QueryRequest(key: key, fetch: { try await self.answer(key) }, options: options)
  }

  @MainActor func observe(_ key: String = "a", _ options: QueryOptions = .default) -> QueryObserver<String> {
    observe(request(key, options))
  }

  @MainActor func observe<Value>(_ request: QueryRequest<Value>) -> QueryObserver<Value> {
    let observer = QueryObserver(client: client, request: request)
    observer.subscribe()
    return observer
  }

  func wait(_ seconds: Double = 0) async { await test.advance(by: .seconds(seconds)) }

  /// Starts an operation, and lets it run until it waits. The result is there once it has ended.
  @discardableResult
  func begin<Value: Sendable>(_ operation: @escaping @Sendable () async throws -> Value) async -> Outcome<Value> {
    let result = Shared<Result<Value, any Error>?>(nil)
    let task = test.start {
      do { result.value = .success(try await operation()) } catch { result.value = .failure(error) }
    }
    await test.settle()
    return Outcome(result: result, task: task)
  }

  var cachedKeys: [String] { client.queryCache.queries().map { "\($0.key)" }.sorted() }
}

struct Outcome<Value: Sendable>: Sendable {
  let result: Shared<Result<Value, any Error>?>
  let task: Task<Void, any Error>

  var hasEnded: Bool { result.value != nil }
  var value: Value? { try? result.value?.get() }
  var error: (any Error)? {
    if case .failure(let error) = result.value { error } else { nil }
  }
  var queryError: QueryError? { error as? QueryError }
}

extension QueryObserver {
  /// Every distinct value of `data` that listeners see from now on.
  func history() -> Shared<[Value?]> where Value: Equatable {
    let seen = Shared<[Value?]>([data])
    onChange { state in seen.update { if $0.last != .some(state.data) { $0.append(state.data) } } }
    return seen
  }
}
