// Reading the rows of a value. All of it calls app code.
extension Revision {
  /// Lists the rows of the parts that have no list yet, and returns the entities found there.
  ///
  /// Their stamps are those that were saved with them, or else that of their part's request, or else `stamp`.
  func indexed(stamp: Stamp) -> (revision: Revision, copies: [EntityCopy], problem: String?) {
    var indexer = RowIndexer(stamp: stamp)
    let revision = applying(&indexer)
    return (revision, indexer.copies, indexer.problem)
  }

  /// One copy of each of these rows that it holds, in the parts that `isIncluded` picks.
  func rows(for keys: Set<RowKey>, in isIncluded: @escaping (Part) -> Bool = { _ in true }) -> [RowKey: Any] {
    guard !keys.isEmpty else { return [:] }
    var finder = RowFinder(wanted: keys, isIncluded: isIncluded)
    _ = applying(&finder)
    return finder.found
  }

  /// Every copy of an entity in the parts that `isIncluded` picks, without a stamp.
  func entities(in isIncluded: (Part) -> Bool) -> [EntityCopy] {
    let unlisted = withPageVersions.parts.map { isIncluded($0) ? Part() : Part(rows: []) }
    return Revision(value: value, parts: unlisted).indexed(stamp: 0).copies
  }

  /// The last row of the pages down to the one at `index`, if they are lists.
  func lastRow(upToPart index: Int) -> RowKey? {
    var finder = LastRowFinder(index: index)
    while finder.row == nil && finder.index >= 0 {
      _ = applying(&finder)
      finder.index -= 1
    }
    return finder.row
  }

  /// The names of the types of row that it holds, or that its type says it could.
  var rowTypeNames: Set<String> {
    let shape = type(of: value).shape
    let nested = shape.holdsEntities ? entities { _ in true }.map(\.key.type) : []
    let types = Dictionary((shape.rowTypes + nested).map { (ObjectIdentifier($0), $0) }) { first, _ in first }
    return Set(types.values.map { String(describing: $0) })
  }
}

extension AnyValue {
  /// The first entities in the data, each once. It looks no further than it must.
  func leadingEntities(limit: Int) -> [RowKey] {
    let lister = EntityLister(limit: limit)
    func walk(_ value: some Sendable) { _ = RowWalk(visitor: lister).map(value) }
    walk(base)
    return lister.keys
  }
}

private final class EntityLister: RowVisitor {
  private let limit: Int
  private var seen: Set<RowKey> = []
  private(set) var keys: [RowKey] = []

  var isDone: Bool { keys.count >= limit }

  init(limit: Int) { self.limit = limit }

  func visit<Row>(_ row: Row, hash: Int, shape: Shape<Row>, isInList: Bool) -> Mapped<Row> {
    if !isDone, shape.asEntity != nil, let key = shape.identity?.key(row), seen.insert(key).inserted {
      keys.append(key)
    }
    return .unchanged
  }
}

extension EntityCopy {
  /// The entities that a row is or holds, itself first.
  static func all(in row: any Sendable, stamp: Stamp) -> [EntityCopy] {
    let collector = EntityCollector()
    func walk(_ row: some Sendable) { _ = RowWalk(visitor: collector).map(row) }
    walk(row)
    return collector.copies.map { EntityCopy(key: $0.key, entity: $0.entity, stamp: stamp) }
  }
}

private final class EntityCollector: RowVisitor {
  private var visitCount: Int = 0
  /// Each with its place among all the rows of the walk.
  private(set) var copies: [(key: RowKey, entity: any QueryEntity, index: Int)] = []

  func visit<Row>(_ row: Row, hash: Int, shape: Shape<Row>, isInList: Bool) -> Mapped<Row> {
    if let entity = shape.asEntity?(row), let key = shape.identity?.key(row) {
      copies.append((key, entity, visitCount))
    }
    visitCount += 1
    return .unchanged
  }
}

private struct RowIndexer: PartOperation {
  let stamp: Stamp
  var copies: [EntityCopy] = []
  var problem: String?

  func concerns(_ part: Part, at index: Int, of count: Int) -> Bool { part.rows == nil }

  mutating func apply<Page>(to page: Page, _ shape: Shape<Page>, part: inout Part) -> Page? {
    let collector = EntityCollector()
    let walk = RowWalk(visitor: collector)
    _ = walk.map(page, as: shape)
    let (saved, requestedAt) = (part.notes.savedStamps, part.notes.requestedAt)
    // Where the saved stamps cannot be told apart, each copy counts as the oldest of them.
    let stamps =
      saved.count == walk.hashes.count && walk.isOrdered
      ? saved : Array(repeating: saved.min() ?? (requestedAt > 0 ? requestedAt : stamp), count: walk.hashes.count)
    part.rows = zip(walk.hashes, stamps).map(Part.RowCopy.init)
    if !saved.isEmpty || requestedAt > 0 { (part.notes.savedStamps, part.notes.requestedAt) = ([], 0) }
    copies += collector.copies.map { EntityCopy(key: $0.key, entity: $0.entity, stamp: stamps[$0.index]) }
    problem = problem ?? walk.problem
    return nil
  }
}

private struct LastRowFinder: PartOperation {
  var index: Int
  var row: RowKey?

  func concerns(_ part: Part, at index: Int, of count: Int) -> Bool { index == self.index }

  mutating func apply<Page>(to page: Page, _ shape: Shape<Page>, part: inout Part) -> Page? {
    row = shape.list?.keys(page).last
    return nil
  }
}

private final class RowFinder: PartOperation, RowVisitor {
  private let wanted: Set<RowKey>
  /// Of the rows that are missing, and perhaps as many again that have been found.
  private var hashes: RowHashes
  private let isIncluded: (Part) -> Bool
  /// How many rows with each hash have yet to be found.
  private var missing: [Int: Int]
  private(set) var found: [RowKey: Any] = [:]

  init(wanted: Set<RowKey>, isIncluded: @escaping (Part) -> Bool) {
    self.wanted = wanted
    self.isIncluded = isIncluded
    missing = Dictionary(wanted.map { ($0.hash, 1) }, uniquingKeysWith: +)
    hashes = RowHashes(missing.keys)
  }

  var isDone: Bool { missing.isEmpty }

  func concerns(_ part: Part, at index: Int, of count: Int) -> Bool {
    !isDone && part.mayHoldRow(among: hashes) && isIncluded(part)
  }

  func apply<Page>(to page: Page, _ shape: Shape<Page>, part: inout Part) -> Page? {
    _ = RowWalk(visitor: self).map(page, as: shape)
    if !isDone && missing.count * 2 <= hashes.count { hashes = RowHashes(missing.keys) }
    return nil
  }

  func visit<Row>(_ row: Row, hash: Int, shape: Shape<Row>, isInList: Bool) -> Mapped<Row> {
    guard hashes.contains(hash), let count = missing[hash], let key = shape.identity?.key(row), wanted.contains(key),
      found.updateValue(found[key] ?? row, forKey: key) == nil
    else { return .unchanged }
    missing[hash] = count > 1 ? count - 1 : nil
    return .unchanged
  }
}
