import QueryDevtools
import QueryPersistence
import QueryTesting

struct Note: QueryKey {
  let id: Int
  var queryOptions: QueryOptions { QueryOptions(tags: ["notes"]) }
  func run() async throws -> String { "secret \(id)" }
}

struct Save: DurableMutationKey {
  static let persistentName = "save"
  var owner = "secret owner"
  func run(parameter: String) async throws -> String { parameter }
  func invalidates(for parameter: String) -> [QueryFilter] { [.key(Note(id: 1))] }
}

enum Refusal: Error { case rejected(reason: String) }

extension TestQueryClient {
  @MainActor func observe(_ key: Note, options: QueryOptions = .default) -> QueryObserver<String> {
    let observer = QueryObserver(client: client, request: QueryRequest(key, options: options))
    observer.subscribe()
    return observer
  }
}
