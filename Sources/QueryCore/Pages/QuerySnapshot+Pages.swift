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
