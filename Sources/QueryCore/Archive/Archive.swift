import Foundation

/// Where a client's entries and durable mutations outlive the process.
package protocol Archive: AnyObject, Sendable {
  /// Whether entries of this key and kind of data are saved. Called outside the lock, as an entry is made.
  func keeps(key: any QueryIdentity, kind: AnyValue.Type) -> Bool

  /// A key's saved value, as every change recorded so far leaves it. Called outside the lock, on any thread.
  func load(key: any QueryIdentity, kind: AnyValue.Type) -> SavedValue?

  /// Whether mutations of this key are durable. Called outside the lock.
  func keeps(mutation key: any MutationKey) -> Bool

  /// Called in order, under the engine's lock, so it may only append to a buffer: no app code, and no release.
  func record(_ change: ArchiveChange)
}

/// An entry's data as the server gave it, without optimistic edits.
package struct SavedValue: Sendable {
  package let value: AnyValue
  package let date: Date
  package var isInvalidated: Bool
  package let tags: Set<String>
  package let validators: [String?]

  package init(value: AnyValue, date: Date, isInvalidated: Bool, tags: Set<String>, validators: [String?]) {
    self.value = value
    self.date = date
    self.isInvalidated = isInvalidated
    self.tags = tags
    self.validators = validators
  }
}

package enum ArchiveChange: Sendable {
  /// An entry's data, age or invalidation changed.
  case saved(any QueryIdentity, SavedValue)
  /// An entry was invalidated, and nothing else about it changed.
  case outdated(any QueryIdentity)
  /// An entry was removed or reset.
  case forgotten(any QueryIdentity)
  /// For the rows that are only on disk. Those in memory follow with changes of their own.
  case invalidated(QueryFilter)
  /// Likewise.
  case removed(QueryFilter)
  /// Every row and the whole outbox go.
  case cleared
  /// A new durable mutation is held until the archive's link releases or rejects it.
  case mutationQueued(PendingMutation)
  /// A durable mutation, new or restored, succeeded, failed for good or was cancelled.
  case mutationEnded(UUID, Ending)
  /// The client was released, or has let go of the archive. What is on disk stays.
  case closed

  package enum Ending: Sendable {
    case succeeded
    case failed(any Error)
    case cancelled
  }
}

extension EngineState {
  /// Records a change that may concern rows which are being loaded at this moment.
  mutating func record(_ change: ArchiveChange) {
    guard let archive else { return }
    admissionEpoch += 1
    archive.record(change)
  }

  @inline(__always)
  func save(_ entry: Entry) {
    guard entry.isArchived, let archive, let revision: Revision = entry.revision else { return }
    let saved: SavedValue = SavedValue(
      value: revision.value, date: entry.date, isInvalidated: entry.isInvalidated,
      tags: entry.existingDetails?.tags ?? [], validators: revision.validators)
    archive.record(.saved(entry.key, saved))
  }

  func saveInvalidation(of entry: Entry) {
    if entry.isArchived { archive?.record(.outdated(entry.key)) }
  }

  mutating func forgetSavedValue(of entry: Entry) {
    if entry.isArchived { record(.forgotten(entry.key)) }
  }
}
