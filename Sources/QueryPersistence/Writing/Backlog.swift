import Foundation
import QueryCore

/// The changes that are not yet on disk. A key's newer change replaces its older one.
///
/// Each change gets the next `tick`, which orders changes to single keys against changes to whole filters.
///
/// It is changed under the engine's lock, so it runs no app code but keys' `==` and `hash`, and releases nothing.
struct Backlog: Sendable {
  struct Key: Hashable, Sendable {
    let base: any PersistentQueryKey

    static func == (lhs: Key, rhs: Key) -> Bool { lhs.base.isSameKey(as: rhs.base) }
    func hash(into hasher: inout Hasher) { base.hash(into: &hasher) }
  }

  struct Row: Sendable {
    enum Change: Sendable {
      case unchanged
      case saved(SavedValue)
      case removed
    }

    var change: Change = .unchanged
    /// When `change` was recorded. Only sweeps with a later tick apply to it.
    var changeTick: Int = 0
    var mark: Mark = .none
    /// When the row was last changed, marked or read.
    var lastTick: Int = 0
    /// Whether it has been read since `change`, and if from the disk, the last change to rows that it was checked against.
    var wasLoaded: Bool = false
    var seenNumber: Int?
    /// When its entry left memory, unless that has come back.
    var evictionTick: Int?
  }

  /// The marking or removal of whatever a filter picks.
  struct Sweep: Sendable {
    let filter: QueryFilter
    /// Nil removes the rows.
    let mark: Mark?
    let tick: Int
  }

  /// What the backlog holds for one key.
  struct PendingChanges {
    let row: Row
    let sweeps: [Sweep]
    let rowChanges: [String: Int]
    let isWiped: Bool
  }

  private(set) var rows: [Key: Row] = [:]
  private(set) var sweeps: [Sweep] = []
  /// For each name of a type of row, the tick at which one last changed.
  private(set) var rowChanges: [String: Int] = [:]
  private(set) var outboxEvents: [(event: OutboxEvent, tick: Int)] = []
  /// Set while a wipe is pending. The wipe runs before any other change is written.
  private(set) var wipeTick: Int?
  private(set) var tick: Int = 0
  /// Replaced values. The writer releases them, since their `deinit` is app code and must not run under a lock.
  var retired: [any Sendable] = []

  var isEmpty: Bool { rows.isEmpty && sweeps.isEmpty && rowChanges.isEmpty && outboxEvents.isEmpty && wipeTick == nil }
  /// Waiting any longer would cost memory, or make each load slow.
  var isLarge: Bool { retired.count + rows.count > 4096 || sweeps.count > 128 }

  func pendingChanges(for key: any PersistentQueryKey) -> PendingChanges {
    PendingChanges(row: rows[Key(base: key)] ?? Row(), sweeps: sweeps, rowChanges: rowChanges, isWiped: wipeTick != nil)
  }

  // MARK: Recording

  mutating func record(_ change: ArchiveChange) {
    switch change {
    case .saved(let key as any PersistentQueryKey, let value): setChange(.saved(value), of: key)
    case .marked(let key as any PersistentQueryKey, let mark): raiseMark(of: key, to: mark)
    case .forgotten(let key as any PersistentQueryKey): setChange(.removed, of: key)
    case .evicted(let key as any PersistentQueryKey): didEvict(key)
    case .rowsChanged(let name): didChangeRows(named: name)
    case .markedAll(let filter, let mark): sweep(filter, marking: mark)
    case .removedAll(let filter): sweep(filter, marking: nil)
    case .mutationQueued(let mutation): append(.submitted(mutation))
    case .mutationTried(let id, let isInDoubt, let reason): append(.tried(id, isInDoubt: isInDoubt, waitReason: reason))
    case .scopeSuperseded(let scope): append(.superseded(scope))
    case .mutationEnded(let id, let ending): append(.ended(id, ending))
    case .mutationWaits(let id, let creates, let scope): append(.waits(id, for: creates, scope: scope))
    case .idResolved(let id, let json, let date):
      append(.resolved(StoredResolution(localID: id, serverID: json, date: date)))
    case .createReplaced(let id, let new): append(.createReplaced(id, by: new))
    case .cleared: wipe()
    case .together(let changes): for change in changes { record(change) }
    case .saved, .marked, .forgotten, .evicted, .closed: break
    }
  }

  private mutating func setChange(_ change: Row.Change, of key: any PersistentQueryKey) {
    tick += 1
    let displaced = rows.updateValue(Row(change: change, changeTick: tick, lastTick: tick), forKey: Key(base: key))
    if case .saved(let value)? = displaced?.change { retired.append(value) }
  }

  private mutating func raiseMark(of key: any PersistentQueryKey, to mark: Mark) {
    update(key) { row, tick in (row.mark, row.lastTick) = (max(row.mark, mark), tick) }
  }

  /// Notes that a row is in memory from now on. That also puts it last in line for the size budget.
  mutating func didLoad(_ key: any PersistentQueryKey, as reading: EntryReader.Reading) {
    update(key) { row, tick in
      (row.wasLoaded, row.seenNumber, row.evictionTick, row.lastTick) = (true, reading.seenNumber, nil, tick)
      if reading.hasMissedRows { row.mark = max(row.mark, .stale) }
    }
  }

  private mutating func didEvict(_ key: any PersistentQueryKey) {
    update(key) { row, tick in row.evictionTick = row.evictionTick ?? tick }
  }

  private mutating func didChangeRows(named name: String) {
    tick += 1
    rowChanges[name] = tick
  }

  private mutating func update(_ key: any PersistentQueryKey, _ change: (inout Row, _ tick: Int) -> Void) {
    tick += 1
    change(&rows[Key(base: key), default: Row()], tick)
  }

  mutating func sweep(_ filter: QueryFilter, marking mark: Mark?) {
    tick += 1
    sweeps.append(Sweep(filter: filter, mark: mark, tick: tick))
  }

  mutating func append(_ event: OutboxEvent) {
    tick += 1
    outboxEvents.append((event, tick))
  }

  mutating func wipe() {
    tick += 1
    retired += [rows, sweeps, outboxEvents] as [any Sendable]
    (rows, sweeps, outboxEvents, wipeTick) = ([:], [], [], tick)
    rowChanges = [:]
  }

  // MARK: After a write

  // `batch` is the copy of the backlog that was written. It still holds whatever is dropped here, so nothing is
  // released under the lock.

  mutating func didWipe(for batch: Backlog) {
    if wipeTick == batch.wipeTick { wipeTick = nil }
  }

  mutating func didWrite(_ batch: Backlog) {
    for key in batch.rows.keys {
      guard var row = rows[key], row.changeTick <= batch.tick else { continue }
      // Writing its value again would undo the sweeps that followed it.
      (row.change, row.changeTick) = (.unchanged, 0)
      rows[key] = max(row.lastTick, row.evictionTick ?? 0) > batch.tick ? row : nil
    }
    rowChanges = rowChanges.filter { $0.value > batch.tick }
    sweeps.removeAll { $0.tick <= batch.tick }
    outboxEvents.removeAll { $0.tick <= batch.tick }
  }

  /// Keeps the changes for the next write, except new mutations, whose callers get the error.
  ///
  /// A disk that keeps failing must not hold every value in memory, so past a limit they are replaced by one sweep
  /// that invalidates, or removes, every row.
  mutating func didFail(_ batch: Backlog) {
    outboxEvents.removeAll { $0.tick <= batch.tick && $0.event.isSubmission }
    guard rows.count > 1024 || sweeps.count > 128 else { return }
    let removesRow = rows.values.contains { if case .removed = $0.change { true } else { false } }
    let removes = removesRow || sweeps.contains { $0.mark == nil }
    retired += [rows, sweeps] as [any Sendable]
    (rows, sweeps) = ([:], [])
    sweep(.all, marking: removes ? nil : .invalidated)
  }
}
