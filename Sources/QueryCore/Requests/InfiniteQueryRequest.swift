import Foundation

/// A key for a list, how to fetch its pages, and its options.
public struct InfiniteQueryRequest<Page: Sendable, PageParam: Sendable>: Sendable {
  /// Gives the parameter of the page beyond one end of the list, or nil if there is none. It receives the page at
  /// that end, all pages, that page's parameter and all parameters.
  public typealias Neighbour = @Sendable (Page, [Page], PageParam, [PageParam]) -> PageParam?

  package let definition: QueryDefinition

  /// A request that fetches each page with a closure.
  ///
  /// An optional `PageParam` may start the list with nil, and a nil neighbour always ends it. Past `maxPages`, pages
  /// are dropped from the far end; zero or less is no limit. The rest is as for ``QueryRequest``.
  public init(
    key: some QueryIdentity, fetch: @escaping @Sendable (PageParam) async throws -> Page, initialPageParam: PageParam,
    getNextPageParam: @escaping Neighbour, getPreviousPageParam: Neighbour? = nil, maxPages: Int? = nil,
    placeholderData: (@Sendable (InfiniteData<Page, PageParam>?) -> InfiniteData<Page, PageParam>?)? = nil,
    initialData: InfiniteData<Page, PageParam>? = nil, initialDataUpdatedAt: Date? = nil,
    options: QueryOptions = .default
  ) {
    let loader: PagedLoader<Page, PageParam> = PagedLoader(
      runsKey: false, fetch: fetch, initialParam: initialPageParam, next: getNextPageParam,
      previous: getPreviousPageParam, maxPages: maxPages, refresh: .all)
    definition = QueryDefinition(
      key: key, kind: Box<InfiniteData<Page, PageParam>>.self, loader: loader,
      options: options, keyOptions: key.declaredOptions,
      standIns: .of(placeholderData, initialData, initialDataUpdatedAt))
  }

  /// A request for a key that declares its own paging. The other parameters are as for ``QueryRequest``.
  public init<Key: InfiniteQueryKey>(
    _ key: Key, placeholderData: (@Sendable (InfiniteData<Page, PageParam>?) -> InfiniteData<Page, PageParam>?)? = nil,
    initialData: InfiniteData<Page, PageParam>? = nil, initialDataUpdatedAt: Date? = nil,
    options: QueryOptions = .default
  ) where Key.Page == Page, Key.PageParam == PageParam {
    definition = QueryDefinition(
      key: key, kind: Box<InfiniteData<Page, PageParam>>.self, loader: PagedLoader(key),
      options: options, keyOptions: key.declaredOptions,
      standIns: .of(placeholderData, initialData, initialDataUpdatedAt))
  }

  private init(definition: QueryDefinition) { self.definition = definition }

  /// The same request, refreshed in another way than its key says, or than by reloading every page.
  public func pageRefresh(_ refresh: PageRefresh) -> Self {
    Self(definition: QueryDefinition(definition, loader: definition.loader.refreshing(refresh)))
  }

  /// The same request, with a `staleTime`, `refetchInterval` and `tags` that depend on the pages, as for ``QueryRequest``.
  public func options(_ choose: @escaping @Sendable (InfiniteData<Page, PageParam>) -> QueryOptions) -> Self {
    Self(definition: definition.choosingOptions(choose))
  }

  /// The same request, showing pages derived from the cached ones. Cursors still come from the cached pages.
  public func select<Selected: Sendable>(
    _ transform: @escaping @Sendable (InfiniteData<Page, PageParam>) -> InfiniteData<Selected, PageParam>
  ) -> InfiniteQueryRequest<Selected, PageParam> {
    InfiniteQueryRequest<Selected, PageParam>(definition: definition.selecting(transform))
  }
}
