/// The pages of a list, in order, each with the parameter that fetched it.
public struct InfiniteData<Page: Sendable, PageParam: Sendable>: Sendable {
  /// The pages, first to last.
  public var pages: [Page]
  /// The parameter of each page. Keep it as long as ``pages``; whatever is left over in either is not reloaded.
  public var pageParams: [PageParam]

  /// A list of the given pages.
  public init(pages: [Page], pageParams: [PageParam]) {
    self.pages = pages
    self.pageParams = pageParams
  }

  /// The rows of all pages in one list. A row whose id has already been seen, as when the list shifted between two
  /// pages, is left out.
  public func rows<Row: Identifiable>(_ rowsOfPage: (Page) -> some Sequence<Row>) -> [Row] {
    var seen: Set<Row.ID> = []
    return pages.flatMap { page in rowsOfPage(page).filter { seen.insert($0.id).inserted } }
  }
}

extension InfiniteData where Page: RowContainer {
  /// The rows of all pages in one list, without repeated ids.
  public var rows: [Page.Row] { rows(\.rows) }
}

extension InfiniteData: Equatable where Page: Equatable, PageParam: Equatable {}
extension InfiniteData: Hashable where Page: Hashable, PageParam: Hashable {}
extension InfiniteData: Encodable where Page: Encodable, PageParam: Encodable {}
extension InfiniteData: Decodable where Page: Decodable, PageParam: Decodable {}
