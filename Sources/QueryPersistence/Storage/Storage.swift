import Foundation
import QueryCore

/// Where encoded entries and mutations are kept. It knows nothing of keys' types, clients or time.
///
/// Calls block, and throw `StoreError`. `entry` and `outbox` come from any thread, the main one too, so they should not
/// wait for a write.
package protocol Storage: Sendable {
  /// The same for any two storages that hold the same data.
  var location: String { get }

  /// False before the first write, after a wipe, and if the files were deleted from outside.
  var exists: Bool { get }

  func entry(_ id: StoredEntry.ID) throws -> LoadedEntry?
  /// One read's worth of a list's pages after a version. Nil unless the list still has this digest.
  func pages(of id: StoredEntry.ID, digest: Int64, after version: Int64) throws -> [StoredPage]?
  /// What is saved of a list, without reading its pages.
  func outline(of id: StoredEntry.ID) throws -> ListOutline?
  /// The latest stamp that any entry has been saved with.
  func latestStamp() throws -> Stamp
  /// An entry's `updatedAt`, without reading its value.
  func date(of id: StoredEntry.ID) throws -> Date?
  /// The selected entries' tags, without reading their values.
  func tags(of selection: StoredEntry.Selection) throws -> [StoredEntry.ID: Set<String>]
  /// Oldest first.
  func outbox() throws -> [StoredMutation]
  func resolutions() throws -> [StoredResolution]
  /// A token that stays the same only while no other process writes. Nil if nothing has been stored.
  func changeToken() throws -> String?

  /// Makes all of the changes, in order, or none. Then drops the entries that exceed `limits`.
  /// - Throws: Also ``PageChanges/Conflict``.
  func write(_ changes: [StorageChange], limits: StorageLimits) throws
  /// Destroys everything, with whatever traces it left in files.
  func wipe() throws
  /// Lets go of every file and lock until the next call.
  func closeFiles()

  /// Asks for the sole right to send the outbox, which lasts until the claim is released or its process ends.
  /// - Returns: Nil while somebody else has it.
  func claimOutbox() -> (any OutboxClaim)?
}

package protocol OutboxClaim: AnyObject, Sendable {
  /// Whether the storage was deleted from outside while this was held. A wipe does not count.
  var wasDeleted: Bool { get }
}

package enum StorageChange: Sendable {
  /// Saves an entry that a launch has in memory.
  case save(StoredEntry, holder: LaunchID)
  /// Notes that a launch has loaded an entry, which makes it the most recently used. Nil keeps its `seenNumber`.
  case hold(StoredEntry.ID, holder: LaunchID, seenNumber: Int?)
  /// Notes that an entry has left a launch's memory.
  case release(StoredEntry.ID, holder: LaunchID, tick: Int)
  case changeRows(typeName: String, launch: LaunchID, tick: Int)
  case markStale(StoredEntry.Selection)
  case invalidate(StoredEntry.Selection)
  case remove(StoredEntry.Selection)
  case enqueue(StoredMutation)
  /// Marks a mutation as failed for good, or with nil as waiting again.
  case setFailure(UUID, StoredMutation.Failure?)
  case setInDoubt(UUID, Bool)
  /// Gives a mutation its payload, and the checksum that covers it, unless it has one.
  case setPayload(UUID, Data, checksum: Int64)
  case dequeue(UUID)
  case resolve(StoredResolution)
  /// Of the resolutions older than a date, deletes those whose local id nothing saved holds, and renews the others.
  case pruneResolutions(olderThan: Date, now: Date)

  var changesOutbox: Bool {
    switch self {
    case .save, .hold, .release, .changeRows, .markStale, .invalidate, .remove, .pruneResolutions: false
    case .enqueue, .setFailure, .setInDoubt, .setPayload, .dequeue, .resolve: true
    }
  }

  var isResolution: Bool { if case .resolve = self { true } else { false } }

  var addsRow: Bool {
    switch self {
    case .save, .enqueue, .resolve: true
    case .hold, .release, .changeRows, .markStale, .invalidate, .remove, .setFailure, .setInDoubt, .setPayload,
      .dequeue, .pruneResolutions:
      false
    }
  }
}

package struct StorageLimits: Sendable {
  static let unlimited: StorageLimits = StorageLimits(
    oldestDate: Date(timeIntervalSinceReferenceDate: -.infinity), size: .max)

  /// Entries last updated before this are dropped.
  package var oldestDate: Date
  /// The most that the sizes of all entries may add up to.
  package var size: Int
}
