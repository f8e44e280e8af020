import Foundation
import QueryCore

/// The changes that are not yet on disk, with only the last word on each key.
///
/// It is changed under the engine's lock, so it runs no app code but keys' `==` and `hash`, and releases nothing.
struct Backlog: Sendable {
  struct Key: Hashable, Sendable {
    let base: any PersistentQueryKey

    static func == (lhs: Key, rhs: Key) -> Bool { lhs.base.isSameKey(as: rhs.base) }
    func hash(into hasher: inout Hasher) { base.hash(into: &hasher) }
  }

  struct Row: Sendable {
    enum Fate: Sendable {
      case kept
      case saved(SavedValue)
      case removed
    }

    var fate: Fate = .kept
    /// When its fate was set. Only later sweeps concern it.
    var fateTick: Int = 0
    var isInvalidated: Bool = false
    var lastTick: Int = 0
  }

  /// The invalidation or removal of whatever a filter picks.
  struct Sweep: Sendable {
    let filter: QueryFilter
    let removes: Bool
    let tick: Int
  }

  /// What the backlog holds for one key.
  struct Outlook {
    let row: Row
    let sweeps: [Sweep]
    let isWiped: Bool
  }

  /// A row that is kept and not invalidated is here because it was used.
  private(set) var rows: [Key: Row] = [:]
  private(set) var sweeps: [Sweep] = []
  private(set) var outboxEvents: [(event: OutboxEvent, tick: Int)] = []
  /// Everything on disk goes before the rest is written.
  private(set) var wipeTick: Int?
  private(set) var tick: Int = 0
  /// What has been displaced, for the writer to release.
  var retired: [any Sendable] = []

  var isEmpty: Bool { rows.isEmpty && sweeps.isEmpty && outboxEvents.isEmpty && wipeTick == nil }
  /// Waiting any longer would cost memory, or make each load slow.
  var isLarge: Bool { retired.count + rows.count > 4096 || sweeps.count > 128 }

  func outlook(for key: any PersistentQueryKey) -> Outlook {
    Outlook(row: rows[Key(base: key)] ?? Row(), sweeps: sweeps, isWiped: wipeTick != nil)
  }

  // MARK: Recording

  mutating func setFate(_ fate: Row.Fate, of key: any PersistentQueryKey) {
    tick += 1
    let displaced: Row? = rows.updateValue(Row(fate: fate, fateTick: tick, lastTick: tick), forKey: Key(base: key))
    if case .saved(let value)? = displaced?.fate { retired.append(value.value) }
  }

  mutating func touch(_ key: any PersistentQueryKey, invalidating: Bool) {
    tick += 1
    var row: Row = rows[Key(base: key)] ?? Row()
    row.isInvalidated = row.isInvalidated || invalidating
    row.lastTick = tick
    rows[Key(base: key)] = row
  }

  mutating func sweep(_ filter: QueryFilter, removes: Bool) {
    tick += 1
    sweeps.append(Sweep(filter: filter, removes: removes, tick: tick))
  }

  mutating func append(_ event: OutboxEvent) {
    tick += 1
    outboxEvents.append((event, tick))
  }

  mutating func wipe() {
    tick += 1
    retired += [rows, sweeps, outboxEvents] as [any Sendable]
    (rows, sweeps, outboxEvents, wipeTick) = ([:], [], [], tick)
  }

  // MARK: After a write, whose batch is an earlier copy that keeps alive what these drop

  mutating func didWipe(for batch: Backlog) {
    if wipeTick == batch.wipeTick { wipeTick = nil }
  }

  mutating func didWrite(_ batch: Backlog) {
    for key in batch.rows.keys {
      guard let row: Row = rows[key], row.fateTick <= batch.tick else { continue }
      // Writing its value again would undo the sweeps that followed it.
      let rest: Row = Row(isInvalidated: row.isInvalidated, lastTick: row.lastTick)
      rows[key] = row.lastTick > batch.tick ? rest : nil
    }
    sweeps.removeAll { $0.tick <= batch.tick }
    outboxEvents.removeAll { $0.tick <= batch.tick }
  }

  /// Keeps all for the next try, except the mutations that have been refused.
  ///
  /// A disk that keeps failing must not hold every value in memory, so past a limit one sweep stands for them all.
  mutating func didFail(_ batch: Backlog) {
    outboxEvents.removeAll { $0.tick <= batch.tick && $0.event.isSubmission }
    guard rows.count > 1024 || sweeps.count > 128 else { return }
    let removesRow: Bool = rows.values.contains { if case .removed = $0.fate { true } else { false } }
    let removes: Bool = removesRow || sweeps.contains(where: \.removes)
    retired += [rows, sweeps] as [any Sendable]
    (rows, sweeps) = ([:], [])
    sweep(.all, removes: removes)
  }
}
