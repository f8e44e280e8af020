import Foundation

/// What stands in for a server's id until a create has brought that.
package struct LocalID: Hashable, Sendable, CustomStringConvertible {
  /// Starts the text of each. It is saved, so it is part of the store's format.
  package static let prefix: String = "local-id-"

  /// An encoder with this key in its `userInfo` writes a local id as it is, whatever has become of it.
  package static let savingKey: CodingUserInfoKey? = CodingUserInfoKey(rawValue: "SwiftUIQuery.savesLocalIDs")

  /// The id whose create is being encoded or sent in this task.
  @TaskLocal static var beingCreated: LocalID?

  private static let hasAny: Locked<Bool> = Locked(false)

  /// False until this process has made or read one, so that an app without them never looks for any.
  static var isInUse: Bool { hasAny.withLock { $0 } }

  private let uuid: UUID

  init(_ uuid: UUID = UUID()) {
    self.uuid = uuid
    Self.hasAny.withLock { $0 = true }
  }

  /// The id with this ``description``.
  package init?(text: String) {
    guard text.hasPrefix(Self.prefix), let uuid = UUID(uuidString: String(text.dropFirst(Self.prefix.count))) else {
      return nil
    }
    self.init(uuid)
  }

  /// No URL, form or JSON escapes any of its characters, so it can be found in a finished request.
  package var description: String { Self.prefix + uuid.uuidString.lowercased() }
}

// MARK: Finding them

extension LocalID {
  private static let uuidLength: Int = 36

  /// Those whose descriptions are in a name, such as a tag.
  static func spelled(in name: String) -> [LocalID] {
    guard name.utf8.count > uuidLength, isInUse else { return [] }
    return name.components(separatedBy: prefix).dropFirst().compactMap { LocalID(text: prefix + $0.prefix(uuidLength)) }
  }

  /// Whether some text has the description of one.
  package static func isSpelled(in text: Data) -> Bool {
    let prefix = Data(prefix.utf8)
    var rest = text
    while let match = rest.range(of: prefix) {
      rest = rest[match.upperBound...]
      if UUID(uuidString: String(decoding: rest.prefix(uuidLength), as: UTF8.self)) != nil { return true }
    }
    return false
  }

  /// Those that a key or a parameter holds, at any depth. It goes by reflection, so the value need not be `Codable`.
  static func all(in root: Any) -> Set<LocalID> {
    guard isInUse else { return [] }
    var found: Set<LocalID> = []
    // Each object is kept, so that no other takes its address.
    var objects: [ObjectIdentifier: AnyObject] = [:]
    var unvisited: [(value: Any, isRoot: Bool)] = [(root, true)]
    while let (value, isRoot) = unvisited.popLast() {
      if type(of: value) == LocalID.self, let id = value as? LocalID {
        found.insert(id)
        continue
      }
      let mirror = Mirror(reflecting: value)
      if mirror.displayStyle == .collection, (value as? any Collection)?.holdsScalars == true { continue }
      if mirror.displayStyle == .class {
        // Any other object may be a service, whose state another thread is changing.
        let isModel = (isRoot || value is any Encodable || value is any Identifiable) && !(value is any Actor)
        let object = value as AnyObject
        guard isModel, objects.updateValue(object, forKey: ObjectIdentifier(object)) == nil else { continue }
      }
      for mirror in sequence(first: mirror, next: \.superclassMirror) {
        unvisited += mirror.children.map { ($0.value, false) }
      }
    }
    return found
  }
}

extension Collection {
  /// Then it needs no search, however many bytes or samples it has.
  fileprivate var holdsScalars: Bool { Element.self is any Numeric.Type || Element.self == String.self }
}
