import Foundation
import QueryCore

extension StoredEntry {
  init<Key: PersistentQueryKey>(_ saved: SavedValue, of key: Key, id: ID) throws {
    guard let data = saved.value.base as? any Encodable else {
      throw StoreError(.notEncodable, "The data of \(Key.self) is not Encodable.")
    }
    let validators = saved.notes.map(\.validator)
    do {
      self.init(
        id: id, version: Key.persistentVersion, value: try JSON.encode(data), updatedAt: saved.date,
        isStale: saved.mark == .stale,
        isInvalidated: saved.mark == .invalidated, tags: saved.tags, path: SavedPath(declaredBy: key)?.text,
        validators: validators.allSatisfy { $0 == nil } ? nil : try JSON.encode(validators))
    } catch {
      throw StoreError(.notEncodable, "The data of \(Key.self) cannot be saved: \(error).")
    }
  }

  /// Throws unless the row decodes to `value` again.
  func verify<Key: PersistentQueryKey>(holds value: AnyValue, of key: Key) throws {
    guard let data = value.base as? any Codable else { return }
    do {
      guard let mismatch = try RoundTrip.mismatch(of: data, encodedAs: self.value) else { return }
      throw StoreError(.notEncodable, "\(mismatch) decodes to another value than was encoded")
    } catch {
      throw StoreError(.notEncodable, "The data of \(Key.self) is not saved: \(error).")
    }
  }

  /// Nil for a row of another version.
  func decoded<Key: PersistentQueryKey>(for key: Key, kind: AnyValue.Type) throws -> SavedValue? {
    guard version == Key.persistentVersion, let type = kind.valueType as? any Decodable.Type
    else { return nil }
    do {
      let validators = try validators.map { try JSON.decode([String?].self, from: $0) } ?? []
      let notes = validators.map { validator in
        var notes = PartNotes()
        notes.validator = validator
        return notes
      }
      return kind.boxing(try JSON.decode(type, from: value)).map { value in
        SavedValue(
          value: value, notes: notes, date: updatedAt, mark: isInvalidated ? .invalidated : isStale ? .stale : .none,
          tags: tags)
      }
    } catch {
      throw StoreError(.notDecodable, "The saved data of \(Key.self) no longer decodes as \(type): \(error).")
    }
  }
}
