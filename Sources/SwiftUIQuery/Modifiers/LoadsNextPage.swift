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
    modifier(LoadsNextPage(query: query, isNearEnd: rows.endsWith(row, within: max(threshold, 1))))
  }

  /// Loads a list's next page while this view, such as a spinner after the last row, is on screen.
  ///
  /// Unlike a row, it also works while the list has no rows. It stops after an error in the same way.
  public func loadsNextPage(of query: InfiniteQueryObserver<some Sendable, some Sendable>) -> some View {
    modifier(LoadsNextPage(query: query, isNearEnd: true))
  }
}

/// SwiftUI can build a row off the main thread, so the query is read in a `body`, which always runs on it.
private struct LoadsNextPage<Page: Sendable, PageParam: Sendable>: ViewModifier {
  let query: InfiniteQueryObserver<Page, PageParam>
  let isNearEnd: Bool

  func body(content: Content) -> some View {
    // Other rows observe nothing, so paging does not redraw them.
    content.background { if isNearEnd { NextPageLoader(query: query) } }
  }
}

private struct NextPageLoader<Page: Sendable, PageParam: Sendable>: View {
  @ObservedObject var query: InfiniteQueryObserver<Page, PageParam>

  var body: some View {
    let demand = query.nextPageDemand
    Color.clear.task(id: demand) { @MainActor in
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

extension BidirectionalCollection where Element: Identifiable {
  /// Not on the main actor, because SwiftUI can build a row elsewhere, where a main-actor closure would trap.
  fileprivate func endsWith(_ row: Element, within count: Int) -> Bool { suffix(count).contains { $0.id == row.id } }
}
