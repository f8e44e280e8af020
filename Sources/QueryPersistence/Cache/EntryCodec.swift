import Foundation
import QueryCore

/// Encodes one entry, and can then check that all it encoded decodes to the same again.
struct EntryEncoder {
  /// The name of what decodes to another value, or nil.
  private var checks: [() throws -> String?] = []

  /// Of a list, only the pages that `outline` lacks are encoded.
  mutating func entry<Key: PersistentQueryKey>(
    for saved: SavedValue, of key: Key, id: StoredEntry.ID, replacing outline: ListOutline?
  ) throws -> StoredEntry {
    let saved = saved.resolved()
    guard let data = saved.value.base as? any Codable else {
      throw StoreError(.notEncodable, "The data of \(Key.self) is not Encodable.")
    }
    let notes = saved.notes
    var entry = StoredEntry(
      id: id, version: Key.persistentVersion, value: Data(), updatedAt: saved.date, isStale: saved.mark == .stale,
      isInvalidated: saved.mark == .invalidated, tags: saved.tags, path: SavedPath(declaredBy: key)?.text,
      latestStamp: notes.compactMap { $0.savedStamps.max() }.max() ?? 0)
    do {
      if let list = type(of: saved.value).valueType as? any PagedValue.Type {
        try list.encode(saved.value, notes: notes, replacing: outline, into: &entry, with: &self)
      } else {
        entry.value = try encode(data)
        entry.validators = try notes.first?.validator.map { try JSON.encode([$0]) }
        entry.stamps = try notes.first.flatMap { $0.savedStamps.isEmpty ? nil : try JSON.encode($0.savedStamps) }
      }
    } catch {
      throw StoreError(.notEncodable, "The data of \(Key.self) cannot be saved: \(error).")
    }
    return entry
  }

  mutating func encode(_ value: some Codable) throws -> Data {
    let data = try JSON.encode(value)
    checks.append { try RoundTrip.mismatch(of: value, encodedAs: data) }
    return data
  }

  func verify<Key: PersistentQueryKey>(for key: Key) throws {
    do {
      for check in checks {
        guard let mismatch = try check() else { continue }
        throw StoreError(.notEncodable, "\(mismatch) decodes to another value than was encoded")
      }
    } catch {
      throw StoreError(.notEncodable, "The data of \(Key.self) is not saved: \(error).")
    }
  }
}

extension StoredEntry {
  /// The entry's value or, if it is a list, these of its pages. Nil for a row of another version.
  /// - Parameter reachesEnd: Whether the last page is among them.
  func decoded<Key: PersistentQueryKey>(for key: Key, kind: AnyValue.Type, pages: [StoredPage], reachesEnd: Bool) throws
    -> SavedValue?
  {
    guard version == Key.persistentVersion, let type = kind.valueType as? any Decodable.Type else { return nil }
    do {
      let (data, notes): (Any, [PartNotes])
      if list == nil {
        (data, notes) = (try JSON.decode(type, from: value), try notesOfWholeValue())
      } else if let type = type as? any PagedValue.Type {
        (data, notes) = try type.decode(pages, leftovers: reachesEnd ? value : nil)
      } else {
        throw StoreError(.notDecodable, "it was saved as pages")
      }
      let mark: Mark = isInvalidated ? .invalidated : isStale ? .stale : .none
      return kind.boxing(data).map { SavedValue(value: $0, notes: notes, date: updatedAt, mark: mark, tags: tags) }
    } catch {
      throw StoreError(.notDecodable, "The saved data of \(Key.self) no longer decodes as \(type): \(error).")
    }
  }

  /// There are several only for a list from format 1, which has a validator or nil for each page.
  private func notesOfWholeValue() throws -> [PartNotes] {
    let stamps = try stamps.map { try JSON.decode([Stamp].self, from: $0) } ?? []
    let validators = try validators.map { try JSON.decode([String?].self, from: $0) } ?? (stamps.isEmpty ? [] : [nil])
    return validators.map { validator in
      var notes = PartNotes()
      (notes.validator, notes.savedStamps, notes.version) = (validator, stamps, .random(in: 1...UInt64(Int64.max)))
      return notes
    }
  }
}
