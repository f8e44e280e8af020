import Foundation
import QueryPersistence
import QueryTesting

/// One run of an app: a new client on the store that earlier launches left.
@MainActor struct Launch {
  nonisolated static let firstDay = Date(timeIntervalSinceReferenceDate: 800_000_000)

  let test: TestQueryClient
  let store: QueryStore
  let server: Server

  var client: QueryClient { test.client }
  var problems: [StoreError.Kind] { store.problems.map(\.kind) }
  var comments: [String]? { client.getQueryData(key: Screen.comments) }

  /// `storage` replaces the account's own, for faults that a test cannot cause from outside.
  init(
    _ scratch: Scratch, account: String? = nil, after elapsed: TimeInterval = 0, isConnected: Bool = true,
    server: Server = Server(), mutations: [any DurableMutationKey.Type] = [Post.self],
    options: QueryStore.Options = .default, storage: (any Storage)? = nil
  ) {
    self.server = server
    test = TestQueryClient(defaultOptions: QueryOptions(meta: ["server": server]), date: Self.firstDay + elapsed)
    test.isConnected = isConnected
    store =
      if let storage {
        test.client.persist(to: storage, mutations: mutations, options: options)
      } else {
        test.client.persist(account: account, in: scratch.directory, mutations: mutations, options: options)
      }
  }

  func quit() async throws {
    await test.settle()
    try await store.close()
  }

  func save(_ title: String, as id: Int) { client.setQueryData(SavedBook(id: id), data: Book(title: title)) }
  func title(_ id: Int) -> String? { client.getQueryData(SavedBook(id: id))?.title }

  /// Nil for a miss.
  func isInvalidated(_ key: some QueryIdentity) -> Bool? {
    client.getQueryData(key: key, as: Book.self).flatMap { _ in client.getQuery(key: key)?.isInvalidated }
  }

  var queuedTexts: [String] { store.outbox.compactMap { $0.parameter(of: Post.self) } }

  func observe(_ id: Int) -> QueryObserver<Book> {
    let observer = QueryObserver(client: client, request: QueryRequest(SavedBook(id: id)))
    observer.subscribe()
    return observer
  }

  @discardableResult
  func post(_ text: String, thread: String = "main") -> MutationObserver<String, Void> {
    let observer = MutationObserver(client: client, key: Post(thread: thread))
    observer.mutate(parameter: text)
    return observer
  }
}

/// The code of the `StoreError` that `body` throws.
@MainActor func kind(thrownBy body: () async throws -> Void) async -> StoreError.Kind? {
  do { try await body() } catch { return (error as? StoreError)?.kind }
  return nil
}

private let mainQueueKey: DispatchSpecificKey<Bool> = {
  let key = DispatchSpecificKey<Bool>()
  DispatchQueue.main.setSpecific(key: key, value: true)
  return key
}()

/// On Linux, a test's main actor does not run on the main thread.
var isOnMainQueue: Bool { DispatchQueue.getSpecific(key: mainQueueKey) == true }
