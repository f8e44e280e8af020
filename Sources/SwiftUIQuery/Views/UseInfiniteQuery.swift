import Foundation
import SwiftUI

/// A list that is loaded page by page, as a view: it hands its observer to a closure, and has `attach(_:)` built in.
public struct UseInfiniteQuery<Page: Sendable, PageParam: Sendable, Content: View>: View {
  /// Gives the parameter of the page beyond one end of the list, or nil if there is none.
  public typealias Neighbour = InfiniteQueryRequest<Page, PageParam>.Neighbour

  var query: InfiniteQuery<Page, PageParam>
  private let content: (InfiniteQueryObserver<Page, PageParam>) -> Content

  /// A view of a request. A nil request waits, idle.
  public init(
    _ request: InfiniteQueryRequest<Page, PageParam>?,
    @ViewBuilder content: @escaping (InfiniteQueryObserver<Page, PageParam>) -> Content
  ) {
    query = InfiniteQuery(request)
    self.content = content
    Self.warnIfEmpty(Content.self)
  }

  /// The content, for the list's current state.
  public var body: some View { content(query.wrappedValue).attach(query) }

  /// The same view, whose list is refreshed in another way than its key says, or than by reloading every page.
  public func pageRefresh(_ refresh: PageRefresh) -> Self {
    var view = self
    view.query.request = query.request?.pageRefresh(refresh)
    return view
  }
}

extension UseInfiniteQuery {
  /// A view of a key that declares its own paging. A nil key waits, idle, for whatever it depends on.
  public init<Key: InfiniteQueryKey>(
    _ key: Key?, placeholderData: (@Sendable (InfiniteData<Page, PageParam>?) -> InfiniteData<Page, PageParam>?)? = nil,
    initialData: InfiniteData<Page, PageParam>? = nil, initialDataUpdatedAt: Date? = nil,
    options: QueryOptions = .default,
    @ViewBuilder content: @escaping (InfiniteQueryObserver<Page, PageParam>) -> Content
  ) where Key.Page == Page, Key.PageParam == PageParam {
    self.init(
      key.map { @Sendable key in
        InfiniteQueryRequest(
          key, placeholderData: placeholderData, initialData: initialData, initialDataUpdatedAt: initialDataUpdatedAt,
          options: options)
      }, content: content)
  }

  /// A view that fetches each page with a closure. Paging is as for `InfiniteQueryRequest`, the rest as for ``UseQuery``.
  ///
  /// To select pages of another type, pass a request made with its `select(_:)`.
  public init(
    key: some QueryIdentity, queryFn: @escaping @Sendable (PageParam) async throws -> Page, initialPageParam: PageParam,
    getNextPageParam: @escaping Neighbour, getPreviousPageParam: Neighbour? = nil, maxPages: Int? = nil,
    staleTime: TimeInterval? = nil, gcTime: TimeInterval? = nil, refetchOnAppForeground: Bool? = nil,
    refetchOnNetworkReconnect: Bool? = nil, refetchOnAppear: RefetchOnAppear? = nil, retry: RetryConfig = .inherited,
    retryDelay: RetryDelayFunction? = nil, enabled: Bool? = nil, refetchInterval: TimeInterval? = nil,
    refetchIntervalInBackground: Bool? = nil,
    select: (@Sendable (InfiniteData<Page, PageParam>) -> InfiniteData<Page, PageParam>)? = nil,
    placeholderData: (@Sendable (InfiniteData<Page, PageParam>?) -> InfiniteData<Page, PageParam>?)? = nil,
    initialData: InfiniteData<Page, PageParam>? = nil, initialDataUpdatedAt: Date? = nil, throwOnError: Bool? = nil,
    meta: QueryMeta? = nil, @ViewBuilder content: @escaping (InfiniteQueryObserver<Page, PageParam>) -> Content
  ) {
    let options = QueryOptions(
      seconds: (staleTime, gcTime, refetchInterval, refetchIntervalInBackground),
      refetching: (refetchOnAppForeground, refetchOnNetworkReconnect, refetchOnAppear),
      failing: (retry, retryDelay, throwOnError), enabled: enabled, meta: meta)
    let request = InfiniteQueryRequest(
      key: key, fetch: queryFn, initialPageParam: initialPageParam, getNextPageParam: getNextPageParam,
      getPreviousPageParam: getPreviousPageParam, maxPages: maxPages, placeholderData: placeholderData,
      initialData: initialData, initialDataUpdatedAt: initialDataUpdatedAt, options: options)
    self.init(select.map { @Sendable in request.select($0) } ?? request, content: content)
  }
}
