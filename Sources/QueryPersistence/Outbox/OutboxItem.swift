import Foundation

/// A durable mutation that is on disk, at one moment.
public struct OutboxItem: Identifiable, Equatable, Sendable {
  /// Where a mutation stands.
  public struct Status: Hashable, Sendable, CustomStringConvertible {
    /// The status's name.
    public let description: String

    /// It is being sent, or will be.
    public static let pending: Status = Status(description: "pending")
    /// It failed for good, and stays until it is retried or discarded.
    public static let failed: Status = Status(description: "failed")
    /// Its type is unknown, or it no longer decodes. It stays until the app can read it, or discards it.
    public static let unreadable: Status = Status(description: "unreadable")
  }

  var row: StoredMutation
  /// Why it cannot be read.
  var problem: String?

  /// Its idempotency key, which is also its id among the client's pending mutations.
  public var id: UUID { row.id }
  /// Its type's ``DurableMutationKey/persistentName``.
  public var name: String { row.name }
  /// When it was first submitted.
  public var submittedAt: Date { row.queuedAt }
  /// Where it stands.
  public var status: Status { problem != nil ? .unreadable : row.failure != nil ? .failed : .pending }
  /// Why it failed or cannot be read. An error itself does not outlive its launch.
  public var reason: String? { problem ?? row.failure?.reason }

  /// The mutation's key, if it is of that type.
  public func key<Key: DurableMutationKey>(as type: Key.Type) -> Key? {
    name == Key.persistentName ? try? JSON.decode(type, from: row.key) : nil
  }

  /// What the call passed, if the mutation's key is of that type.
  public func parameter<Key: DurableMutationKey>(of type: Key.Type) -> Key.Parameter? {
    guard name == Key.persistentName else { return nil }
    return try? JSON.decode(Key.Parameter.self, from: row.parameter)
  }
}
