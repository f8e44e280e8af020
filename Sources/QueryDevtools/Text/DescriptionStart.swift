/// The start of a value's description. `String(describing:)` cannot stop early, and takes a second for a long feed.
struct DescriptionStart {
  private(set) var text: String = ""
  private var roomLeft: Int

  /// Whether the whole value is described, and so is small.
  var isWhole: Bool { roomLeft > 0 }

  /// `length` is in Unicode scalars.
  init(of value: Any, length: Int) {
    roomLeft = length + 1
    add(value)
  }

  private mutating func add(_ value: Any) {
    let mirror = Mirror(reflecting: value)
    if let string = value as? String, mirror.displayStyle == nil {
      let quote = text.isEmpty ? "" : "\""
      for part in [quote, string, quote] { write(part) }
      return
    }
    // A type's own description may hide a secret, so its fields are not read.
    let describesItself =
      value is any CustomStringConvertible || value is any CustomDebugStringConvertible
      || value is any TextOutputStreamable
    switch describesItself && !Self.isStandard(mirror) ? nil : mirror.displayStyle {
    case .optional: if let wrapped = mirror.children.first { add(wrapped.value) } else { write("nil") }
    case .collection, .set, .dictionary: add(mirror.children, between: "[", and: "]")
    case .tuple: add(mirror.children, between: "(", and: ")")
    case .struct: add(mirror.children, between: Self.name(of: mirror) + "(", and: ")")
    case .enum where !mirror.children.isEmpty: add(mirror.children, between: "", and: "")
    default: write(String(describing: value))
    }
  }

  private mutating func add(_ children: Mirror.Children, between opening: String, and closing: String) {
    write(opening)
    for (index, child) in children.enumerated() {
      write((index > 0 ? ", " : "") + (child.label.map { "\($0): " } ?? ""))
      guard roomLeft > 0 else { return }
      add(child.value)
    }
    write(closing)
  }

  private mutating func write(_ part: String) {
    let fitting = part.unicodeScalars.prefix(roomLeft)
    text.unicodeScalars.append(contentsOf: fitting)
    roomLeft -= fitting.count
  }

  private static func isStandard(_ mirror: Mirror) -> Bool {
    String(reflecting: mirror.subjectType).hasPrefix("Swift.")
  }

  /// Without generic arguments, which would leave little room for the data.
  private static func name(of mirror: Mirror) -> String { String("\(mirror.subjectType)".prefix { $0 != "<" }) }
}
