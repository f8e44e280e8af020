import Foundation

/// Any value as indented lines. The limits bound the work too, whatever the value's size and even if it has cycles.
struct ValueOutline {
  private static let maxLineCount: Int = 300
  private static let maxDepth: Int = 10

  private(set) var lines: [String] = []

  init(_ value: Any) { add(value, label: nil, depth: 0) }

  private mutating func add(_ value: Any, label: String?, depth: Int) {
    let mirror = Mirror(reflecting: value)
    if mirror.displayStyle == .optional, let wrapped = mirror.children.first?.value {
      return add(wrapped, label: label, depth: depth)
    }
    let start = String(repeating: "  ", count: depth) + (label.map { "\($0): " } ?? "")
    let children: [Mirror.Child] = Self.isAtom(value) ? [] : Self.leadingChildren(of: mirror)
    guard !children.isEmpty else {
      return lines.append(
        start + (mirror.subjectType == String.self ? "\"\(Wording.brief(value))\"" : Wording.brief(value)))
    }
    let isCollection: Bool = [.collection, .dictionary, .set].contains(mirror.displayStyle)
    lines.append(start + (isCollection ? Wording.count(mirror.children.count, "item") : "\(mirror.subjectType)"))
    for (index, child) in children.enumerated() {
      guard depth < Self.maxDepth && lines.count < Self.maxLineCount else {
        return lines.append(String(repeating: "  ", count: depth + 1) + "…")
      }
      add(child.value, label: child.label ?? "\(index)", depth: depth + 1)
    }
  }

  /// These have children too, but say more in a word.
  private static func isAtom(_ value: Any) -> Bool {
    let atoms: [Any.Type] = [Date.self, URL.self, UUID.self, Data.self, Decimal.self]
    return atoms.contains { $0 == type(of: value) }
  }

  private static func leadingChildren(of mirror: Mirror) -> [Mirror.Child] {
    sequence(first: mirror, next: \.superclassMirror).flatMap { $0.children.lazy.prefix(maxLineCount) }
  }
}
