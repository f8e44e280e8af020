/// The pages of a list, in order, each with the parameter that fetched it.
public struct InfiniteData<Page: Sendable, PageParam: Sendable>: Sendable {
  /// The pages, first to last.
  public var pages: [Page] { didSet { rowCache = RowCache([]) } }
  /// The parameter of each page. Keep it as long as ``pages``; whatever is left over in either is not reloaded.
  public var pageParams: [PageParam]

  /// What `rows` came to, as a view reads that in each evaluation. Copies share it until the app changes their pages.
  private(set) var rowCache: RowCache = RowCache([])

  /// A list of the given pages.
  public init(pages: [Page], pageParams: [PageParam]) {
    self.pages = pages
    self.pageParams = pageParams
  }

  /// The next version of a list passes that one's `rowCache`, so that only the pages which differ are read again.
  init(pages: [Page], pageParams: [PageParam], rowCache: RowCache) {
    self.pages = pages
    self.pageParams = pageParams
    self.rowCache = rowCache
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

/// The rows of a list's latest versions, newest last. Their type depends on a conformance that the pages may lack.
typealias RowCache = Locked<[AnyObject]>

/// An ``InfiniteData`` of any pages.
protocol PagedData {
  var pageCount: Int { get }

  /// This list followed by `other`, which must be of the same type.
  func appending(_ other: AnyValue) -> AnyValue

  /// A list of only these pages, without parameters.
  func picking(_ indices: [Int]) -> AnyValue

  /// This list with the pages of `picked` at `indices`, and with those of `others`, which is no longer, in place of the rest.
  func replacingPages(at indices: [Int], with picked: AnyValue, others: AnyValue) -> AnyValue
}

extension InfiniteData: PagedData {
  var pageCount: Int { pages.count }

  func appending(_ other: AnyValue) -> AnyValue {
    let other = other.open(Self.self)
    return Box(Self(pages: pages + other.pages, pageParams: pageParams + other.pageParams, rowCache: rowCache))
  }

  func picking(_ indices: [Int]) -> AnyValue { Box(Self(pages: indices.map { pages[$0] }, pageParams: [])) }

  func replacingPages(at indices: [Int], with picked: AnyValue, others: AnyValue) -> AnyValue {
    var joined = others.open(Self.self).pages
    joined += pages[joined.count...]
    for (index, page) in zip(indices, picked.open(Self.self).pages) { joined[index] = page }
    return Box(Self(pages: joined, pageParams: pageParams, rowCache: rowCache))
  }
}

extension AnyValue {
  /// Nil unless the data is an ``InfiniteData``.
  var pages: (any PagedData)? { Self.valueType is any PagedData.Type ? base as? any PagedData : nil }

  var pageCount: Int? { pages?.pageCount }
}
