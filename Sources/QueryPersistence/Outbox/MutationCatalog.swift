import Foundation
import QueryCore

/// The durable mutations that the app has listed: turns them into rows, and back.
struct MutationCatalog: Sendable {
  private let types: [String: any DurableMutationKey.Type]

  /// Of two types with one name, the first has it.
  init(_ types: [any DurableMutationKey.Type]) {
    self.types = Dictionary(types.map { ($0.persistentName, $0) }, uniquingKeysWith: { first, _ in first })
  }

  /// Refuses a mutation that the next launch could not send.
  func row<Key: DurableMutationKey>(for mutation: PendingMutation, key: Key) throws -> StoredMutation {
    guard let owner = types[Key.persistentName] else {
      throw StoreError(.unknownMutation, "\(Key.self) was not saved or sent. Add it to persist(mutations:).")
    }
    do {
      guard owner == Key.self, let parameter = mutation.parameter(of: Key.self) else {
        throw StoreError(.notEncodable, "\(owner) already has the name \"\(Key.persistentName)\"")
      }
      var row = StoredMutation(
        id: mutation.id, name: Key.persistentName, key: try JSON.encode(key), parameter: try JSON.encode(parameter),
        queuedAt: mutation.submittedAt)
      guard row.key.count + row.parameter.count <= StoredEntry.maximumSize else {
        throw StoreError(.notEncodable, "it is larger than \(StoredEntry.maximumSize) bytes")
      }
      row.mismatch =
        try RoundTrip.mismatch(of: key, encodedAs: row.key)
        ?? RoundTrip.mismatch(of: parameter, encodedAs: row.parameter)
      row.checksum = row.contentChecksum
      return row
    } catch {
      throw StoreError(.notEncodable, "\(Key.self) was not saved or sent: \(error).")
    }
  }

  func mutation(from row: StoredMutation) throws -> RestoredMutation {
    guard let type = types[row.name] else {
      throw StoreError(
        .unknownMutation, "The outbox keeps a mutation named \"\(row.name)\", which is not in persist(mutations:).")
    }
    guard row.checksum == nil || row.checksum == row.contentChecksum else {
      throw StoreError(.notDecodable, "The outbox keeps a mutation of type \(type) whose bytes were damaged on disk.")
    }
    if let mismatch = row.mismatch, row.payload == nil {
      throw StoreError(
        .notDecodable, "The outbox keeps a mutation of type \(type) whose \(mismatch) was changed by saving.")
    }
    do {
      return try QueryFile.$copies.withValue(row.folder) { try Self.decode(row, as: type) }
    } catch {
      throw StoreError(.notDecodable, "The outbox keeps a mutation that no longer decodes as \(type): \(error).")
    }
  }

  private static func decode<Key: DurableMutationKey>(_ row: StoredMutation, as type: Key.Type) throws
    -> RestoredMutation
  {
    RestoredMutation(
      try JSON.decode(Key.self, from: row.key), parameter: try JSON.decode(Key.Parameter.self, from: row.parameter),
      id: row.id, submittedAt: row.queuedAt, isInDoubt: row.isInDoubt, payload: row.payload)
  }
}
