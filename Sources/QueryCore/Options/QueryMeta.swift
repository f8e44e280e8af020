/// Values that an app attaches to a query or mutation, such as the message to show if it fails.
public struct QueryMeta: Sendable, ExpressibleByDictionaryLiteral {
  /// The values by name.
  public let data: [String: any Sendable]

  /// Wraps the given values.
  public init(data: [String: any Sendable]) { self.data = data }

  /// Wraps the given values. The last of a repeated name wins.
  public init(dictionaryLiteral elements: (String, any Sendable)...) {
    data = Dictionary(elements) { _, last in last }
  }

  /// The value of a name, if there is one.
  public subscript(name: String) -> (any Sendable)? { data[name] }
}
