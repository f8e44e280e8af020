import Foundation
import QueryCore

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

  /// Its idempotency key, which is also its id among the client's pending mutations, and its observer's `mutationID`.
  public let id: UUID
  /// Its type's ``DurableMutationKey/persistentName``.
  public let name: String
  /// When it was first submitted.
  public let submittedAt: Date
  /// Where it stands.
  public let status: Status
  /// Why it failed or cannot be read, or while it is pending, which create it waits for or why its last try did not reach
  /// the server.
  ///
  /// An error itself does not outlive its launch.
  public let reason: String?
  /// The status code of the reply with which it failed, if the server sent one.
  public let responseStatus: Int?
  /// The body of that reply, up to 1 MB, with credentials hidden.
  public let responseBody: Data?
  /// Whether it failed although the server may have applied it, as after a timeout.
  public let isInDoubt: Bool
  /// The ``id`` of each create that has yet to resolve a local `ServerID` which this mutation holds.
  public let waitingFor: [UUID]

  private let encodedKey: Data
  private let encodedParameter: Data
  private let folder: MutationFolder?

  init(_ record: OutboxRecord) {
    let row = record.row
    id = row.id
    name = row.name
    submittedAt = row.queuedAt
    status = record.problem != nil ? .unreadable : row.failure != nil ? .failed : .pending
    let creates = record.awaitedCreates.map { "\"\($0.name)\"" }.joined(separator: " and ")
    let waitReason = creates.isEmpty ? record.waitReason : "It waits for an id from \(creates)."
    reason = record.problem ?? row.failure?.reason ?? waitReason
    waitingFor = record.awaitedCreates.map(\.mutationID)
    responseStatus = row.failure?.status
    responseBody = row.failure?.body
    isInDoubt = row.failure != nil && row.isInDoubt
    encodedKey = row.key
    encodedParameter = row.parameter
    folder = row.folder
  }

  /// The mutation's key, if it is of that type.
  public func key<Key: DurableMutationKey>(as type: Key.Type) -> Key? {
    name == Key.persistentName ? decode(type, from: encodedKey) : nil
  }

  /// What the call passed, if the mutation's key is of that type.
  public func parameter<Key: DurableMutationKey>(of type: Key.Type) -> Key.Parameter? {
    guard name == Key.persistentName else { return nil }
    return decode(Key.Parameter.self, from: encodedParameter)
  }

  private func decode<Value: Decodable>(_ type: Value.Type, from data: Data) -> Value? {
    QueryFile.$copies.withValue(folder) { try? JSON.decode(type, from: data) }
  }
}
