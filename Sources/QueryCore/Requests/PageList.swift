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

    /// Whether it was fetched with this row, and shows all that followed. A page that was asked for again may have come with
    /// new rows on top, which it does not show.
    fileprivate func reaches(_ row: RowKey, by rows: Shape<Page>.List) -> Bool {
      let fetched = rows.keys(fetchedPage)
      guard let index = fetched.firstIndex(of: row) else { return false }
      return !Set(rows.keys(page)).isDisjoint(with: fetched[...index])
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

  /// The items, kept as the three arrays that a revision has, so that making a list or a revision copies nothing.
  struct Items: RandomAccessCollection, MutableCollection, RangeReplaceableCollection {
    fileprivate(set) var pages: [Page] = []
    fileprivate(set) var params: [PageParam] = []
    fileprivate(set) var parts: [Part] = []

    var startIndex: Int { 0 }
    var endIndex: Int { parts.count }

    subscript(index: Int) -> Item {
      get { Item(page: pages[index], param: params[index], part: parts[index]) }
      set { (pages[index], params[index], parts[index]) = (newValue.page, newValue.param, newValue.part) }
    }

    mutating func replaceSubrange(_ range: Range<Int>, with items: some Collection<Item>) {
      // In generic code, key paths would be built anew at each call.
      pages.replaceSubrange(range, with: items.map { $0.page })
      params.replaceSubrange(range, with: items.map { $0.param })
      parts.replaceSubrange(range, with: items.map { $0.part })
    }
  }

  var items: Items = Items()
  /// That of the list which this is the next version of.
  var rowCache: RowCache?

  /// Nil unless the pages are ``RowContainer``s.
  static var rows: Shape<Page>.List? { Shape<Page>.shared.list }

  init(_ revision: Revision?) {
    guard let revision = revision?.withPageVersions else { return }
    let data = revision.value.open(InfiniteData<Page, PageParam>.self)
    (items.pages, items.params, items.parts) = (data.pages, data.pageParams, revision.parts)
    rowCache = data.rowCache
    guard data.pages.count != data.pageParams.count else { return }
    // What the app has written may have more of one than of the other.
    let count = min(data.pages.count, data.pageParams.count)
    items.pages.removeSubrange(count...)
    items.params.removeSubrange(count...)
    items.parts.removeSubrange(count...)
  }

  var revision: Revision {
    var parts = items.parts
    // What follows the last page is the next page.
    if parts.last?.gapID != nil { parts[parts.count - 1].notes.gapAfter = nil }
    let data = InfiniteData(pages: items.pages, pageParams: items.params, rowCache: rowCache ?? RowCache([]))
    return Revision(value: Box(data), parts: parts)
  }

  var fetchedPages: [Page] {
    var pages = items.pages
    for index in items.parts.indicesWithFetchedPage { pages[index] = items[index].fetchedPage }
    return pages
  }

  /// How many rows have been taken out since the pages were fetched.
  var removedCount: Int { items.parts.removedCount }

  /// The index of the page above a gap.
  func index(above gap: UUID) -> Int? { items.parts.firstIndex { $0.gapID == gap } }

  /// Whether one of the first `count` pages has this parameter, where parameters can be compared.
  func holds(_ param: PageParam, amongFirst count: Int = .max) -> Bool {
    func search<Param: Equatable>(_ type: Param.Type) -> Bool {
      guard let params = items.params as? [Param], let param = param as? Param else { return false }
      return params.firstIndex(of: param).map { $0 < count } ?? false
    }
    return (PageParam.self as? any Equatable.Type).map { search($0) } ?? false
  }

  /// Nil if parameters cannot be compared.
  static func isEqual(_ first: PageParam, _ second: PageParam) -> Bool? {
    Box<PageParam>.comparator?.isEqual(Box(first), Box(second))
  }

  // MARK: Reloading

  /// Takes back the pages of `old` that a reload has brought again, so that only the others are drawn and saved anew.
  mutating func keepUnchangedPages(of old: PageList) {
    rowCache = old.rowCache
    guard let comparator = Box<Page>.comparator else { return }
    for index in items.indices.prefix(old.items.count)
    where items.parts[index].version != old.items.parts[index].version {
      let (page, oldPage) = (items.pages[index], old.items.pages[index])
      // `==` is not enough, as a model may compare only its id.
      guard comparator.isEqual(Box(page), Box(oldPage)), HiddenChange.between(page, oldPage) == .none else { continue }
      items.pages[index] = oldPage
      items.parts[index].notes.version = old.items.parts[index].version
    }
  }

  // MARK: Loading more

  /// Adds a page at one end, and drops any beyond `limit` from the other.
  mutating func add(_ item: Item, at end: PageDirection, limit: Int) {
    // A row that was inserted at this end takes its true place once a page brings it.
    let changed = items.parts.indicesWithFetchedPage
    if !changed.isEmpty, let rows = Self.rows {
      let keys = Set(rows.keys(item.page))
      let hashes = RowHashes(keys.map(\.hash))
      for index in changed where items.parts[index].mayHoldRow(among: hashes) {
        removeRows(keys.subtracting(rows.keys(items[index].fetchedPage)), from: index..<index + 1)
      }
    }
    items.insert(item, at: end == .next ? items.count : 0)
    guard items.count > limit else { return }
    items.removeSubrange(end == .next ? 0..<items.count - limit : limit..<items.count)
  }

  /// Takes in the last pages as the server has them now, after removals have moved its offsets.
  ///
  /// The rows that have moved up into them go at the end, and no row is dropped.
  mutating func catchUp(with refetched: [Item]) {
    guard let rows = Self.rows, let last = items.indices.last, refetched.count <= items.count else { return }
    let known = Set(items.flatMap { rows.keys($0.page) })
    // Unknown rows above a known one are new on the server, and have not moved up from below.
    var movedUp = Set(refetched.flatMap { rows.keys($0.page) }.reversed().prefix { !known.contains($0) })
    if !movedUp.isEmpty {
      let added = refetched.map { rows.keeping($0.page) { movedUp.remove($0) != nil } }
      items[last].show(rows.replacingRows(items[last].page, [items[last].page] + added))
    }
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
    } else if let last = keys.last, let overlap = items[position...].firstIndex(where: { $0.reaches(last, by: rows) }) {
      item.part.notes.gapAfter = cut(from: position, through: last, in: overlap, pageSize: keys.count)
    } else if let next {
      removeRunsPassed(by: Set(keys), from: position)
      if position == 0, let front = items.first, front.part.notes.fetchedPage != nil {
        // Rows that were pushed to the front are later than all in the gap, so they cannot stay below it.
        let fetched = Set(rows.keys(front.fetchedPage))
        removeRows(Set(rows.keys(front.page).prefix { !fetched.contains($0) }), from: 0..<1)
      }
      if position < items.count { item.part.notes.gapAfter = PartNotes.Gap(id: gapID ?? UUID(), param: next) }
    }
    removeRows(Set(keys), from: position..<items.count)
    items.insert(item, at: position)
    if items.count > limit { items.removeSubrange(limit...) }
  }

  /// Takes out each run of pages, down to a gap or the end, that a new page has passed whole or that has no row left.
  private mutating func removeRunsPassed(by keys: Set<RowKey>, from position: Int) {
    guard let rows = Self.rows else { return }
    while position < items.count {
      let end = items[position...].firstIndex { $0.part.notes.gapAfter != nil } ?? items.count - 1
      let lastRow = items[position...end].reversed().lazy.compactMap { item in
        rows.keys(item.page).last(where: Set(rows.keys(item.fetchedPage)).contains)
      }.first
      guard lastRow.map(keys.contains) != false else { return }
      items.removeSubrange(position...end)
    }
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
    // Each refresh would otherwise leave one more short page behind. The last page stays as its cursor needs it.
    if rest.part.notes.gapAfter == nil, position < items.count - 1,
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
    let hashes = RowHashes(keys.map(\.hash))
    for index in range where items.parts[index].mayHoldRow(among: hashes) {
      let page = rows.keeping(items[index].page) { !keys.contains($0) }
      if rows.count(page) != rows.count(items[index].page) { items[index].show(page) }
    }
  }
}

// Apart from the generic list, in which a look at each of hundreds of pages is many times slower.
extension [Part] {
  fileprivate var indicesWithFetchedPage: [Int] { indices.filter { self[$0].hasFetchedPage } }
  fileprivate var removedCount: Int { reduce(0) { $0 + $1.removedCount } }
}
