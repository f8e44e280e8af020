/// What a query has to show.
public enum QueryStatus: Sendable {
  /// No data, no error and no fetch.
  case idle
  /// No data yet, and a fetch is running, paused or being debounced.
  case loading
  /// Data, and no error.
  case success
  /// The last fetch failed. Earlier data, if any, is still there.
  case error
}

/// What a query's fetch is doing.
public enum FetchStatus: Sendable {
  /// There is no fetch, or it is still being debounced.
  case idle
  /// A fetch is calling the server or waiting to retry.
  case fetching
  /// A fetch is waiting for the network.
  case paused
}

/// A query's or mutation's state, to switch over. It is `success` whenever there is data to show.
public enum QueryPhase<Value: Sendable>: Sendable {
  /// Nothing has been asked for.
  case idle
  /// The first result is on its way.
  case pending
  /// There is data, even if a later refetch failed.
  case success(Value)
  /// The work failed, and there is no data.
  case error(any Error)
}
