/// Names a row: its type and its id.
package struct RowKey: Hashable, @unchecked Sendable, CustomStringConvertible {  // No lock: it is immutable.
  /// What the index knows the row by, so that no app's `==` runs under the lock. It may collide with another's.
  let hash: Int
  package let type: Any.Type
  let id: AnyHashable
  /// The same row under the local ids that were resolved to this one. A copy that the app made may still have such an id.
  private(set) var aliases: [RowKey] = []

  init<Row: Identifiable>(_ type: Row.Type, id: Row.ID) {
    self.hash = Self.hash(of: type, id: id)
    self.type = type
    self.id = id
  }

  init<Row: Identifiable>(of row: Row) { self.init(Row.self, id: row.id) }

  init(type: Any.Type, id: some ResolvableID) {
    self.hash = id.hashValue ^ Int(bitPattern: ObjectIdentifier(type))
    self.type = type
    self.id = id
  }

  /// Nil unless its id is a local one.
  var localID: LocalID? { (id.base as? any ResolvableID)?.localID }

  /// Itself and its aliases.
  var names: [RowKey] { [self] + aliases }

  /// The row under its server's id, if that is known, with its local ids as aliases.
  func translated(by ids: ResolvedIDs) -> RowKey {
    func translate(_ id: some ResolvableID) -> RowKey {
      let serverID = ids.serverID(for: id) ?? id
      var key = RowKey(type: type, id: serverID)
      key.aliases = ids.localIDs(for: serverID).map { RowKey(type: type, id: $0) }
      return key
    }

    guard !ids.isEmpty, Swift.type(of: id.base) is any ResolvableID.Type, let id = id.base as? any ResolvableID else {
      return self
    }
    return translate(id)
  }

  static func hash<Row: Identifiable>(of type: Row.Type, id: Row.ID) -> Int {
    id.hashValue ^ Int(bitPattern: ObjectIdentifier(type))
  }

  package var description: String { "\(type) \(id)" }

  package static func == (lhs: RowKey, rhs: RowKey) -> Bool { lhs.type == rhs.type && lhs.id == rhs.id }
  package func hash(into hasher: inout Hasher) { hasher.combine(hash) }
}

/// One copy of an entity of any type.
struct EntityCopy: Sendable {
  let key: RowKey
  let entity: any QueryEntity
  var stamp: Stamp

  /// Whether the entity's own ``QueryEntity/isOlder(than:)`` calls this copy the newer. Nil if it does not decide.
  func isNewerByVersion(than other: EntityCopy) -> Bool? { entity.isNewerByVersion(than: other.entity) }

  /// What is kept of this copy and another of the same entity. Of two with one stamp, this is the newer.
  func merged(with other: EntityCopy, warn: (String) -> Void) -> EntityCopy {
    let (older, newer) = isNewerByVersion(than: other) ?? (stamp >= other.stamp) ? (other, self) : (self, other)
    let merged = older.entity.mergingKeepingID(newer.entity)
    if merged == nil { warn("merging(_:) of \(key) returned another id, so the newer copy is taken whole.") }
    return EntityCopy(key: key, entity: merged ?? newer.entity, stamp: max(stamp, other.stamp))
  }

  /// By the entity's `==`. False if it has none.
  func isEqual(to other: EntityCopy) -> Bool { (entity as? any Equatable)?.isEqual(toValue: other.entity) ?? false }

  /// Whether nothing differs, whatever its `==` says.
  func isIdentical(to other: EntityCopy) -> Bool {
    (entity as? any Equatable)?.isEqual(toValue: other.entity) != false
      && HiddenChange.between(entity, other.entity) == .none
  }
}

extension QueryEntity {
  func isNewerByVersion(than other: Any) -> Bool? {
    guard let other = other as? Self else { return nil }
    let (isOlder, isNewer) = (isOlder(than: other), other.isOlder(than: self))
    return isOlder == isNewer ? nil : isNewer
  }

  /// Whether it matters which of this and another copy is the later, and `isOlder` does not say.
  func conflicts(with other: Any?) -> Bool {
    guard let other = other as? Self, isNewerByVersion(than: other) == nil else { return false }
    return HiddenChange.between(merging(other), other.merging(self)) != .none
  }

  /// Nil if the app's `merging` changes the id, which would put one row in the place of another.
  func mergingKeepingID(_ newer: Any) -> Self? {
    (newer as? Self).map(merging).flatMap { $0.id == id ? $0 : nil }
  }
}
