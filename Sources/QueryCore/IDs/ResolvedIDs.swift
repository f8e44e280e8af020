import Foundation

/// The server's ids that a client has learnt for local ones.
///
/// An id is a plain value, which cannot change when it is resolved. So it looks itself up here, in the table of the client
/// that is running the code around it. The table is changed only under the engine's lock, and can be read anywhere.
final class ResolvedIDs: Sendable {
  /// How far a resolved id passes for the server's. Each level includes those before it.
  enum Likeness: Comparable {
    /// In its `value`, description and encoding.
    case spelling
    /// In `==`, for an app's closure that looks for a row or a key by its id.
    case equality
    /// In its hash, for the look-up of a key. An app's sets would no longer find their members, so nothing else runs so.
    case hash
  }

  private struct State {
    /// As JSON, since the disk does not know their types.
    var serverIDs: [LocalID: Data] = [:]
    var localIDs: [Data: [LocalID]] = [:]
    var decoded: [LocalID: any ResolvableID] = [:]
  }

  @TaskLocal static var scope: (ids: ResolvedIDs, likeness: Likeness)?

  private let state: Locked<State> = Locked(State())

  var count: Int { state.withLock { $0.serverIDs.count } }
  var isEmpty: Bool { count == 0 }

  func contains(_ id: LocalID) -> Bool { json(for: id) != nil }

  func json(for id: LocalID) -> Data? { state.withLock { $0.serverIDs[id] } }

  /// False if the id was resolved already.
  func add(_ json: Data, for id: LocalID) -> Bool {
    state.withLock { state in
      guard state.serverIDs[id] == nil else { return false }
      state.serverIDs[id] = json
      state.localIDs[json, default: []].append(id)
      return true
    }
  }

  func removeAll() { state.exchange(\.self, with: State()) }

  /// The server's id for a local one. Nil for any other.
  func serverID<ID: ResolvableID>(for id: ID) -> ID? {
    guard let local = id.localID else { return nil }
    let (json, known) = state.withLock { ($0.serverIDs[local], $0.decoded[local]) }
    if let known = known as? ID { return known }
    guard let json, let decoded = try? JSONDecoder().decode(ID.self, from: json) else { return nil }
    state.withLock { $0.decoded[local] = decoded }
    return decoded
  }

  /// The local ids that were resolved to a server's. Rows of different types can share an id, so there may be several.
  func localIDs<ID: ResolvableID>(for id: ID) -> [ID] {
    guard let json = id.serverJSON else { return [] }
    return state.withLock { $0.localIDs[json] ?? [] }.map(ID.init(local:))
  }

  /// Runs `body` with each resolved id passing for the server's.
  func resolving<Value>(_ likeness: Likeness, _ body: () throws -> Value) rethrows -> Value {
    try Self.$scope.withValue((self, likeness), operation: body)
  }

  /// A copy with the server's ids in place of the resolved ones. Only a `Codable` value can be copied so.
  func translated<Value>(_ value: Value) -> Value {
    func copy<Coded: Codable>(_ coded: Coded) -> Value? {
      try? JSONDecoder().decode(Coded.self, from: JSONEncoder().encode(coded)) as? Value
    }

    guard let coded = value as? any Codable, LocalID.all(in: value).contains(where: contains) else { return value }
    return LocalID.$beingCreated.withValue(nil) { resolving(.spelling) { copy(coded) } } ?? value
  }

  /// The same for a tag or a scope's name, into which an id was interpolated. It calls no app code.
  func translated(name: String) -> String {
    LocalID.spelled(in: name).reduce(name) { name, id in
      guard let json = json(for: id) else { return name }
      let text = (try? JSONDecoder().decode(String.self, from: json)) ?? String(decoding: json, as: UTF8.self)
      return name.replacingOccurrences(of: id.description, with: text)
    }
  }

  /// The same for a key, unless coding would change anything else about it.
  func translated<Key: Hashable>(key: Key) -> Key {
    let copy = translated(key)
    return resolving(.hash) { key == copy } ? copy : key
  }
}
