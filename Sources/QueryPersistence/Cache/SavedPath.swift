import QueryCore

/// A path as text in which a prefix of the path is a prefix of the text.
struct SavedPath {
  private(set) var text: String = ""
  /// Whether paths with this text are sure to be equal.
  private(set) var isExact: Bool = true

  init(_ path: QueryPath) {
    for part in path.parts {
      guard let spelled = spell(part) else {
        // The rest of the path comes from reflection. It may differ in the next build, so it is not saved.
        text += "?,"
        return
      }
      text += spelled + ","
    }
  }

  /// Nil for a key with the default path, which filters find by its type's name.
  init?(declaredBy key: some QueryIdentity) {
    let path = key.queryPath
    guard path.parts.first != .type(type(of: key)) else { return nil }
    self.init(path)
  }

  private mutating func spell(_ part: PathPart) -> String? {
    switch part {
    case .string(let string):
      return try? CanonicalJSON.text(of: string)
    case .integer(let integer):
      return "\(integer)"
    case .type:
      isExact = false
      return nil
    case .other(let value):
      isExact = false
      return (value as? any Encodable).flatMap { try? "~" + CanonicalJSON.text(of: $0) }
    }
  }
}
