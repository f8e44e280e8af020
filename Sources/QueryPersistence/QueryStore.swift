import Foundation
import QueryCore

/// One account's saved queries and outbox. `QueryClient.persist` makes it, and the client keeps it.
///
/// It is callable from any thread. Changes are gathered for a quarter of a second and written off the main actor.
public struct QueryStore: Sendable {
  /// Settings that few apps change.
  public struct Options: Sendable {
    /// No maximum age, 50 MB, no backups, and only an app sends the outbox.
    public static var `default`: Options { Options() }

    /// Data that was last updated longer ago than this is a miss, and is deleted. The outbox has no such limit.
    public var maxAge: Duration
    /// How many bytes of keys and data are kept. The least recently used go first. The outbox does not count.
    public var sizeBudget: Int
    /// Whether this process may send the outbox. Nil means yes in an app, and no in an extension such as a widget.
    public var sendsOutbox: Bool?
    /// Whether the system's backups include the store. They do not by default, because a restored device would send
    /// the outbox as it was at the time of the backup.
    public var isIncludedInBackups: Bool = false

    /// Options with the given values.
    public init(maxAge: Duration = .forever, sizeBudget: Int = 50_000_000, sendsOutbox: Bool? = nil) {
      self.maxAge = maxAge
      self.sizeBudget = sizeBudget
      self.sendsOutbox = sendsOutbox
    }

    /// Options that also say whether backups include the store.
    public init(
      maxAge: Duration = .forever, sizeBudget: Int = 50_000_000, sendsOutbox: Bool? = nil, isIncludedInBackups: Bool
    ) {
      self.init(maxAge: maxAge, sizeBudget: sizeBudget, sendsOutbox: sendsOutbox)
      self.isIncludedInBackups = isIncludedInBackups
    }
  }

  let archive: StoreArchive

  /// The latest hundred problems, oldest first.
  public var problems: [StoreError] { archive.problems.recent }

  /// Writes every change made so far, looks for mutations that other processes have queued, and closes the files until
  /// they are next needed.
  ///
  /// The store does this by itself as the app leaves the foreground. Await it at the end of a widget's or a background
  /// task's work.
  public func flush() async throws { try await archive.flush() }

  /// Clears the client and destroys what is on disk, the outbox too. Once this returns, no file holds any of it.
  ///
  /// The store goes on saving what the client fetches afterwards. To sign out, ``close()`` it as well. If this throws,
  /// memory is clear, nothing is read from the old file, and the next write tries again.
  public func wipe() async throws {
    if !archive.link.clear() { archive.record(.cleared) }
    try await flush()
  }

  /// Takes the store from its client, and clears the client's memory. What is on disk stays, unsent mutations too, for
  /// the next time that this account's store is opened.
  public func close() async throws {
    archive.link.detach()
    try await flush()
  }
}

// MARK: The outbox

extension QueryStore {
  /// The durable mutations on disk, oldest first.
  public var outbox: [OutboxItem] { archive.outbox.list.items }

  /// ``outbox`` now and after each change, until the store closes. A slow reader gets only the latest.
  public var outboxUpdates: AsyncStream<[OutboxItem]> { archive.outbox.list.updates() }

  /// Sends a failed mutation again, with the same idempotency key and its optimistic edits back in place.
  public func retry(_ id: OutboxItem.ID) { archive.record(.retried(id)) }

  /// Drops a mutation from the outbox, and its optimistic edits. One that is being sent is stopped, and the
  /// server may or may not have applied it.
  public func discard(_ id: OutboxItem.ID) {
    archive.link.cancel(id)
    archive.record(.discarded(id))
  }
}
