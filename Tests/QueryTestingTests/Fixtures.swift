import QueryTesting

struct Outage: Error, Equatable {}

struct Title: QueryKey {
  let id: Int
  func run() async throws -> String { "real \(id)" }
}

struct Stubborn: QueryKey {
  var retryLimit: Int { 5 }
  var retryDelay: Duration { .hours(1) }
  func run() async throws -> String { "real" }
}

enum Named: QueryKey { case shelf(Int) }

struct Feed: InfiniteQueryKey {
  let topic: String
  var initialPageParam: String? { nil }
  func run(page: String?) async throws -> String { "real" }
  func nextPageParam(after page: String, param: String?) -> String?? { (param ?? "") + "x" }
}

struct Rename: MutationKey {
  let id: Int
  func run(parameter: String) async throws -> String { "real \(parameter)" }
  func optimisticUpdate(for title: String, in cache: inout OptimisticEdits) { cache.edit(Title(id: id)) { $0 = title } }
}

extension QueryClient {
  @MainActor func observe<Key: QueryKey>(_ key: Key) -> QueryObserver<Key.Output> {
    let observer = QueryObserver(client: self, request: QueryRequest(key))
    observer.subscribe()
    return observer
  }
}
