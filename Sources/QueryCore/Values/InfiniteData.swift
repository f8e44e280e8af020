/// The pages of a list, in order, each with the parameter that fetched it.
public struct InfiniteData<Page: Sendable, PageParam: Sendable>: Sendable {
  /// The pages, first to last.
  public var pages: [Page] { didSet { rowsOfPages = Locked(nil) } }
  /// The parameter of each page. Keep it as long as ``pages``; whatever is left over in either is not reloaded.
  public var pageParams: [PageParam]

  /// What `rows` came to, as a view reads that in each evaluation. Copies share it until their pages change.
  private(set) var rowsOfPages: Locked<Any?> = Locked(nil)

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

  private enum CodingKeys: CodingKey { case pages, pageParams }
}

extension InfiniteData: Equatable where Page: Equatable, PageParam: Equatable {
  /// Whether the pages and their parameters are equal.
  public static func == (lhs: Self, rhs: Self) -> Bool { lhs.pages == rhs.pages && lhs.pageParams == rhs.pageParams }
}

extension InfiniteData: Hashable where Page: Hashable, PageParam: Hashable {
  /// Hashes the pages and their parameters.
  public func hash(into hasher: inout Hasher) {
    hasher.combine(pages)
    hasher.combine(pageParams)
  }
}

extension InfiniteData: Encodable where Page: Encodable, PageParam: Encodable {}
extension InfiniteData: Decodable where Page: Decodable, PageParam: Decodable {}

extension InfiniteData: CustomReflectable {
  /// The pages and their parameters.
  public var customMirror: Mirror {
    Mirror(self, children: ["pages": pages, "pageParams": pageParams], displayStyle: .struct)
  }
}

/// An ``InfiniteData`` of any pages.
protocol PagedData {
  var pageCount: Int { get }

  /// This list followed by `other`, which must be of the same type.
  func appending(_ other: AnyValue) -> AnyValue
}

extension InfiniteData: PagedData {
  var pageCount: Int { pages.count }

  func appending(_ other: AnyValue) -> AnyValue {
    let other = other.open(Self.self)
    return Box(Self(pages: pages + other.pages, pageParams: pageParams + other.pageParams))
  }
}

extension AnyValue {
  /// Nil unless the data is an ``InfiniteData``.
  var pages: (any PagedData)? { Self.valueType is any PagedData.Type ? base as? any PagedData : nil }

  var pageCount: Int? { pages?.pageCount }
}
