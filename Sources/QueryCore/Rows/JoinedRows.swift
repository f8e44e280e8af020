/// The rows of a list's pages in one array, without repeated ids, which follows the list from one version to the next.
///
/// A view reads all rows after each change, and a change is nearly always to one page. So the array is mended in place.
/// A cache keeps two, and they take turns: the view still holds the array that it last drew, and writing to that one
/// would copy it.
final class JoinedRows<Page: RowContainer> {
  private typealias Row = Page.Row

  /// What the rows were taken from.
  private var pages: [Page] = []
  private var rowsOfPages: [[Row]] = []
  private var rows: [Row] = []
  /// Where each page's rows begin in `rows`, and last where they all end.
  private var starts: [Int] = [0]
  private var ids: Set<Row.ID> = []
  /// The ids of the rows that have been left out, and perhaps of some that are no longer there.
  private var repeatedIDs: Set<Row.ID> = []

  /// Calls app code, so it works on an array that it has taken out of the cache.
  static func rows(of pages: [Page], keptIn cache: RowCache) -> [Page.Row] {
    let (joined, known): (JoinedRows, [Row]?) = cache.withLock { kept in
      for object in kept {
        let joined = unsafeDowncast(object, to: JoinedRows.self)
        if HiddenChange.haveSameBytes(joined.pages, pages) { return (joined, joined.rows) }
      }
      if kept.count > 1 { return (unsafeDowncast(kept.removeFirst(), to: JoinedRows.self), nil) }
      return (kept.first.map { unsafeDowncast($0, to: JoinedRows.self).copy() } ?? JoinedRows(), nil)
    }
    if let known { return known }
    // After a great change, the other array would only keep old pages alive.
    let keepsOther = joined.follow(pages) <= max(2, pages.count / 2)
    let rows = joined.rows
    let displaced = cache.withLock { kept in
      defer { kept = kept.suffix(keepsOther ? 1 : 0) + [joined] }
      return kept
    }
    return withExtendedLifetime(displaced) { rows }
  }

  /// Does the work of a great change ahead of the main actor, if the rows have been read before.
  static func prepare(_ pages: [Page], in cache: RowCache) {
    guard let joined = cache.withLock({ $0.last.map { unsafeDowncast($0, to: JoinedRows.self).copy() } }) else {
      return
    }
    let changeCount =
      HiddenChange.indicesWithOtherBytes(joined.pages, pages).count + abs(pages.count - joined.pages.count)
    guard changeCount > max(8, pages.count / 8) else { return }
    _ = joined.follow(pages)
    let spare = joined.copy()
    // Left to share their storage, they would be copied at the next change.
    spare.rows = joined.rows.map { $0 }
    cache.exchange(\.self, with: [spare, joined])
  }

  private func copy() -> JoinedRows {
    let copy = JoinedRows()
    (copy.pages, copy.rowsOfPages, copy.rows, copy.starts) = (pages, rowsOfPages, rows, starts)
    (copy.ids, copy.repeatedIDs) = (ids, repeatedIDs)
    return copy
  }

  /// Returns how many pages it had to read.
  private func follow(_ newPages: [Page]) -> Int {
    var readCount = 0
    func update(_ old: Int, to new: Int) -> Bool {
      let newRows = newPages[new].rows
      if HiddenChange.haveSameBytes(rowsOfPages[old], newRows) { return true }
      readCount += 1
      return updateRows(ofPage: old, to: newRows)
    }

    // From both ends, past the pages that have the same ids as before.
    var (oldEnd, newEnd) = (pages.count, newPages.count)
    let start = HiddenChange.indicesWithOtherBytes(pages, newPages).first { !update($0, to: $0) } ?? min(oldEnd, newEnd)
    while start < min(oldEnd, newEnd) && update(oldEnd - 1, to: newEnd - 1) {
      (oldEnd, newEnd) = (oldEnd - 1, newEnd - 1)
    }
    if start < max(oldEnd, newEnd), !replacePages(start..<oldEnd, with: newPages[start..<newEnd].map(\.rows)) {
      newEnd = newPages.count
      replacePages(start..<rowsOfPages.count, with: newPages[start...].map(\.rows))
    }
    pages = newPages
    return readCount + newEnd - start
  }

  /// False, with nothing done, unless the page has the same ids as before.
  private func updateRows(ofPage page: Int, to newRows: [Row]) -> Bool {
    guard rowsOfPages[page].elementsEqual(newRows, by: { $0.id == $1.id }) else { return false }
    var index = starts[page]
    for row in newRows where index < starts[page + 1] && rows[index].id == row.id {
      rows[index] = row
      index += 1
    }
    rowsOfPages[page] = newRows
    return true
  }

  /// False, with nothing done, if that could uncover or hide a row of a later page.
  @discardableResult
  private func replacePages(_ range: Range<Int>, with newPages: [[Row]]) -> Bool {
    let span = starts[range.lowerBound]..<starts[range.upperBound]
    let oldIDs = Set(rows[span].lazy.map(\.id))
    if range.upperBound < rowsOfPages.count {
      let isHeldElsewhere = { (row: Row) in self.ids.contains(row.id) && !oldIDs.contains(row.id) }
      guard oldIDs.isDisjoint(with: repeatedIDs), !newPages.joined().contains(where: isHeldElsewhere) else {
        return false
      }
    }
    ids.subtract(oldIDs)
    var (kept, ends): ([Row], [Int]) = ([], [])
    kept.reserveCapacity(newPages.reduce(0) { $0 + $1.count })
    ids.reserveCapacity(ids.count + kept.capacity)
    for page in newPages {
      for row in page {
        if ids.insert(row.id).inserted { kept.append(row) } else { repeatedIDs.insert(row.id) }
      }
      ends.append(span.lowerBound + kept.count)
    }
    rows.replaceSubrange(span, with: kept)
    rowsOfPages.replaceSubrange(range, with: newPages)
    let laterEnds = starts[(range.upperBound + 1)...].map { $0 + kept.count - span.count }
    starts.replaceSubrange((range.lowerBound + 1)..., with: ends + laterEnds)
    return true
  }
}

/// Pages that have rows.
private protocol PagedRows {
  func prepareRows()
}

extension InfiniteData: PagedRows where Page: RowContainer {
  fileprivate func prepareRows() { JoinedRows.prepare(pages, in: rowCache) }
}

extension AnyValue {
  /// Makes the next reading of a list's `rows` quick. Calls app code.
  func prepareRows() { (pages as? any PagedRows)?.prepareRows() }
}
