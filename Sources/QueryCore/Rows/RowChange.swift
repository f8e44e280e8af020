/// A change to the row with one id, wherever a value holds it.
final class RowChange: Sendable {
  enum Action: Sendable {
    /// Runs the app's closure, which must not run twice over one copy.
    case edit(@Sendable (Any) -> Any)
    case replace(any Sendable)
    /// Takes it out of each list.
    case remove
    /// Adds it to a value's own list, or replaces it if it is there.
    case insert(any Sendable, ListEnd)
    /// Puts a created row in the place of its draft, which only goes if the value's own list has that row already.
    case rename(any Sendable, to: RowKey)
  }

  let key: RowKey
  let action: Action

  init(_ key: RowKey, _ action: Action) {
    self.key = key
    self.action = action
  }

  var isOfEntity: Bool { key.type is any QueryEntity.Type }

  /// The row that it brings, if any.
  var row: (any Sendable)? {
    switch action {
    case .replace(let row), .insert(let row, _), .rename(let row, _): row
    case .edit, .remove: nil
    }
  }

  /// Every id under which a value may hold a row that bears on it.
  var keys: [RowKey] { if case .rename(_, let newKey) = action { [key, newKey] } else { key.names } }

  var isRename: Bool { if case .rename = action { true } else { false } }
  var isEdit: Bool { if case .edit = action { true } else { false } }
  var isRemoval: Bool { if case .remove = action { true } else { false } }
  var isInsertion: Bool { if case .insert = action { true } else { false } }

  /// The same change, bringing another copy of the row.
  func bringing(_ row: any Sendable) -> RowChange {
    switch action {
    case .insert(_, let end): RowChange(key, .insert(row, end))
    case .rename(_, let newKey): RowChange(key, .rename(row, to: newKey))
    case .edit, .replace, .remove: RowChange(key, .replace(row))
    }
  }

  /// The same change, to the row under any of its ids.
  func translated(by ids: ResolvedIDs) -> RowChange {
    let newKey = key.translated(by: ids)
    if case .edit(let edit) = action {
      return RowChange(newKey, .edit { row in ids.resolving(.equality) { edit(row) } })
    }
    guard newKey != key, let row else { return RowChange(newKey, action) }
    return RowChange(newKey, action).bringing(ids.translated(row))
  }

  func canChange(_ kind: AnyValue.Type) -> Bool {
    isInsertion ? kind.shape.listedType == key.type : kind.shape.mayHold(key.type)
  }
}

extension Revision {
  /// Applies changes in order, in one walk for all that insert nothing, to the parts that `isIncluded` picks.
  ///
  /// The value is the same box if none of them changes it. `stamps` are given to the rows of the parts that change.
  func applying(
    _ changes: some Sequence<RowChange>, stamps: [Int: Stamp] = [:],
    in isIncluded: @escaping (Part) -> Bool = { _ in true }
  ) -> Revision {
    var revision = self
    var batch = RowChangeBatch(stamps: stamps, isIncluded: isIncluded)
    func flush() {
      if !batch.isEmpty { revision = revision.applying(&batch) }
      batch = RowChangeBatch(stamps: stamps, isIncluded: isIncluded)
    }

    for change in changes {
      if case .rename(let row, let newKey) = change.action {
        flush()
        batch.add(RowChange(change.key, revision.lists(newKey) ? .remove : .replace(row)))
        flush()
        continue
      }
      guard case .insert(let row, let end) = change.action else {
        batch.add(change)
        continue
      }
      flush()
      if change.key.names.contains(where: revision.lists) {
        batch.add(change)
      } else {
        var insertion = RowInsertion(row: row, end: end, stamps: stamps)
        revision = revision.applying(&insertion)
      }
    }
    flush()
    return revision
  }

  /// Whether the value's own list, in any of its pages, has the row.
  func lists(_ key: RowKey) -> Bool {
    var search = ListSearch(key: key)
    _ = applying(&search)
    return search.isFound
  }
}

private final class RowChangeBatch: PartOperation, RowVisitor {
  private let stamps: [Int: Stamp]
  private let isIncluded: (Part) -> Bool
  private var changes: [Int: [RowChange]] = [:]
  private lazy var hashes: RowHashes = RowHashes(changes.keys)

  var isEmpty: Bool { changes.isEmpty }

  init(stamps: [Int: Stamp], isIncluded: @escaping (Part) -> Bool) {
    self.stamps = stamps
    self.isIncluded = isIncluded
  }

  func add(_ change: RowChange) {
    changes[change.key.hash, default: []].append(change)
    for alias in change.key.aliases { add(RowChange(alias, change.action)) }
  }

  func concerns(_ part: Part, at index: Int, of count: Int) -> Bool {
    part.mayHoldRow(among: hashes) && isIncluded(part)
  }

  func apply<Page>(to page: Page, _ shape: Shape<Page>, part: inout Part) -> Page? {
    let walk = RowWalk(visitor: self)
    guard let changed = walk.map(page, as: shape).changedValue else { return nil }
    // Rows that have not been listed yet have stamps to be given, which is for whoever lists them.
    if part.rows != nil { part.setRows(from: walk, stamps: stamps) }
    return changed
  }

  func visit<Row>(_ row: Row, hash: Int, shape: Shape<Row>, isInList: Bool) -> Mapped<Row> {
    guard hashes.contains(hash), let candidates = changes[hash], let key = shape.identity?.key(row) else {
      return .unchanged
    }
    var result: Row? = nil
    for change in candidates where change.key == key {
      switch change.action {
      case .remove: if isInList { return .removed }
      case .edit(let edit): result = edit(result ?? row) as? Row
      case .replace(let new), .insert(let new, _), .rename(let new, _): result = new as? Row
      }
    }
    return result.map(Mapped.changed) ?? .unchanged
  }
}

private struct RowInsertion: PartOperation {
  let row: any Sendable
  let end: ListEnd
  let stamps: [Int: Stamp]

  func concerns(_ part: Part, at index: Int, of count: Int) -> Bool { index == (end == .start ? 0 : count - 1) }

  func apply<Page>(to page: Page, _ shape: Shape<Page>, part: inout Part) -> Page? {
    guard let changed = shape.list?.inserting(page, row, end) else { return nil }
    guard part.rows != nil else { return changed }
    let walk = RowWalk()
    _ = walk.map(changed, as: shape)
    part.setRows(from: walk, stamps: stamps)
    return changed
  }
}

private struct ListSearch: PartOperation {
  let key: RowKey
  var isFound: Bool = false

  func concerns(_ part: Part, at index: Int, of count: Int) -> Bool { !isFound && part.mayHoldRow(withHash: key.hash) }

  mutating func apply<Page>(to page: Page, _ shape: Shape<Page>, part: inout Part) -> Page? {
    isFound = shape.list?.keys(page).contains(key) ?? false
    return nil
  }
}
