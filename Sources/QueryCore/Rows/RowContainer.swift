/// Data that holds a list of rows, such as a page with a cursor beside them.
///
/// Conforming lets one call edit a row wherever it is cached, and gives ``InfiniteData`` its `rows`. Arrays conform
/// already.
public protocol RowContainer {
  /// One element of the list.
  associatedtype Row: Identifiable

  /// The list.
  var rows: [Row] { get set }
}

extension Array: RowContainer where Element: Identifiable {
  /// The array itself.
  public var rows: [Element] {
    get { self }
    set { self = newValue }
  }
}

extension InfiniteData where Page: RowContainer {
  /// The rows of all pages in one list, without repeated ids.
  ///
  /// Reading it again costs nothing, and after a change in the cache it reads only the pages that have changed.
  public var rows: [Page.Row] { JoinedRows.rows(of: pages, keptIn: rowCache) }
}

/// One end of a list.
public enum ListEnd: Sendable {
  /// Before the first row.
  case start
  /// After the last row, or that of the last page that is held.
  case end
}
