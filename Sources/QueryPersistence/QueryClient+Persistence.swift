import Foundation
@_exported import QueryCore

extension QueryClient {
  /// Saves the data of every ``PersistentQueryKey``, and keeps an outbox for durable mutations.
  ///
  /// Call it before the first screen, so that the first frame has saved data. The outbox is read before it returns, and
  /// nothing else is. With another account it closes the current store, which clears the client's memory. With the same
  /// account and directory it returns the current store, unchanged.
  ///
  /// - Parameters:
  ///   - account: Whose data this is. Each account has its own store.
  ///   - directory: Where stores are kept: by default in Application Support. To share them with a widget, pass a folder
  ///     in an app group's container.
  ///   - mutations: Every ``DurableMutationKey`` that this version of the app, or an earlier one, submits.
  ///   - options: The limits of age and size, backups, and whether this process sends the outbox.
  ///   - onProblem: Told of whatever cannot be read or written. Without it, debug builds print the problem.
  @discardableResult
  public func persist(
    account: String? = nil, in directory: URL? = nil, mutations: [any DurableMutationKey.Type] = [],
    options: QueryStore.Options = .default, onProblem: (@MainActor (StoreError) -> Void)? = nil
  ) -> QueryStore {
    let storage = SQLiteStorage(
      account: account, directory: directory ?? StoreFolder.defaultDirectory,
      isIncludedInBackups: options.isIncludedInBackups)
    return persist(to: storage, account: account, mutations: mutations, options: options, onProblem: onProblem)
  }

  /// The client's store, from `persist` until it is closed.
  public var store: QueryStore? { (archive as? StoreArchive).map(QueryStore.init) }

  @discardableResult
  package func persist(
    to storage: any Storage, account: String? = nil, mutations: [any DurableMutationKey.Type] = [],
    options: QueryStore.Options = .default,
    onProblem: (@MainActor (StoreError) -> Void)? = nil
  ) -> QueryStore {
    if let store, store.archive.storage.location == storage.location { return store }
    let problems = ProblemLog { [weak self] problem in
      guard let onProblem else { return self?.environment.warn(problem.description) ?? () }
      self?.afterUpdate { onProblem(problem) }
    }
    let archive = StoreArchive(
      client: self, account: account, storage: storage, mutations: MutationCatalog(mutations), options: options,
      problems: problems)
    archive.open()
    return QueryStore(archive: archive)
  }
}
