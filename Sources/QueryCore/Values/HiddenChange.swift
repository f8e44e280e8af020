import Foundation

/// Looks, by reflection, for a difference between two values that are `==`.
///
/// Many models compare only their ids, so `==` alone cannot say that nothing changed. The search skips whatever the two
/// values share in memory, and gives up on very large or deep values.
struct HiddenChange {
  enum Finding: Equatable {
    case none
    /// A field differs. The path leads to it, as in `[0].votes`.
    case field(path: String)
    /// The values are too large, or hold something that cannot be compared, such as a closure.
    case unknown
  }

  private static let maximumDepth: Int = 32

  private var stepsLeft: Int = 5_000

  /// Calls app code.
  static func between(_ first: Any, _ second: Any) -> Finding {
    var search = HiddenChange()
    return search.compare(first, second, depth: 0)
  }

  private mutating func compare(_ first: Any, _ second: Any, depth: Int) -> Finding {
    guard type(of: first) == type(of: second) else { return .field(path: "") }
    if Self.holdSameBytes(first, second) { return .none }
    stepsLeft -= 1
    guard stepsLeft > 0, depth < Self.maximumDepth else { return .unknown }

    if let list = first as? any Ordered {
      guard let pairs = list.pairs(differingFrom: second) else { return .field(path: "") }
      return compare(pairs, depth: depth)
    }
    let mirror = Mirror(reflecting: first)
    let isEqual = { (first as? any Equatable)?.isEqual(toValue: second) }
    let isContainer = [.collection, .optional, .dictionary, .set].contains(mirror.displayStyle)
    guard isContainer || !Self.isOpaque(mirror) else {
      return isEqual().map { $0 ? .none : .field(path: "") } ?? .unknown
    }

    let other = Mirror(reflecting: second)
    guard mirror.children.count == other.children.count else { return .field(path: "") }
    if let unordered = first as? any Unordered, mirror.displayStyle != .optional {
      guard let pairs = unordered.pairs(with: second) else { return .field(path: "") }
      return compare(pairs.map { ("[…]", $0, $1) }, depth: depth)
    }
    let (fields, otherFields) = (mirror.allChildren, other.allChildren)
    // Labels differ between the cases of an enum.
    guard fields.map(\.label) == otherFields.map(\.label) else { return .field(path: "") }
    let steps = zip(fields, otherFields).enumerated().map { index, pair in
      (
        mirror.displayStyle == .optional ? "" : pair.0.label.map { ".\($0)" } ?? "[\(index)]", pair.0.value,
        pair.1.value
      )
    }
    return compare(steps, depth: depth)
  }

  private mutating func compare(_ fields: [(step: String, first: Any, second: Any)], depth: Int) -> Finding {
    var finding = Finding.none
    for field in fields where stepsLeft > 0 {
      switch compare(field.first, field.second, depth: depth + 1) {
      case .field(let path): return .field(path: field.step + path)
      case .unknown: finding = .unknown
      case .none: break
      }
    }
    return stepsLeft > 0 ? finding : .unknown
  }

  /// Whether only `==` can compare it: it has no fields, or is one of the system's types, whose fields may differ
  /// between equal values.
  private static func isOpaque(_ mirror: Mirror) -> Bool {
    if mirror.children.isEmpty && mirror.superclassMirror == nil { return true }
    let name = String(reflecting: mirror.subjectType)
    return ["Swift.", "Foundation", "__C.", "CoreGraphics."].contains(where: name.hasPrefix)
  }

  /// True only of values that are the same, down to sharing their storage. It takes no longer for a large array.
  static func haveSameBytes<Value>(_ first: Value, _ second: Value) -> Bool {
    withUnsafePointer(to: first) { first in
      withUnsafePointer(to: second) { memcmp(first, $0, MemoryLayout<Value>.size) == 0 }
    }
  }

  /// The indices that both arrays have, and at which ``haveSameBytes(_:_:)`` is false. It copies no element.
  static func indicesWithOtherBytes<Element>(_ first: [Element], _ second: [Element]) -> [Int] {
    let (size, stride, count) = (
      MemoryLayout<Element>.size, MemoryLayout<Element>.stride, min(first.count, second.count)
    )
    return first.withUnsafeBytes { first in
      second.withUnsafeBytes { second in
        guard let first = first.baseAddress, let second = second.baseAddress else { return [] }
        return (0..<count).filter { memcmp(first + $0 * stride, second + $0 * stride, size) != 0 }
      }
    }
  }

  private static func holdSameBytes(_ first: Any, _ second: Any) -> Bool {
    func compare<Value>(_ first: Value) -> Bool {
      guard let second = second as? Value else { return false }
      return haveSameBytes(first, second)
    }
    return _openExistential(first, do: compare)
  }
}

extension Mirror {
  /// With those of its superclasses.
  fileprivate var allChildren: [Child] { (superclassMirror?.allChildren ?? []) + children }
}

/// An array, most of whose elements are often shared with another, and so need no reflection.
private protocol Ordered {
  /// The elements that `other` does not share. Nil if it is of another length.
  func pairs(differingFrom other: Any) -> [(step: String, first: Any, second: Any)]?
}

extension Array: Ordered {
  fileprivate func pairs(differingFrom other: Any) -> [(step: String, first: Any, second: Any)]? {
    guard let other = other as? Self, other.count == count else { return nil }
    return HiddenChange.indicesWithOtherBytes(self, other).map { ("[\($0)]", self[$0], other[$0]) }
  }
}

/// A collection whose members pair up by hash rather than by position.
private protocol Unordered {
  /// Nil if `other` lacks one of the members.
  func pairs(with other: Any) -> [(Any, Any)]?
}

extension Dictionary: Unordered {
  fileprivate func pairs(with other: Any) -> [(Any, Any)]? {
    guard let other = other as? Self else { return nil }
    let pairs: [(Any, Any)] = compactMap { key, value in other[key].map { (value, $0) } }
    return pairs.count == count ? pairs : nil
  }
}

extension Set: Unordered {
  fileprivate func pairs(with other: Any) -> [(Any, Any)]? {
    guard let other = other as? Self else { return nil }
    let pairs: [(Any, Any)] = compactMap { member in other.firstIndex(of: member).map { (member, other[$0]) } }
    return pairs.count == count ? pairs : nil
  }
}

extension Equatable {
  /// Whether `other` has this very type and is equal.
  func isEqual(toValue other: Any) -> Bool { type(of: other) == type(of: self as Any) && self == other as? Self }
}
