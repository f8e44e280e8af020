import Foundation

// Each property is tracked by itself, so a view redraws only for those that it read.
extension QueryObserver {
  /// The data after `select`, with any optimistic edits, or else a placeholder. An error leaves it in place.
  public var data: Value? { read(.data).data }
  /// Why the last fetch failed, until one succeeds.
  public var error: (any Error)? { read(.error).error }
  /// What there is to show. It is `error` whenever there is one, with or without data.
  public var status: QueryStatus { read(.status).status }
  /// What the fetch is doing.
  public var fetchStatus: FetchStatus { read(.fetchStatus).fetchStatus }
  /// The state to switch over. It is `success` whenever there is data.
  public var phase: QueryPhase<Value> { read(.phase).phase }
  /// There is no data yet, and a fetch is running, paused or being debounced.
  public var isLoading: Bool { read(.isLoading).isLoading }
  /// There is neither data nor an error, with or without a fetch.
  public var isPending: Bool { read(.isPending).isPending }
  /// There is data, and no error.
  public var isSuccess: Bool { read(.isSuccess).isSuccess }
  /// The last fetch failed.
  public var isError: Bool { read(.isError).isError }
  /// A fetch is calling or waiting to retry.
  public var isFetching: Bool { read(.isFetching).isFetching }
  /// Cached data is being fetched again, as opposed to a first load or another page.
  public var isRefetching: Bool { read(.isRefetching).isRefetching }
  /// Fetching cached data again failed, and that data is still there.
  public var isRefetchError: Bool { read(.isRefetchError).isRefetchError }
  /// A fetch is waiting for the network.
  public var isPaused: Bool { read(.isPaused).isPaused }
  /// The data is missing, invalidated or older than `staleTime`. Never true while disabled.
  public var isStale: Bool { read(.isStale).isStale }
  /// `data` is a placeholder.
  public var isPlaceholderData: Bool { read(.isPlaceholderData).isPlaceholderData }
  /// A fetch has succeeded or failed since the view last appeared, the observer subscribed, or its key changed.
  public var isFetchedAfterAppear: Bool { read(.isFetchedAfterAppear).isFetchedAfterAppear }
  /// How many tries of the current or last fetch failed.
  public var failureCount: Int { read(.failures).failureCount }
  /// What the latest failed try threw, even while retries remain.
  public var failureReason: (any Error)? { read(.failures).failureReason }
  /// When the data was fetched or set.
  public var dataUpdatedAt: Date? { read(.dataUpdatedAt).dataUpdatedAt }
  /// When the error was stored.
  public var errorUpdatedAt: Date? { read(.error).errorUpdatedAt }
  /// The value in the making that the fetcher has reported through ``QueryContext``, after `select`. It is nil again at
  /// a retry or a success, and stays after a final failure.
  public var partialData: Value? {
    QuerySnapshot(state: read(.partialData).state, selector: core.binding?.shaper?.selector).partialData
  }
  /// How much of the current try is done, from 0 to 1, if it reports that through ``QueryContext``.
  public var progress: Double? { read(.progress).progress }

  func read(_ property: Properties) -> QuerySnapshot<Value> {
    core.tracker.access(property)
    return QuerySnapshot(state: core.currentState)
  }
}
