import Foundation
import QueryPersistence

/// Real storage that records what is asked of it.
final class WatchedStorage: Storage {
  struct Log {
    var entryReads = 0
    var scans = 0
    var writes = 0
    var savedKeys: [String] = []
    /// The bytes of values, pages and notes that were given to be written.
    var savedBytes = 0
    var changeCount = 0
    var wroteOnMainThread = false
    /// Runs once, in the middle of the next write.
    var duringWrite: (@Sendable () -> Void)?
  }

  private let base: SQLiteStorage
  private let state = Locked(Log())
  private let gate = Locked<(@Sendable () -> Void)?>(nil)

  init(_ scratch: Scratch) { base = SQLiteStorage(account: nil, directory: scratch.directory) }

  var log: Log { state.withLock { $0 } }
  var location: String { base.location }
  var exists: Bool { base.exists }

  func duringNextWrite(_ body: @escaping @Sendable () -> Void) { state.withLock { $0.duringWrite = body } }

  /// Runs before each read of a list's later pages, on the thread that reads them.
  func beforeLaterPages(_ body: @escaping @Sendable () -> Void) { gate.withLock { $0 = body } }

  func entry(_ id: StoredEntry.ID) throws -> LoadedEntry? {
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
      log.wroteOnMainThread = log.wroteOnMainThread || isOnMainQueue
      log.changeCount += changes.count
      for case .save(let entry, _) in changes {
        log.savedKeys.append(entry.id.key)
        log.savedBytes += entry.pageChanges.written.reduce(entry.value.count) {
          $0 + $1.notes.count + ($1.content?.size ?? 0)
        }
      }
    }
    state.exchange(\.duringWrite, with: nil)?()
    try base.write(changes, limits: limits)
  }

  func pages(of id: StoredEntry.ID, digest: Int64, after version: Int64) throws -> [StoredPage]? {
    gate.withLock { $0 }?()
    return try base.pages(of: id, digest: digest, after: version)
  }

  func outline(of id: StoredEntry.ID) throws -> ListOutline? { try base.outline(of: id) }
  func latestStamp() throws -> Stamp { try base.latestStamp() }
  func date(of id: StoredEntry.ID) throws -> Date? { try base.date(of: id) }
  func changeToken() throws -> String? { try base.changeToken() }
  func outbox() throws -> [StoredMutation] { try base.outbox() }
  func resolutions() throws -> [StoredResolution] { try base.resolutions() }
  func wipe() throws { try base.wipe() }
  func closeFiles() { base.closeFiles() }
  func claimOutbox() -> (any OutboxClaim)? { base.claimOutbox() }
}
