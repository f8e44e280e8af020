import Foundation

/// JSON whose text is the same for equal values, in every launch and on every version of the system.
///
/// `JSONEncoder` cannot promise that: it writes a `Set` in the order of its hashes, which changes with each launch, and
/// its order of keys and its spelling of numbers have changed between systems. `JSONDecoder` reads the result.
enum CanonicalJSON {
  static func text(of value: some Encodable) throws -> String {
    let node = Node(depth: 0)
    try node.store(value)
    return node.text
  }

  /// A value being encoded.
  final class Node {
    private static let maximumDepth: Int = 64

    private let depth: Int
    var literal: String?
    var elements: [Node]?
    var members: [String: Node] = [:]

    init(depth: Int) { self.depth = depth }

    var text: String {
      if let literal { return literal }
      if let elements { return "[" + elements.map(\.text).joined(separator: ",") + "]" }
      let pairs = members.map { Self.quoted($0.key) + ":" + $0.value.text }
      return "{" + pairs.sorted(by: Self.precedes).joined(separator: ",") + "}"
    }

    func member(_ name: String) -> Node {
      let child = members[name] ?? Node(depth: depth + 1)
      members[name] = child
      return child
    }

    func appendElement() -> Node {
      let child = Node(depth: depth + 1)
      elements?.append(child)
      return child
    }

    func store(_ value: some Encodable) throws {
      guard depth <= Self.maximumDepth else {
        throw StoreError(.notEncodable, "it is nested more than \(Self.maximumDepth) deep")
      }
      literal = Self.literal(for: value)
      guard literal == nil else { return }
      try value.encode(to: CanonicalEncoder(node: self))
      if let unordered = type(of: value) as? any Unordered.Type {
        sortElements(inGroupsOf: unordered.elementsPerMember)
      }
    }

    private func sortElements(inGroupsOf size: Int) {
      guard let elements else { return }
      let groups = stride(from: 0, to: elements.count, by: size).map { start in
        elements[start...].prefix(size).map(\.text).joined(separator: ",")
      }
      literal = "[" + groups.sorted(by: Self.precedes).joined(separator: ",") + "]"
    }

    /// Types are compared exactly, since a cast would also see through an Optional or bridge a number.
    private static func literal<Value>(for value: Value) -> String? {
      let kind = type(of: value as Any)
      if kind is any BinaryInteger.Type || kind == Bool.self || kind == Decimal.self { return "\(value)" }
      if kind == String.self, let string = value as? String { return quoted(string) }
      if kind == Double.self, let number = value as? Double { return literal(forNumber: number) }
      if kind == Float.self, let number = value as? Float { return literal(forNumber: Double(number)) }
      if kind == URL.self, let url = value as? URL { return quoted(url.absoluteString) }
      if kind == Data.self, let data = value as? Data { return quoted(data.base64EncodedString()) }
      return nil
    }

    private static func literal(forNumber number: Double) -> String {
      // Zero equals minus zero.
      number == 0 ? "0.0" : number.isFinite ? "\(number)" : quoted("\(number)")
    }

    private static func quoted(_ string: String) -> String {
      var result = "\"".unicodeScalars
      for scalar in string.canonical.unicodeScalars {
        switch scalar {
        case "\"", "\\": result += ["\\", scalar]
        case ..<" ":
          result += ((scalar.value < 16 ? "\\u000" : "\\u00") + String(scalar.value, radix: 16)).unicodeScalars
        default: result.append(scalar)
        }
      }
      result.append("\"")
      return String(result)
    }

    private static func precedes(_ first: String, _ second: String) -> Bool {
      first.utf8.lexicographicallyPrecedes(second.utf8)
    }
  }
}

/// A collection that encodes its members in no fixed order.
private protocol Unordered {
  static var elementsPerMember: Int { get }
}

extension Set: Unordered {
  fileprivate static var elementsPerMember: Int { 1 }
}

/// Unless its keys are strings or integers, a dictionary encodes as an array of keys and values in turn.
extension Dictionary: Unordered {
  fileprivate static var elementsPerMember: Int { 2 }
}

extension String {
  /// The one spelling of all the strings that are `==` to this one, since SQLite and file names compare bytes.
  var canonical: String { utf8.allSatisfy { $0 < 0x80 } ? self : precomposedStringWithCanonicalMapping }
}
