import Foundation
import QueryCore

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
  /// It should be refreshed, whatever its age.
  package var isStale: Bool
  /// All of it is wrong, until it is reloaded whole.
  package var isInvalidated: Bool
  package var tags: Set<String>
  /// The path that the key declares, if any, so that prefix filters reach key types that this launch never used.
  package var path: String?
  package var validators: Data?
  /// The stamps of the entities in a value without pages.
  package var stamps: Data?
  /// Set for a list whose pages are saved apart. Its ``value`` then has none.
  package var list: StoredList?

  // These two are only written.

  package var pageChanges: PageChanges = PageChanges()
  /// The latest of its stamps, those of its pages included.
  package var latestStamp: Stamp = 0

  /// What the entry counts against the size budget.
  package var size: Int {
    let texts: [String] = [id.name, id.key, path ?? ""] + tags
    let dataSize = value.count + (validators?.count ?? 0) + (stamps?.count ?? 0) + pageChanges.totalSize
    return texts.reduce(dataSize) { $0 + $1.utf8.count }
  }
}

/// An entry, with all else that a first frame needs of it, from one moment.
package struct LoadedEntry: Sendable {
  package var entry: StoredEntry
  package var leadingPages: [StoredPage]
  package var currency: Currency
  /// Those after ``Currency/seenNumber``.
  package var laterRowChanges: [RowTypeChange]
}

/// A durable mutation, encoded.
package struct StoredMutation: Equatable, Sendable {
  /// How a mutation failed for good.
  package struct Failure: Equatable, Sendable {
    package var reason: String
    /// The status and body of the server's reply, if there was one.
    package var status: Int?
    package var body: Data?
  }

  /// Also its idempotency key.
  package var id: UUID
  /// The mutation type's stable name.
  package var name: String
  package var key: Data
  package var parameter: Data
  package var queuedAt: Date
  /// Nil while it waits to be sent.
  package var failure: Failure?
  /// Whether the server may have applied an earlier try.
  package var isInDoubt: Bool = false
  /// What every try sends, if the key fixed that at submission, as an HTTP key does its body.
  package var payload: Data?
  /// Where the key or the parameter decodes to another value than was submitted, if anywhere.
  package var mismatch: String?
  /// ``contentChecksum`` at submission. Nil in a row from format 1.
  package var checksum: Int64?
  /// Where its files are, if it has any. The outbox sets this, which is not saved.
  var folder: MutationFolder?

  /// FNV-1a over what is sent. SQLite notices damage to its own structures, but not to the bytes of a value.
  var contentChecksum: Int64 {
    var hash: UInt64 = 0xCBF2_9CE4_8422_2325
    for part in [key, parameter, payload ?? Data()] {
      for byte in part { hash = (hash ^ UInt64(byte)) &* 0x100_0000_01B3 }
    }
    return Int64(bitPattern: hash)
  }
}

/// The server's id that a create brought for a local one.
package struct StoredResolution: Sendable {
  package var localID: LocalID
  /// As JSON.
  package var serverID: Data
  /// When it was resolved, or last found to be in use.
  package var date: Date
}
