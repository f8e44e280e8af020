import Foundation
import QueryCore

/// Checks that a value's encoding decodes to the same value, so that a relaunch cannot change it unnoticed.
///
/// `==` cannot tell: many models have none, or compare only their ids. So values are compared property by property,
/// through reflection. Objects are not looked into, as another thread may be changing them behind a lock. A value that
/// holds one must encode the same after decoding, and be `==` if that compares contents.
struct RoundTrip {
  /// How two values of one type are compared.
  private enum Comparison { case equality, url, properties, opaque }

  private static let foundationModules: [String] = [
    "Foundation.", "FoundationEssentials.", "FoundationInternationalization.",
  ]

  private var comparisons: [ObjectIdentifier: Comparison] = [:]
  private var metOpaqueValue: Bool = false

  /// Where `data` decodes to something other than `value`, such as `Book.author.name`, or nil if nowhere.
  /// - Throws: If it does not decode at all.
  static func mismatch<Value: Codable>(of value: Value, encodedAs data: Data) throws -> String? {
    let copy = try JSON.decode(Value.self, from: data)
    var check = RoundTrip()
    if let path = check.difference(value, copy) { return "\(Value.self)\(path)" }
    guard check.metOpaqueValue else { return nil }
    // The bytes differ for equal values if they hold a set.
    let encodesTheSame =
      try JSON.encode(copy) == data || (try? CanonicalJSON.text(of: copy)) == (try? CanonicalJSON.text(of: value))
    // If two copies are not `==` to each other, it compares identity, and says nothing.
    let isUnequal = try isEqual(value, copy) == false && isEqual(copy, JSON.decode(Value.self, from: data)) == true
    return encodesTheSame && !isUnequal ? nil : "\(Value.self)"
  }

  /// The path to the first difference, which is empty if the values themselves differ.
  private mutating func difference(_ original: Any, _ copy: Any) -> String? {
    let kind = type(of: original)
    guard kind == type(of: copy) else { return "" }
    switch comparison(for: kind) {
    case .equality:
      return Self.isSame(original, copy) ? nil : ""
    case .url:
      return (original as? URL)?.absoluteString == (copy as? URL)?.absoluteString ? nil : ""
    case .properties:
      return differenceInProperties(original, copy)
    case .opaque:
      metOpaqueValue = true
      return nil
    }
  }

  private mutating func differenceInProperties(_ original: Any, _ copy: Any) -> String? {
    let (first, second) = (Mirror(reflecting: original), Mirror(reflecting: copy))
    guard first.children.count == second.children.count else { return "" }
    if first.displayStyle == .enum, first.children.isEmpty {
      return Self.isEqual(original, copy) ?? ("\(original)" == "\(copy)") ? nil : ""
    }
    if first.displayStyle == .set || first.displayStyle == .dictionary, let members = original as? any UnorderedMembers
    {
      return members.pairs(with: copy).map { pairs in pairs.firstResult { difference($0, $1) }.map { "[…]" + $0 } }
        ?? ""
    }
    return zip(first.children, second.children).enumerated().firstResult { index, children in
      let (child, other) = children
      guard child.label == other.label else { return "" }
      // A lazy property is worked out from the others, and a copy has not done that yet.
      guard child.label?.hasPrefix("$__lazy_storage") != true, let path = difference(child.value, other.value)
      else { return nil }
      return first.displayStyle == .optional ? path : (child.label.map { "." + $0 } ?? "[\(index)]") + path
    }
  }

  private mutating func comparison(for type: Any.Type) -> Comparison {
    if let known = comparisons[ObjectIdentifier(type)] { return known }
    let comparison = Self.comparison(for: type)
    comparisons[ObjectIdentifier(type)] = comparison
    return comparison
  }

  private static func comparison(for type: Any.Type) -> Comparison {
    if type is AnyClass { return .opaque }
    if type == URL.self { return .url }
    if type == String.self || type == Bool.self || type == QueryFile.self || type is any Numeric.Type {
      return .equality
    }
    // Foundation's values can be equal and yet be laid out differently.
    let name = String(reflecting: type)
    return type is any Equatable.Type && foundationModules.contains(where: name.hasPrefix) ? .equality : .properties
  }

  /// Like `==`, except that not-a-number is the same as itself.
  private static func isSame(_ first: Any, _ second: Any) -> Bool {
    isEqual(first, second) == true || (isEqual(first, first) == false && isEqual(second, second) == false)
  }

  /// Nil if the values are not `Equatable`.
  private static func isEqual(_ first: Any, _ second: Any) -> Bool? {
    func compare<Value: Equatable>(_ first: Value) -> Bool { first == second as? Value }
    return (first as? any Equatable).map { compare($0) }
  }
}

/// A collection whose members are matched by their hashes, since two equal ones list them in different orders.
private protocol UnorderedMembers {
  /// Each member with its counterpart in `other`. Nil if one has none.
  func pairs(with other: Any) -> [(Any, Any)]?
}

extension Set: UnorderedMembers {
  fileprivate func pairs(with other: Any) -> [(Any, Any)]? {
    guard let other = other as? Self else { return nil }
    let pairs: [(Any, Any)] = compactMap { member in other.firstIndex(of: member).map { (member, other[$0]) } }
    return pairs.count == count ? pairs : nil
  }
}

extension Dictionary: UnorderedMembers {
  fileprivate func pairs(with other: Any) -> [(Any, Any)]? {
    guard let other = other as? Self else { return nil }
    let pairs: [(Any, Any)] = compactMap { member in other.index(forKey: member.key).map { (member, other[$0]) } }
    return pairs.count == count ? pairs : nil
  }
}

extension Sequence {
  fileprivate func firstResult<Result>(of transform: (Element) -> Result?) -> Result? {
    for element in self {
      if let result = transform(element) { return result }
    }
    return nil
  }
}
