import Foundation

extension QueryClient {
  /// The list if it is fresh, and otherwise the result of a fetch, as with `fetchQuery`.
  ///
  /// The fetch loads the first `pages` pages if that is given, and otherwise reloads those that are held.
  public func fetchInfiniteQuery<Page, PageParam>(
    _ request: InfiniteQueryRequest<Page, PageParam>, pages: Int? = nil
  ) async throws -> InfiniteData<Page, PageParam> {
    let intent = pages.map(FetchIntent.leadingPages) ?? .refresh
    return try await engine.fetchRunner.value(for: request.definition, intent: intent, acceptsStale: false).open(
      InfiniteData<Page, PageParam>.self)
  }

  /// The list of a key that declares its paging if it is fresh, and otherwise the result of a fetch.
  public func fetchInfiniteQuery<Key: InfiniteQueryKey>(
    _ key: Key, pages: Int? = nil
  ) async throws -> InfiniteData<Key.Page, Key.PageParam> {
    try await fetchInfiniteQuery(InfiniteQueryRequest(key), pages: pages)
  }

  /// Fetches a list ahead of need, unless it is fresh. A failure stays in the entry.
  public func prefetchInfiniteQuery<Page, PageParam>(
    _ request: InfiniteQueryRequest<Page, PageParam>, pages: Int? = nil
  ) async {
    _ = try? await fetchInfiniteQuery(request, pages: pages)
  }

  /// Fetches a key's list ahead of need, unless it is fresh. A failure stays in the entry.
  public func prefetchInfiniteQuery(_ key: some InfiniteQueryKey, pages: Int? = nil) async {
    _ = try? await fetchInfiniteQuery(key, pages: pages)
  }

  /// The pages of a key, with any optimistic edits. It never fetches.
  public func getQueryData<Key: InfiniteQueryKey>(_ key: Key) -> InfiniteData<Key.Page, Key.PageParam>? {
    getQueryData(key: key, as: InfiniteData<Key.Page, Key.PageParam>.self)
  }

  /// Stores the pages of a key as if they had been fetched, now or at `updatedAt`.
  public func setQueryData<Key: InfiniteQueryKey>(
    _ key: Key, data: InfiniteData<Key.Page, Key.PageParam>, updatedAt: Date? = nil
  ) {
    engine.data.write(Box(data), for: key, updatedAt: updatedAt.map(WallTime.init))
  }

  /// Replaces the pages of a key by what `updater` returns, unless that is nil. It may run more than once.
  public func setQueryData<Key: InfiniteQueryKey>(
    _ key: Key, updater: @Sendable (InfiniteData<Key.Page, Key.PageParam>?) -> InfiniteData<Key.Page, Key.PageParam>?
  ) {
    setQueryData(key: key, updater: updater)
  }
}
