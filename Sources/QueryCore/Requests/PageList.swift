import Foundation

/// A list's pages with their parameters and parts, and the ways in which a fetched page joins them.
///
/// Cursors always come from the pages as they were fetched, so that edits and pushes can make the list neither skip a row
/// nor end early.
struct PageList<Page: Sendable, PageParam: Sendable> {
  struct Item {
    var page: Page
    let param: PageParam
    var part: Part

    /// The page before the cache changed it.
    var fetchedPage: Page {
      guard let fetched = part.notes.fetchedPage else { return page }
      return fetched as? Page ?? page
    }

    /// Changes the rows that it shows, and not its cursor.
    fileprivate mutating func show(_ changed: Page) {
      var notes = part.notes
      if notes.fetchedPage == nil { notes.fetchedPage = .some(page) }
      notes.pageDidChange()
      // Its entities have not arrived again, so they must lose to every other copy.
      notes.savedStamps = [1]
      (page, part) = (changed, Part(notes))
    }
  }

  var items: [Item]

  /// Nil unless the pages are ``RowContainer``s.
  static var rows: Shape<Page>.List? { Shape<Page>.shared.list }

  init(_ revision: Revision?) {
    guard let revision = revision?.withPageVersions else {
      items = []
      return
    }
    let data = revision.value.open(InfiniteData<Page, PageParam>.self)
    items = zip(zip(data.pages, data.pageParams), revision.parts).map { Item(page: $0.0, param: $0.1, part: $1) }
  }

  var revision: Revision {
    var parts = items.map(\.part)
    // What follows the last page is the next page.
    if parts.last?.notes.gapAfter != nil { parts[parts.count - 1].notes.gapAfter = nil }
    return Revision(value: Box(InfiniteData(pages: items.map(\.page), pageParams: items.map(\.param))), parts: parts)
  }

  /// How many rows have been taken out since the pages were fetched.
  var removedCount: Int { items.reduce(0) { $0 + $1.part.notes.removedCount } }

  /// The index of the page above a gap.
  func index(above gap: UUID) -> Int? { items.firstIndex { $0.part.notes.gapAfter?.id == gap } }

  /// Whether one of the first `count` pages has this parameter, where parameters can be compared.
  func holds(_ param: PageParam, amongFirst count: Int = .max) -> Bool {
    items.prefix(count).contains { Self.isEqual($0.param, param) == true }
  }

  /// Nil if parameters cannot be compared.
  static func isEqual(_ first: PageParam, _ second: PageParam) -> Bool? {
    Box<PageParam>.comparator?.isEqual(Box(first), Box(second))
  }

  // MARK: Loading more

  /// Adds a page at one end, and drops any beyond `limit` from the other.
  mutating func add(_ item: Item, at end: PageDirection, limit: Int) {
    // A row that was inserted at this end takes its true place once a page brings it.
    if let rows = Self.rows, let edge = end == .next ? items.indices.last : items.indices.first,
      items[edge].part.notes.fetchedPage != nil
    {
      removeRows(Set(rows.keys(item.page)).subtracting(rows.keys(items[edge].fetchedPage)), from: edge..<edge + 1)
    }
    items = end == .next ? (items + [item]).suffix(limit) : Array(([item] + items).prefix(limit))
  }

  /// Takes in the last pages as the server has them now, after removals have moved its offsets.
  ///
  /// The rows that have moved up into them go at the end, and no row is dropped.
  mutating func catchUp(with refetched: [Item]) {
    guard let rows = Self.rows, let last = items.indices.last, refetched.count <= items.count else { return }
    var known = Set(items.flatMap { rows.keys($0.page) })
    let added = refetched.map { rows.keeping($0.page) { known.insert($0).inserted } }
    items[last].show(rows.replacingRows(items[last].page, [items[last].page] + added))
    for (index, item) in zip(items.indices.suffix(refetched.count), refetched) {
      items[index].part.notes.fetchedPage = .some(item.page)
    }
    for index in items.indices where items[index].part.notes.removedCount > 0 {
      items[index].part.notes.removedCount = 0
    }
  }

  // MARK: Merging

  /// Puts a page in at `position`, which is the front or just below a gap. `next` is the parameter of the page after it.
  ///
  /// If its last row is one that the list has fetched further down, it replaces the list down to that row. Otherwise a
  /// gap follows it. With no next page, it is the list's end.
  mutating func merge(_ item: Item, next: PageParam?, at position: Int, limit: Int) {
    guard let rows = Self.rows else { return }
    var item = item
    let gapID = position > 0 ? items[position - 1].part.notes.gapAfter?.id : nil
    if position > 0 { items[position - 1].part.notes.gapAfter = nil }
    let keys = rows.keys(item.page)
    if next == nil {
      items.removeSubrange(position...)
    } else if let last = keys.last,
      let overlap = items[position...].firstIndex(where: { rows.keys($0.fetchedPage).contains(last) })
    {
      item.part.notes.gapAfter = cut(from: position, through: last, in: overlap, pageSize: keys.count)
    } else if let next {
      // An empty page at the front stands only for its gap, which the new one takes over.
      if position == 0, items.count > 1, rows.count(items[0].page) == 0 { items.removeFirst() }
      item.part.notes.gapAfter = PartNotes.Gap(id: gapID ?? UUID(), param: next)
    }
    removeRows(Set(keys), from: position..<items.count)
    items.insert(item, at: position)
    items = Array(items.prefix(limit))
  }

  /// Takes out everything from `position` down to a row of the page at `overlap`. Returns the gap that is left below.
  private mutating func cut(from position: Int, through row: RowKey, in overlap: Int, pageSize: Int) -> PartNotes.Gap? {
    guard let rows = Self.rows else { return nil }
    var rest = items[overlap]
    items.removeSubrange(position...overlap)
    let (fetched, shown) = (rows.keys(rest.fetchedPage), rows.keys(rest.page))
    let below = Set(fetched.drop { $0 != row }.dropFirst())
    // Rows that were inserted below it stay too. The row itself may have been removed, so any fetched one will do.
    let lastAbove = shown.lastIndex { !below.contains($0) && fetched.contains($0) }
    let kept = Set(lastAbove.map { shown[($0 + 1)...] } ?? shown.drop { !below.contains($0) })
    guard !kept.isEmpty else { return rest.part.notes.gapAfter }
    rest.show(rows.keeping(rest.page, kept.contains))
    // Each refresh would otherwise leave one more short page behind.
    if rest.part.notes.gapAfter == nil, position < items.count,
      kept.count + rows.count(items[position].page) <= pageSize
    {
      let fetchedRows = [rows.keeping(rest.fetchedPage, below.contains), items[position].fetchedPage]
      items[position].show(rows.replacingRows(items[position].page, [rest.page, items[position].page]))
      items[position].part.notes.fetchedPage = rows.replacingRows(fetchedRows[1], fetchedRows)
    } else {
      items.insert(rest, at: position)
    }
    return nil
  }

  private mutating func removeRows(_ keys: Set<RowKey>, from range: Range<Int>) {
    guard let rows = Self.rows, !keys.isEmpty else { return }
    let hashes = Set(keys.map(\.hash))
    for index in range where items[index].part.mayHoldRow(among: hashes) {
      let page = rows.keeping(items[index].page) { !keys.contains($0) }
      if rows.count(page) != rows.count(items[index].page) { items[index].show(page) }
    }
  }
}
