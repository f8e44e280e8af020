import Foundation
import SwiftUI

/// A list that is loaded page by page, as a property of a view. It lasts and updates as a ``Query`` does.
///
/// ```swift
/// @InfiniteQuery(Feed()) private var feed
/// ```
@MainActor @propertyWrapper
public struct InfiniteQuery<Page: Sendable, PageParam: Sendable>: @preconcurrency DynamicProperty {
  var binding: ObserverBinding
  var request: InfiniteQueryRequest<Page, PageParam>?

  /// The list's state and actions. Read it in `body` or in an action, not in the view's initializer.
  public var wrappedValue: InfiniteQueryObserver<Page, PageParam> {
    binding.observer { $1.adopting(InfiniteQueryObserver(client: $0, definition: nil)) }
  }

  /// A query that is idle until it is assigned in the view's initializer.
  public init() { self.init(nil) }

  /// A query for a request. A nil request waits, idle.
  public init(_ request: InfiniteQueryRequest<Page, PageParam>?, queryClient: QueryClient? = nil) {
    self.request = request
    binding = ObserverBinding(client: queryClient)
  }

  /// A query for a key that declares its own paging. A nil key waits, idle, for whatever it depends on.
  public init<Key: InfiniteQueryKey>(
    _ key: Key?, placeholderData: (@Sendable (InfiniteData<Page, PageParam>?) -> InfiniteData<Page, PageParam>?)? = nil,
    initialData: InfiniteData<Page, PageParam>? = nil, initialDataUpdatedAt: Date? = nil,
    options: QueryOptions = .default, queryClient: QueryClient? = nil
  ) where Key.Page == Page, Key.PageParam == PageParam {
    let request = key.map { @Sendable key in
      InfiniteQueryRequest(
        key, placeholderData: placeholderData, initialData: initialData, initialDataUpdatedAt: initialDataUpdatedAt,
        options: options)
    }
    self.init(request, queryClient: queryClient)
  }

  /// Called by SwiftUI before `body`.
  public func update() { wrappedValue.core.render(request?.definition, client: binding.beginUpdate()) }

  /// Starts to refresh the list. To wait for the result, await the observer's `refetch()`.
  public func refetch() { wrappedValue.core.startRefetch() }

  /// Starts to load the next page, as from a button. A failure shows in `isFetchNextPageError`.
  public func fetchNextPage() { wrappedValue.core.startNextPage() }

  /// Starts to load the previous page, if there is one.
  public func fetchPreviousPage() { wrappedValue.core.startPreviousPage() }

  /// Marks the list as stale, and reloads it if it is active.
  public func invalidate() { wrappedValue.invalidate() }

  /// Drops the pages and the error, back to any initial data, and fetches if the query is active.
  public func reset() { wrappedValue.reset() }
}

extension InfiniteQuery: ViewLifecycleAttachable, Linked {
  /// Counts the view as visible.
  public func onAppear() { link.contentDidAppear() }
  /// Counts the view as hidden, unless other content takes its place.
  public func onDisappear() { link.contentDidDisappear() }

  var link: ViewLink { binding.link }
}
