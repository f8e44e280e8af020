import Foundation

/// Where encoded entries and mutations are kept. It knows nothing of keys' types, clients or time.
///
/// Calls block, and throw `StoreError`. `entry` and `outbox` come from any thread, the main one too, so they should not
/// wait for a write.
package protocol Storage: Sendable {
  /// The same for any two storages that hold the same data.
  var location: String { get }

  /// False before the first write, after a wipe, and if the files were deleted from outside.
  var exists: Bool { get }

  func entry(_ id: StoredEntry.ID) throws -> StoredEntry?
  /// An entry's `updatedAt`, without reading its value.
  func date(of id: StoredEntry.ID) throws -> Date?
  /// The selected entries' tags, without reading their values.
  func tags(of selection: StoredEntry.Selection) throws -> [StoredEntry.ID: Set<String>]
  /// Oldest first.
  func outbox() throws -> [StoredMutation]

  /// Makes all of the changes, in order, or none. Then drops the entries that exceed `limits`.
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
  case save(StoredEntry)
  /// Makes an entry the most recently used.
  case touch(StoredEntry.ID)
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

  var changesOutbox: Bool {
    switch self {
    case .save, .touch, .markStale, .invalidate, .remove: false
    case .enqueue, .setFailure, .setInDoubt, .setPayload, .dequeue: true
    }
  }

  var addsRow: Bool {
    switch self {
    case .save, .enqueue: true
    case .touch, .markStale, .invalidate, .remove, .setFailure, .setInDoubt, .setPayload, .dequeue: false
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
