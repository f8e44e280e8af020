import Foundation

/// A query's state at one moment, as an observer shows it.
public struct QuerySnapshot<Value: Sendable>: Sendable {
  let state: ObservedState
  /// For the partial value, which is selected only if it is read.
  var selector: QueryDefinition.Selector?

  /// The data after `select`, with any optimistic edits, or else a placeholder. An error leaves it in place.
  public var data: Value? { state.data?.open(Value.self) }
  /// Why the last fetch failed, until one succeeds.
  public var error: (any Error)? { state.entry.failure?.error }
  /// What there is to show. It is `error` whenever there is one, with or without data.
  public var status: QueryStatus { state.status }
  /// What the fetch is doing.
  public var fetchStatus: FetchStatus { state.entry.fetchStatus }
  /// The state to switch over. It is `success` whenever there is data.
  public var phase: QueryPhase<Value> {
    if let data = state.data { return .success(data.open(Value.self)) }
    return error.map(QueryPhase.error) ?? (isLoading ? .pending : .idle)
  }
  /// There is no data yet, and a fetch is running, paused or being debounced.
  public var isLoading: Bool { state.flags.contains(.isLoading) }
  /// There is neither data nor an error, with or without a fetch.
  public var isPending: Bool { state.flags.contains(.isPending) }
  /// There is data, and no error.
  public var isSuccess: Bool { state.flags.contains(.isSuccess) }
  /// The last fetch failed.
  public var isError: Bool { state.flags.contains(.isError) }
  /// A fetch is calling or waiting to retry.
  public var isFetching: Bool { state.flags.contains(.isFetching) }
  /// Cached data is being fetched again, as opposed to a first load or another page.
  public var isRefetching: Bool { state.flags.contains(.isRefetching) }
  /// Fetching cached data again failed, and that data is still there.
  public var isRefetchError: Bool { state.flags.contains(.isRefetchError) }
  /// A fetch is waiting for the network.
  public var isPaused: Bool { state.flags.contains(.isPaused) }
  /// The data is missing, invalidated or older than `staleTime`. Never true while disabled.
  public var isStale: Bool { state.flags.contains(.isStale) }
  /// `data` is a placeholder.
  public var isPlaceholderData: Bool { state.flags.contains(.isPlaceholderData) }
  /// A fetch has succeeded or failed since the view last appeared, the observer subscribed, or its key changed.
  public var isFetchedAfterAppear: Bool { state.flags.contains(.isFetchedAfterAppear) }
  /// How many tries of the current or last fetch failed.
  public var failureCount: Int { state.entry.failureCount }
  /// What the latest failed try threw, even while retries remain.
  public var failureReason: (any Error)? { state.entry.failureReason }
  /// When the data was fetched or set.
  public var dataUpdatedAt: Date? { state.entry.updatedOn?.date }
  /// When the error was stored.
  public var errorUpdatedAt: Date? { state.entry.failure?.date }
  /// The value in the making that the fetcher has reported through ``QueryContext``, after `select`. It is nil again at
  /// a retry or a success, and stays after a final failure.
  public var partialData: Value? { state.entry.partial.map { (selector?.apply($0) ?? $0).open(Value.self) } }
  /// How much of the current try is done, from 0 to 1, if it reports that through ``QueryContext``.
  public var progress: Double? { state.entry.fetch?.progress }
}

// For a plain query these are all false.
extension QuerySnapshot {
  /// The last cached page has a cursor to another.
  public var hasNextPage: Bool { state.flags.contains(.hasNextPage) }
  /// The first cached page has a cursor to one before it.
  public var hasPreviousPage: Bool { state.flags.contains(.hasPreviousPage) }
  /// The next page is being fetched, or waits for a running fetch.
  public var isFetchingNextPage: Bool { state.flags.contains(.isFetchingNextPage) }
  /// The previous page is being fetched, or waits for a running fetch.
  public var isFetchingPreviousPage: Bool { state.flags.contains(.isFetchingPreviousPage) }
  /// The error is that of fetching the next page.
  public var isFetchNextPageError: Bool { state.flags.contains(.isFetchNextPageError) }
  /// The error is that of fetching the previous page.
  public var isFetchPreviousPageError: Bool { state.flags.contains(.isFetchPreviousPageError) }
}
