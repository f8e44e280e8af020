import SwiftUI

extension View {
  /// Loads a list's next page while this row is on screen and among the last few.
  ///
  /// ```swift
  /// let books = feed.data?.rows(\.books) ?? []
  /// List(books) { book in
  ///   Text(book.title).loadsNextPage(of: feed, row: book, in: books)
  /// }
  /// ```
  ///
  /// It goes on past short and empty pages. Once a page has failed it waits until `fetchNextPage()` or a refetch
  /// succeeds, so show a retry button for `isFetchNextPageError`.
  ///
  /// - Parameters:
  ///   - query: The list's observer.
  ///   - row: The row that this view shows.
  ///   - rows: All rows, as displayed.
  ///   - threshold: How many rows at the end load the next page. At least the last one does.
  public func loadsNextPage<Row: Identifiable>(
    of query: InfiniteQueryObserver<some Sendable, some Sendable>, row: Row,
    in rows: some BidirectionalCollection<Row>, threshold: Int = 5
  ) -> some View {
    loadsNextPage(of: query, isNearEnd: rows.suffix(max(threshold, 1)).contains { $0.id == row.id })
  }

  /// Loads a list's next page while this view, such as a spinner after the last row, is on screen.
  ///
  /// Unlike a row, it also works while the list has no rows. It stops after an error in the same way.
  public func loadsNextPage(of query: InfiniteQueryObserver<some Sendable, some Sendable>) -> some View {
    loadsNextPage(of: query, isNearEnd: true)
  }

  private func loadsNextPage(of query: InfiniteQueryObserver<some Sendable, some Sendable>, isNearEnd: Bool)
    -> some View
  {
    // Other rows read nothing, so paging does not redraw them.
    let demand = isNearEnd ? query.nextPageDemand : nil
    return task(id: demand) { @MainActor in
      if demand != nil && demand == query.nextPageDemand { query.core.startNextPage() }
    }
  }
}

extension InfiniteQueryObserver {
  /// Nil unless a page should be loaded now, and else a number that is new for each list of pages.
  fileprivate var nextPageDemand: Int? {
    hasNextPage && !isFetching && !isFetchNextPageError ? core.tracker.dataRevision : nil
  }
}
