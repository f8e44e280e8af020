import QueryCore

/// Header fields, looked up whatever the case of their names.
///
/// Printing or dumping them shows only the values of fields that are known to hold no credentials.
public struct HTTPHeaders: Hashable, Sendable, ExpressibleByDictionaryLiteral {
  private var values: [String: String] = [:]
  /// Where set, it collects the names that are read, which tells what a decoded value depends on.
  var reads: Locked<Set<String>>?

  /// Fields from names and values. Of two with one name, the later counts.
  public init(_ fields: some Sequence<(key: String, value: String)>) { merge(fields) }

  /// Fields from a literal.
  public init(dictionaryLiteral elements: (String, String)...) { self.init(elements.map { (key: $0, value: $1) }) }

  /// The value of a field. Assigning nil removes it.
  public subscript(name: String) -> String? {
    get {
      let name = name.lowercased()
      reads?.withLock { _ = $0.insert(name) }
      return values[name]
    }
    set { values[name.lowercased()] = newValue }
  }

  /// Whether both have the same fields.
  public static func == (lhs: Self, rhs: Self) -> Bool { lhs.values == rhs.values }

  /// Hashes the fields.
  public func hash(into hasher: inout Hasher) { hasher.combine(values) }

  /// Adds `fields`, replacing those of the same names.
  mutating func merge(_ fields: some Sequence<(key: String, value: String)>) {
    for field in fields { self[field.key] = field.value }
  }

  mutating func setIfAbsent(_ name: String, to value: String?) { self[name] = self[name] ?? value }

  /// The fields that any origin may see. An app can put a credential under any name, so this lists the safe ones.
  var withoutCredentials: HTTPHeaders { HTTPHeaders(values.filter { Self.harmless.contains($0.key) }) }

  private static let harmless: Set<String> = [
    "accept", "accept-encoding", "accept-language", "cache-control", "content-encoding", "content-language",
    "content-length", "content-type", "date", "etag", "idempotency-key", "if-modified-since", "if-none-match",
    "last-modified", "range", "retry-after", "user-agent",
  ]
}

extension HTTPHeaders: Sequence {
  /// The fields in order of their names, which are lowercase.
  public func makeIterator() -> IndexingIterator<[(key: String, value: String)]> {
    // `Date` differs in every reply, and `Link` may be in the next one only.
    reads?.withLock { $0.formUnion(values.keys.filter { $0 != "date" } + ["link"]) }
    return values.sorted { $0.key < $1.key }.makeIterator()
  }
}

extension HTTPHeaders: CustomStringConvertible, CustomReflectable {
  /// The fields, with every value hidden that could be a credential.
  public var description: String {
    "[" + map { "\($0.key): \(Self.harmless.contains($0.key) ? $0.value : "<hidden>")" }.joined(separator: ", ") + "]"
  }

  /// A mirror without children, so that `dump` shows no more than `description`.
  public var customMirror: Mirror { Mirror(self, children: [:]) }
}
