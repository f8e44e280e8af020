import Foundation
import QueryPersistence

/// Real storage that records what is asked of it.
final class WatchedStorage: Storage {
  struct Log {
    var entryReads = 0
    var scans = 0
    var writes = 0
    var savedKeys: [String] = []
    var wroteOnMainThread = false
    /// Runs once, in the middle of the next write.
    var duringWrite: (@Sendable () -> Void)?
  }

  private let base: SQLiteStorage
  private let state = Locked(Log())

  init(_ scratch: Scratch) { base = SQLiteStorage(account: nil, directory: scratch.directory) }

  var log: Log { state.withLock { $0 } }
  var location: String { base.location }
  var exists: Bool { base.exists }

  func duringNextWrite(_ body: @escaping @Sendable () -> Void) { state.withLock { $0.duringWrite = body } }

  func entry(_ id: StoredEntry.ID) throws -> StoredEntry? {
    state.withLock { $0.entryReads += 1 }
    return try base.entry(id)
  }

  func tags(of selection: StoredEntry.Selection) throws -> [StoredEntry.ID: Set<String>] {
    let tags = try base.tags(of: selection)
    state.withLock { $0.scans += tags.count }
    return tags
  }

  func write(_ changes: [StorageChange], limits: StorageLimits) throws {
    state.withLock { log in
      log.writes += 1
      log.wroteOnMainThread = log.wroteOnMainThread || Thread.isMainThread
      for case .save(let entry) in changes { log.savedKeys.append(entry.id.key) }
    }
    state.exchange(\.duringWrite, with: nil)?()
    try base.write(changes, limits: limits)
  }

  func date(of id: StoredEntry.ID) throws -> Date? { try base.date(of: id) }
  func outbox() throws -> [StoredMutation] { try base.outbox() }
  func wipe() throws { try base.wipe() }
  func closeFiles() { base.closeFiles() }
  func claimOutbox() -> (any OutboxClaim)? { base.claimOutbox() }
}
