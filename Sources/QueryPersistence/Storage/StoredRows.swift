import Foundation

/// A cache entry, encoded.
package struct StoredEntry: Sendable {
  package struct ID: Hashable, Sendable {
    /// The key type's stable name.
    package var name: String
    /// The key as canonical JSON.
    package var key: String
  }

  package enum Selection: Hashable, Sendable {
    case all
    case entry(ID)
    case named(String)
    case tag(String)
    /// Entries whose `path` starts with this text.
    case path(String)
  }

  /// Well below SQLite's limit for a row, which would fail a whole transaction.
  static let maximumSize: Int = 500_000_000

  package var id: ID
  package var version: Int
  package var value: Data
  package var updatedAt: Date
  package var isInvalidated: Bool
  package var tags: Set<String>
  /// The path that the key declares, if any, so that prefix filters reach key types that this launch never used.
  package var path: String?
  package var validators: Data?

  /// What the entry counts against the size budget.
  package var size: Int {
    let texts: [String] = [id.name, id.key, path ?? ""] + tags
    return texts.reduce(value.count + (validators?.count ?? 0)) { $0 + $1.utf8.count }
  }
}

/// A durable mutation, encoded.
package struct StoredMutation: Equatable, Sendable {
  /// Also its idempotency key.
  package var id: UUID
  /// The mutation type's stable name.
  package var name: String
  package var key: Data
  package var parameter: Data
  package var queuedAt: Date
  /// Why it failed for good. Nil while it waits to be sent.
  package var failure: String?
}
