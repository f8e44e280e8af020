/// A key for a list that declares its own paging.
///
/// ```swift
/// struct Feed: InfiniteQueryKey {
///   var initialPageParam: Int { 0 }
///   func run(page: Int) async throws -> Shelf { try await API.shelf(page: page) }
///   func nextPageParam(after page: Shelf, param: Int) -> Int? { page.hasMore ? param + 1 : nil }
/// }
/// ```
public protocol InfiniteQueryKey: QueryKey where Output == Never {
  /// What one request returns.
  associatedtype Page: Sendable
  /// What names a page: a number or a cursor, which may be optional.
  associatedtype PageParam: Sendable

  /// The parameter of the page that starts the list.
  var initialPageParam: PageParam { get }

  /// How many pages are held at most. By default, and for zero or less, there is no limit.
  var maxPages: Int? { get }

  /// How the list is refreshed. By default every page is reloaded.
  var pageRefresh: PageRefresh { get }

  /// Fetches one page, off the main actor.
  func run(page: PageParam) async throws -> Page

  /// The parameter of the page after the last one, or nil at the end of the list.
  func nextPageParam(after page: Page, param: PageParam) -> PageParam?

  /// The parameter of the page before the first one. By default there is none.
  func previousPageParam(before page: Page, param: PageParam) -> PageParam?

  /// The `staleTime`, `refetchInterval` and `tags` that depend on the pages, as for a plain ``QueryKey``.
  func queryOptions(for data: InfiniteData<Page, PageParam>) -> QueryOptions
}

extension InfiniteQueryKey {
  /// No limit.
  public var maxPages: Int? { nil }

  /// Every page is reloaded.
  public var pageRefresh: PageRefresh { .all }

  /// The list grows only at its end.
  public func previousPageParam(before page: Page, param: PageParam) -> PageParam? { nil }

  /// Nothing depends on the pages.
  public func queryOptions(for data: InfiniteData<Page, PageParam>) -> QueryOptions { .undeclared(by: Self.self) }
}
