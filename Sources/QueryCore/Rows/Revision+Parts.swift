/// Work on one part of a value, whatever the type of its pages.
protocol PartOperation {
  /// Asked first, so that the pages which it does not concern cost next to nothing.
  func concerns(_ part: Part, at index: Int, of count: Int) -> Bool

  /// A requirement, so that each operation gets a loop of its own. A generic one takes many times as long.
  func firstConcerned(among parts: [Part], from start: Int) -> Int?

  /// The changed page, or nil to leave it. It keeps `part.rows` true.
  mutating func apply<Page>(to page: Page, _ shape: Shape<Page>, part: inout Part) -> Page?
}

extension PartOperation {
  func firstConcerned(among parts: [Part], from start: Int) -> Int? {
    (start..<parts.count).first { concerns(parts[$0], at: $0, of: parts.count) }
  }
}

extension Revision {
  /// Applies an operation to each part. A page that changes loses its validator, and keeps what its cursors need.
  func applying(_ operation: inout some PartOperation) -> Revision {
    LockRule.assertUnlocked()
    if let pages = value.pages as? any PagesWithParts {
      var parts = withPageVersions.parts
      return Revision(value: pages.applying(&operation, to: &parts) ?? value, parts: parts)
    }
    func open<Value>(_ type: Value.Type) -> Revision {
      var part = part(at: 0)
      guard operation.concerns(part, at: 0, of: 1) else { return self }
      guard let changed = operation.apply(to: value.open(Value.self), .shared, part: &part) else {
        return Revision(value: value, parts: [part])
      }
      part.notes.validator = nil
      return Revision(value: Box(ofSendableType: changed), parts: [part])
    }
    return _openExistential(type(of: value).valueType, do: open)
  }

  /// The revision that follows when app code has made `new` of this one's value.
  ///
  /// Pages that it left alone keep their parts, so only the others are indexed and saved again. With `keepsCursors`, the
  /// pages as they were fetched go on giving the cursors.
  func replacingValue(with new: AnyValue, keepsCursors: Bool) -> Revision {
    (new.pages as? any PagesWithParts)?.revision(following: self, keepsCursors: keepsCursors)
      ?? Revision(value: new)
  }

  /// With a part, and so a version, for each page.
  var withPageVersions: Revision {
    guard let count = value.pageCount, parts.count != count else { return self }
    return Revision(value: value, parts: (0..<count).map { $0 < parts.count ? parts[$0] : Part(.newPage()) })
  }
}

private protocol PagesWithParts {
  /// Nil if no page changes.
  func applying(_ operation: inout some PartOperation, to parts: inout [Part]) -> AnyValue?
  func revision(following old: Revision, keepsCursors: Bool) -> Revision
}

extension InfiniteData: PagesWithParts {
  fileprivate func applying(_ operation: inout some PartOperation, to parts: inout [Part]) -> AnyValue? {
    let shape = Shape<Page>.shared
    var changedPages = pages
    var isChanged = false
    var next = 0
    while let index = operation.firstConcerned(among: parts, from: next) {
      next = index + 1
      var part = parts[index]
      if let page = operation.apply(to: pages[index], shape, part: &part) {
        part.notes.noteChange(from: pages[index], to: page, isAtEdge: index == 0 || index == pages.count - 1)
        changedPages[index] = page
        isChanged = true
      }
      // Writing to the array copies it, which a search has no need to.
      if !HiddenChange.haveSameBytes(part, parts[index]) { parts[index] = part }
    }
    return isChanged ? Box(Self(pages: changedPages, pageParams: pageParams, rowCache: rowCache)) : nil
  }

  fileprivate func revision(following old: Revision, keepsCursors: Bool) -> Revision {
    let oldData = old.value.open(Self.self)
    let (oldPages, oldParts) = (oldData.pages, old.withPageVersions.parts)
    // Setting the very same pages again can only mean that objects in them have changed in place.
    let isSetAgain = !keepsCursors && oldPages.elementsEqual(pages, by: HiddenChange.haveSameBytes)
    let parts = pages.indices.map { index in
      // Pages may have been added or dropped at either end.
      let same = [index, index + oldPages.count - pages.count].first {
        oldPages.indices.contains($0) && HiddenChange.haveSameBytes(oldPages[$0], pages[index])
      }
      if let same, !isSetAgain { return oldParts[same] }
      guard oldPages.count == pages.count else { return Part(.newPage()) }
      var notes = oldParts[index].notes
      notes.noteChange(from: oldPages[index], to: pages[index], isAtEdge: index == 0 || index == pages.count - 1)
      if !keepsCursors { (notes.fetchedPage, notes.removedCount) = (nil, 0) }
      return Part(notes)
    }
    let data = Self(pages: pages, pageParams: pageParams, rowCache: isSetAgain ? RowCache([]) : oldData.rowCache)
    return Revision(value: Box(data), parts: parts)
  }
}

extension PartNotes {
  /// A cursor may be read from a row at either end of the list, or from the number of rows in any page.
  fileprivate mutating func noteChange<Page: Sendable>(from old: Page, to new: Page, isAtEdge: Bool) {
    let growth = Shape<Page>.shared.list.map { $0.count(new) - $0.count(old) } ?? 0
    if fetchedPage == nil && (isAtEdge || growth != 0) { fetchedPage = .some(old) }
    removedCount += max(0, -growth)
    pageDidChange()
  }
}

extension Part {
  /// Lists the rows that a walk met. Each keeps the stamp that it had here, unless `stamps` has one for it.
  mutating func setRows(from walk: RowWalk, stamps: [Int: Stamp] = [:]) {
    let old = rows ?? []
    if old.lazy.map(\.hash).elementsEqual(walk.hashes) {
      rows = stamps.isEmpty ? old : old.map { RowCopy(hash: $0.hash, stamp: stamps[$0.hash] ?? $0.stamp) }
      return
    }
    let earlier = Dictionary(old.lazy.filter { $0.stamp > 0 }.map { ($0.hash, $0.stamp) }, uniquingKeysWith: max)
    rows = walk.hashes.map { RowCopy(hash: $0, stamp: stamps[$0] ?? earlier[$0] ?? 0) }
  }

  func mayHoldRow(withHash hash: Int) -> Bool { rows?.contains { $0.hash == hash } ?? true }
  func mayHoldRow(among hashes: RowHashes) -> Bool { rows?.contains { hashes.contains($0.hash) } ?? true }
}

/// The hashes of some rows, to be looked for in each page of a list.
struct RowHashes {
  private let all: Set<Int>
  /// Whether any has these low bits. Nearly every row is ruled out by that, without hashing again.
  private var sieve: [Bool] = Array(repeating: false, count: 1024)

  init(_ hashes: some Sequence<Int>) {
    all = Set(hashes)
    for hash in all { sieve[hash & 1023] = true }
  }

  var count: Int { all.count }

  func contains(_ hash: Int) -> Bool { sieve[hash & 1023] && all.contains(hash) }
}
