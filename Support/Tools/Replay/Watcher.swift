import Foundation
import QueryTesting

/// One of a scenario's observers, plain or paged.
@MainActor final class Watcher {
  private enum Observer {
    case plain(QueryObserver<String>)
    case paged(InfiniteQueryObserver<String, Int>)
  }

  /// Makes the requests that a key and options stand for.
  struct Requests: Sendable {
    let scenario: Scenario
    let server: ScriptedServer
    let clock: TestClock

    func plain(_ key: String, _ options: Scenario.Options) throws -> QueryRequest<String> {
      QueryRequest(
        key: key.path, fetch: { try await server.answer(key, from: scenario.server[key]) },
        placeholderData: options.keepPreviousData == true ? { @Sendable in $0 } : nil, initialData: options.initialData,
        initialDataUpdatedAt: options.initialDataAge.map { clock.date.addingTimeInterval(-Double($0) / 1000) },
        options: try options.queryOptions)
    }

    func paged(_ key: String, _ options: Scenario.Options) throws -> InfiniteQueryRequest<String, Int> {
      let pages = try required(scenario.pages, "pages")
      return InfiniteQueryRequest(
        key: key.path, fetch: { try await server.answer(key, from: scenario.server[key], page: $0) },
        initialPageParam: pages.initial, getNextPageParam: { _, _, page, _ in page < pages.last ? page + 1 : nil },
        getPreviousPageParam: { _, _, page, _ in page > 0 ? page - 1 : nil }, maxPages: pages.maxPages,
        placeholderData: options.keepPreviousData == true ? { @Sendable in $0 } : nil, options: try options.queryOptions
      )
    }
  }

  private let requests: Requests
  private let observer: Observer
  private var key: String
  private var options: Scenario.Options

  init(client: QueryClient, requests: Requests, key: String, options: Scenario.Options) throws {
    self.requests = requests
    self.key = key
    self.options = options
    if requests.scenario.pages == nil {
      observer = .plain(QueryObserver(client: client, request: try requests.plain(key, options)))
    } else {
      observer = .paged(InfiniteQueryObserver(client: client, request: try requests.paged(key, options)))
    }
    setSubscribed(true)
  }

  var paged: InfiniteQueryObserver<String, Int>? {
    if case .paged(let observer) = observer { observer } else { nil }
  }

  func setSubscribed(_ isSubscribed: Bool) {
    switch observer {
    case .plain(let observer): isSubscribed ? observer.subscribe() : observer.unsubscribe()
    case .paged(let observer): isSubscribed ? observer.subscribe() : observer.unsubscribe()
    }
  }

  func change(key: String?, enabled: Bool?) throws {
    self.key = key ?? self.key
    options.enabled = enabled ?? options.enabled
    switch observer {
    case .plain(let observer): observer.setRequest(try requests.plain(self.key, options))
    case .paged(let observer): observer.setRequest(try requests.paged(self.key, options))
    }
  }

  func refetch() async {
    switch observer {
    case .plain(let observer): await observer.refetch()
    case .paged(let observer): await observer.refetch()
    }
  }

  var summary: String {
    switch observer {
    case .plain(let observer):
      return words(observer, data: observer.data).joined(separator: " ")
    case .paged(let observer):
      let flags: [(Bool, String)] = [
        (observer.hasNextPage, "hasNext"), (observer.hasPreviousPage, "hasPrevious"),
        (observer.isFetchingNextPage, "fetchingNext"), (observer.isFetchingPreviousPage, "fetchingPrevious"),
      ]
      let data = observer.data?.pages.joined(separator: ",")
      return (words(observer, data: data) + flags.filter(\.0).map(\.1)).joined(separator: " ")
    }
  }

  private func words<Value>(_ observer: QueryObserver<Value>, data: String?) -> [String] {
    let status = observer.isError ? "error" : observer.isSuccess ? "success" : "pending"
    var words: [String] = [status, "\(observer.fetchStatus)", "data=\(data ?? "-")"]
    if let error = observer.error { words.append("error=\(error)") }
    if observer.fetchStatus != .idle && observer.failureCount > 0 { words.append("failures=\(observer.failureCount)") }
    if observer.isStale { words.append("stale") }
    if observer.isPlaceholderData { words.append("placeholder") }
    return words
  }
}
