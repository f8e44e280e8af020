/// Follows a list that is loaded page by page. It has all the state and actions of a ``QueryObserver``.
///
/// `refetch()` refreshes the list as its ``PageRefresh`` says, while the old one stays on screen.
@MainActor
public final class InfiniteQueryObserver<Page: Sendable, PageParam: Sendable>: QueryObserver<
  InfiniteData<Page, PageParam>
>
{
  /// An observer that shows what is cached, and does nothing more until `subscribe()`.
  public convenience init(client: QueryClient, request: InfiniteQueryRequest<Page, PageParam>) {
    self.init(client: client, definition: request.definition)
  }

  /// An observer of a key that declares its paging.
  public convenience init<Key: InfiniteQueryKey>(client: QueryClient, key: Key)
  where Key.Page == Page, Key.PageParam == PageParam {
    self.init(client: client, request: InfiniteQueryRequest(key))
  }

  /// Takes a new key, options or closures. A new key, or becoming enabled, fetches if the data is stale.
  public func setRequest(_ request: InfiniteQueryRequest<Page, PageParam>) { core.setDefinition(request.definition) }

  /// The last cached page has a cursor to another.
  public var hasNextPage: Bool { read(.hasNextPage).hasNextPage }
  /// The first cached page has a cursor to one before it.
  public var hasPreviousPage: Bool { read(.hasPreviousPage).hasPreviousPage }
  /// The next page is being fetched, or waits for a running fetch.
  public var isFetchingNextPage: Bool { read(.isFetchingNextPage).isFetchingNextPage }
  /// The previous page is being fetched, or waits for a running fetch.
  public var isFetchingPreviousPage: Bool { read(.isFetchingPreviousPage).isFetchingPreviousPage }
  /// The error is that of fetching the next page.
  public var isFetchNextPageError: Bool { read(.isFetchNextPageError).isFetchNextPageError }
  /// The error is that of fetching the previous page.
  public var isFetchPreviousPageError: Bool { read(.isFetchPreviousPageError).isFetchPreviousPageError }

  /// Adds the next page, and returns the list. With no next page it does nothing.
  ///
  /// It joins a fetch of the same page, and waits for any other, after which it uses the new cursor. If the fetch
  /// pauses it throws ``QueryError/offline``, and the page is added once the network is back.
  @discardableResult
  public func fetchNextPage() async throws -> InfiniteData<Page, PageParam>? {
    try await core.fetchPage(.next)?.open(InfiniteData<Page, PageParam>.self)
  }

  /// Adds the previous page, as ``fetchNextPage()`` adds the next.
  @discardableResult
  public func fetchPreviousPage() async throws -> InfiniteData<Page, PageParam>? {
    try await core.fetchPage(.previous)?.open(InfiniteData<Page, PageParam>.self)
  }

  /// The gaps that refreshing with ``PageRefresh/merge`` has left, from the top down.
  public var gaps: [PageGap] { read(.gaps).gaps }

  /// The gap that follows a row, if there is one.
  public func gap(after row: some Identifiable) -> PageGap? { read(.gaps).gap(after: row) }

  /// Whether a page is being fetched into the gap, or waits for a running fetch.
  public func isFilling(_ gap: PageGap) -> Bool { read(.gaps).isFilling(gap) }

  /// Why the last fetch failed, if it was of a page for this gap and none is on its way.
  public func error(filling gap: PageGap) -> (any Error)? { read(.gaps).error(filling: gap) }

  /// Loads one page into a gap, which closes once it meets the rows below. Calls for one gap share a request.
  ///
  /// It does nothing if the gap has closed, and throws as ``fetchNextPage()`` does.
  public func fill(_ gap: PageGap) async throws { try await core.fill(gap) }

  /// Like `refetch()`, but loads only the initial page and drops the rest once it has arrived: a quick pull to refresh.
  @discardableResult
  public func refetchFirstPage() async -> Result<InfiniteData<Page, PageParam>, any Error> {
    await core.refetch(.leadingPages(1)).map { $0.open(InfiniteData<Page, PageParam>.self) }
  }
}
