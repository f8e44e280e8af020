import Foundation

/// The id of something on a server, or a stand-in for it while that is yet to be created.
///
/// ```swift
/// struct Post: Identifiable, Codable {
///   let id: ServerID<Int>
///   var text: String
/// }
///
/// let draft = Post(id: .local(), text: "From a plane")
/// ```
///
/// A server's id is coded as its bare value. A local one is resolved by the success of a ``CreatingMutationKey``, and
/// whatever holds it waits until then. It stays usable afterwards: the client takes both ids for one row and one entry,
/// although elsewhere in the app they are not `==`.
public struct ServerID<Value: Hashable & Codable & Sendable>: AnyServerID {
  private enum Storage: Hashable {
    case server(Value)
    case local(LocalID)
  }

  private let storage: Storage

  /// A server's id.
  public init(_ value: Value) { storage = .server(value) }

  /// A new stand-in, unequal to every other id.
  public static func local() -> Self { Self(local: LocalID()) }

  /// The server's id. For a local id it is nil, except in a fetcher or a mutation that runs after it was resolved.
  public var value: Value? {
    if case .server(let value) = resolved.storage { value } else { nil }
  }

  /// Whether it was made by ``local()``. That stays so after it is resolved.
  public var isLocal: Bool { localID != nil }

  /// The text of ``value``, or without one a text that no HTTP key will send.
  public var description: String {
    switch resolved.storage {
    case .server(let value): "\(value)"
    case .local(let id): id.description
    }
  }

  /// As the client that is running this code knows it.
  private var resolved: Self {
    guard isLocal, let ids = ResolvedIDs.scope?.ids ?? QueryContext.current?.engine.ids else { return self }
    return ids.serverID(for: self) ?? self
  }

  private func resolved(in likeness: ResolvedIDs.Likeness) -> Self {
    guard isLocal, let scope = ResolvedIDs.scope, scope.likeness >= likeness else { return self }
    return scope.ids.serverID(for: self) ?? self
  }

  /// Whether both are the same server's id, or the same local one.
  ///
  /// In an edit's closure and a filter's condition, a resolved local id also equals the server's.
  public static func == (lhs: Self, rhs: Self) -> Bool {
    lhs.resolved(in: .equality).storage == rhs.resolved(in: .equality).storage
  }

  /// The hash does not change when the id is resolved.
  public func hash(into hasher: inout Hasher) {
    switch resolved(in: .hash).storage {
    case .server(let value): hasher.combine(value)
    case .local(let id): hasher.combine(id)
    }
  }
}

extension ServerID: ResolvableID {
  init(local: LocalID) { storage = .local(local) }

  var localID: LocalID? { if case .local(let id) = storage { id } else { nil } }
}

// MARK: Coding

extension ServerID {
  /// A local id is an object, so that no server's string is taken for one.
  private enum LocalKey: CodingKey { case local }

  /// Reads a bare value, or a local id as ``encode(to:)`` wrote it.
  public init(from decoder: any Decoder) throws {
    do {
      self.init(try decoder.singleValueContainer().decode(Value.self))
    } catch {
      let text = try? decoder.container(keyedBy: LocalKey.self).decode(String.self, forKey: .local)
      guard let id = text.flatMap(LocalID.init(text:)) else { throw error }
      self.init(local: id)
    }
  }

  /// Writes ``value`` bare. Without one, it writes null in the body of the id's own create, and otherwise the local id.
  public func encode(to encoder: any Encoder) throws {
    let isSaving = isLocal && LocalID.savingKey.flatMap { encoder.userInfo[$0] } != nil
    switch isSaving ? storage : resolved.storage {
    case .server(let value):
      var container = encoder.singleValueContainer()
      try container.encode(value)
    case .local(let id) where id == LocalID.beingCreated && !isSaving:
      var container = encoder.singleValueContainer()
      try container.encodeNil()
    case .local(let id):
      var container = encoder.container(keyedBy: LocalKey.self)
      try container.encode(id.description, forKey: .local)
    }
  }
}

/// As with `Int`, a dictionary with such keys is coded as an object.
extension ServerID: CodingKeyRepresentable where Value == Int {
  /// The server's id, or without one the local id's text.
  public var codingKey: any CodingKey { value?.codingKey ?? description.codingKey }

  /// Reads a number, or a local id as ``codingKey`` wrote it.
  public init?(codingKey: some CodingKey) {
    let text = codingKey.stringValue
    guard let id = Int(text).map({ Self($0) }) ?? LocalID(text: text).map(Self.init(local:)) else { return nil }
    self = id
  }
}

// MARK: Literals

extension ServerID: ExpressibleByIntegerLiteral where Value: ExpressibleByIntegerLiteral {
  /// A server's id.
  public init(integerLiteral value: Value.IntegerLiteralType) { self.init(Value(integerLiteral: value)) }
}

extension ServerID: ExpressibleByStringLiteral, ExpressibleByExtendedGraphemeClusterLiteral,
  ExpressibleByUnicodeScalarLiteral
where Value == String {
  /// A server's id.
  public init(stringLiteral value: String) { self.init(value) }
}
