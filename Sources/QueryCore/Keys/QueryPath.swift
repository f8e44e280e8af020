/// A key made of parts, and the form in which filters match any key by prefix.
///
/// ```swift
/// client.setQueryData(key: QueryPath("books", 3), data: book)
/// await client.invalidateQueries(key: "books")
/// ```
public struct QueryPath: QueryIdentity, PathFamily, CustomStringConvertible {
  package var parts: [PathPart]

  /// A path of the given parts. Integers of different widths are the same part, and an Optional is what it wraps.
  public init(_ parts: any Hashable & Sendable...) { self.parts = parts.map { PathPart($0) } }

  package init(parts: [PathPart]) { self.parts = parts }

  init(path: QueryPath) { self = path }

  /// The path itself.
  public var queryPath: QueryPath { self }

  var part: PathPart { .other(self) }

  /// The parts, joined by slashes.
  public var description: String { parts.map(\.description).joined(separator: "/") }

  /// The number of parts.
  public var count: Int { parts.count }

  /// The part at an index, if there is one and it is a `Part`. Integers come back as `Int`.
  public subscript<Part>(index: Int, as type: Part.Type) -> Part? {
    parts.indices.contains(index) ? parts[index].value as? Part : nil
  }

  /// This path with more parts at its end.
  public func appending(_ parts: any Hashable & Sendable...) -> QueryPath {
    QueryPath(parts: self.parts + parts.map { PathPart($0) })
  }

  /// Whether this path begins with every part of `prefix`.
  public func starts(with prefix: QueryPath) -> Bool { parts.starts(with: prefix.parts) }

  /// With the server's ids in place of the resolved ones.
  func translated(by ids: ResolvedIDs) -> QueryPath {
    guard !ids.isEmpty else { return self }
    func translate(_ value: some Hashable & Sendable) -> PathPart { .other(ids.translated(key: value)) }
    return QueryPath(parts: parts.map { if case .other(let value) = $0 { translate(value) } else { $0 } })
  }

  /// The path without the empty strings at its end, which stand for "any".
  var droppingWildcards: QueryPath {
    var path = self
    while path.parts.last == .string("") { path.parts.removeLast() }
    return path
  }
}

extension QueryPath {
  /// The default path of a key. Stored values that cannot be hashed are left out.
  init<Key: QueryIdentity>(reflecting key: Key) {
    let mirror = Mirror(reflecting: key)
    var values = mirror.children.map(\.value)
    parts = [.type(Key.self)]
    if mirror.displayStyle == .enum {
      // A case without a payload has no label to read, and its description may be the app's.
      parts.append(mirror.children.first?.label.map(PathPart.string) ?? .other(key))
      if let payload = values.first.map(Mirror.init(reflecting:)), payload.displayStyle == .tuple {
        values = payload.children.map(\.value)
      }
    }
    parts += values.compactMap { ($0 as? any Hashable).map { PathPart(storedInKey: $0) } }
  }
}
