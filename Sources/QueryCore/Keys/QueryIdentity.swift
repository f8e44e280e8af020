import Foundation

/// Anything that names a cache entry.
///
/// Two keys name one entry when they have the same type and are `==`. Strings, integers, UUIDs, arrays of keys and
/// ``QueryPath`` are one family: `"a"`, `["a"]` and `QueryPath("a")` name one entry. Your own keys conform to
/// ``QueryKey``.
public protocol QueryIdentity: Hashable, Sendable {
  /// Where the key sits for prefix filters. By default: its type, its enum case, then its stored values.
  var queryPath: QueryPath { get }
}

extension QueryIdentity {
  /// The key's type, its enum case, then its stored values.
  public var queryPath: QueryPath { QueryPath(reflecting: self) }

  /// The key as the cache stores it: a ``QueryPath`` for any member of that family.
  package var canonical: any QueryIdentity { Self.self is any PathFamily.Type ? queryPath : self }

  /// Whether both keys name the same entry.
  package func isSameKey(as other: any QueryIdentity) -> Bool {
    if type(of: other) == Self.self { return self == other.cast(to: Self.self) }
    return Self.self is any PathFamily.Type && other is any PathFamily && queryPath == other.queryPath
  }

  /// False for a key that holds a NaN. A collection calls itself equal without a look at its elements, so those are
  /// searched.
  var isEqualToItself: Bool {
    guard self == self else { return false }
    if Self.self == QueryPath.self { return queryPath.parts.allSatisfy { $0 == $0 } }
    return _isPOD(Self.self) || !NaNSearch.finds(in: self)
  }

  /// The key under another name of its own type, without the cost of `as?`. The caller has compared the types.
  func cast<Key>(to type: Key.Type) -> Key { unsafeBitCast(self, to: type) }
}

/// The keys whose path is their identity.
protocol PathFamily: QueryIdentity {
  /// The key as one part of a longer path.
  var part: PathPart { get }

  /// The key that `path` stands for, if it is of this type.
  init?(path: QueryPath)
}

extension PathFamily {
  init?(path: QueryPath) {
    guard path.parts.count == 1, let key = path.parts[0].value as? Self else { return nil }
    self = key
  }
}

extension String: QueryIdentity, PathFamily {
  /// A path of this one string.
  public var queryPath: QueryPath { QueryPath(parts: [part]) }
  var part: PathPart { .string(self) }
}

extension Int: QueryIdentity, PathFamily {
  /// A path of this one number.
  public var queryPath: QueryPath { QueryPath(parts: [part]) }
  var part: PathPart { .integer(self) }
}

extension Int64: QueryIdentity, PathFamily {
  /// A path of this one number, the same as that of an equal `Int`.
  public var queryPath: QueryPath { QueryPath(parts: [part]) }
  var part: PathPart { Int(exactly: self).map(PathPart.integer) ?? .other(self) }

  init?(path: QueryPath) {
    guard let number = Int(path: path).map(Int64.init) ?? path[0, as: Int64.self], path.count == 1 else {
      return nil
    }
    self = number
  }
}

extension UUID: QueryIdentity, PathFamily {
  /// A path of this one identifier.
  public var queryPath: QueryPath { QueryPath(parts: [part]) }
  var part: PathPart { .other(self) }
}

extension Array: QueryIdentity, PathFamily where Element: QueryIdentity {
  /// A path with one part for each element.
  public var queryPath: QueryPath { QueryPath(parts: map { PathPart($0) }) }
  var part: PathPart { .other(queryPath) }

  init?(path: QueryPath) {
    self = path.parts.compactMap { $0.value as? Element }
    guard count == path.parts.count else { return nil }
  }
}
