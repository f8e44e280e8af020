import Foundation

/// Where a client's entries and durable mutations outlive the process.
package protocol Archive: AnyObject, Sendable {
  /// Whose data it holds.
  var account: String? { get }

  /// The latest of the stamps that it has saved. Read as it is attached, and when other processes may have saved more, so that
  /// the client's own come after them.
  var latestStamp: Stamp { get }

  /// Whether entries of this key and kind of data are saved. Called outside the lock, as an entry is made.
  func keeps(key: any QueryIdentity, kind: AnyValue.Type) -> Bool

  /// A key's saved value, as every change recorded so far leaves it. Called outside the lock, on any thread.
  func load(key: any QueryIdentity, kind: AnyValue.Type) -> SavedValue?

  /// Whether mutations of this key are durable. Called outside the lock.
  func keeps(mutation key: any MutationKey) -> Bool

  /// Takes hold of the files in a durable mutation as it is submitted, outside the lock. With nil for its key, it is being
  /// restored, and its files have been copied.
  func files(of mutation: UUID, key: (any MutationKey)?, parameter: any Sendable) -> (any MutationFiles)?

  /// Called before each try of a durable mutation, in its task. If this throws, the try counts as not sent.
  /// - Parameter payload: The bytes that this try and all later ones send, if its key has such.
  func willSend(_ mutation: UUID, payload: Data?) async throws

  /// Called in order, under the engine's lock, so it may only append to a buffer: no app code, and no release.
  func record(_ change: ArchiveChange)
}

extension Archive {
  package var account: String? { nil }

  package var latestStamp: Stamp { 0 }

  package func files(of mutation: UUID, key: (any MutationKey)?, parameter: any Sendable) -> (any MutationFiles)? {
    nil
  }

  package func willSend(_ mutation: UUID, payload: Data?) async throws {}
}

package enum ArchiveChange: Sendable {
  /// An entry's data or age changed.
  case saved(any QueryIdentity, SavedValue)
  /// An entry's mark rose, and nothing else about it changed.
  case marked(any QueryIdentity, Mark)
  /// An entry was removed or reset.
  case forgotten(any QueryIdentity)
  /// Raises the marks of the rows that a filter picks. Entries in memory follow with changes of their own.
  case markedAll(QueryFilter, Mark)
  /// Deletes the rows that a filter picks. Likewise.
  case removedAll(QueryFilter)
  /// A row of the type with this name has changed, in memory. An entry that is only on disk is stale from now on if it could
  /// hold such a row.
  case rowsChanged(typeName: String)
  /// An entry has left memory, so later changes to rows no longer reach it.
  case evicted(any QueryIdentity)
  /// Every row and the whole outbox go.
  case cleared
  /// A new durable mutation is held until the archive's link releases or rejects it.
  case mutationQueued(PendingMutation)
  /// A try of a durable mutation failed, and another will follow. `waitReason` says why it did not reach the server.
  case mutationTried(UUID, isInDoubt: Bool, waitReason: String?)
  /// A durable mutation, new or restored, succeeded, failed for good or was cancelled.
  case mutationEnded(UUID, Ending)
  /// A mutation that is not durable was submitted in a `.latest` scope, and replaces the failed ones there.
  case scopeSuperseded(MutationScope)
  /// A durable mutation waits for other creates than before, or has another scope now that an id is resolved.
  case mutationWaits(UUID, for: [CreateStatus], scope: MutationScope)
  /// A local id stands for the server's with this JSON, since this date.
  case idResolved(LocalID, Data, Date)
  /// A new create has taken the place of one that failed, so what failed for want of its id waits again. If the new
  /// one is durable, `by` names it, and nothing changes unless that is saved.
  case createReplaced(LocalID, by: UUID?)
  /// The client was released, or has let go of the archive. What is on disk stays.
  case closed
  /// The changes of one transition, which must reach the disk all or none. Were a confirmed edit saved while its
  /// mutation stayed in the outbox, a relaunch would show it twice.
  case together([ArchiveChange])

  static func invalidatedAll(_ filter: QueryFilter) -> ArchiveChange { .markedAll(filter, .invalidated) }

  package enum Ending: Sendable {
    case succeeded
    /// `isInDoubt` if the server may have applied one of its tries all the same.
    case failed(any Error, isInDoubt: Bool)
    /// It was cancelled, or a newer mutation has taken its place.
    case cancelled
  }
}
