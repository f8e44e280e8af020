import Foundation
import QueryCore

/// Turns keys into the ids of rows, and back for the key types that this launch has met.
struct KeyCatalog: Sendable {
  private let types: Locked<[String: any PersistentQueryKey.Type]> = Locked([:])

  /// The type's name on disk, which no other type may have taken.
  func name(of type: any PersistentQueryKey.Type) throws -> String {
    let name = type.persistentName.canonical
    let owner = types.withLock { types in
      if types[name] == nil { types[name] = type }
      return types[name] ?? type
    }
    guard owner == type else {
      throw StoreError(.notEncodable, "\(type) is not saved, because \(owner) already has the name \"\(name)\".")
    }
    return name
  }

  func id<Key: PersistentQueryKey>(of key: Key) throws -> StoredEntry.ID {
    let name = try name(of: Key.self)
    do {
      let text = try CanonicalJSON.text(of: key)
      // A key that leaves a property out would share its row with others, and show their data.
      guard try JSON.decode(Key.self, from: Data(text.utf8)) == key else {
        throw StoreError(.notEncodable, "it decodes to a different key")
      }
      return StoredEntry.ID(name: name, key: text)
    } catch {
      throw StoreError(.notEncodable, "A key of type \(Key.self) cannot be saved: \(error).")
    }
  }

  /// Nil if the type is unknown, or has changed so that the key no longer decodes.
  func key(for id: StoredEntry.ID) -> (any PersistentQueryKey)? {
    guard let type = types.withLock({ $0[id.name] }) else { return nil }
    return try? JSON.decode(type, from: Data(id.key.utf8))
  }
}
