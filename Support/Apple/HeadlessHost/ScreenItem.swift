import SwiftUI

/// A visible element, with the visible elements inside it.
@MainActor struct ScreenItem {
  let element: Element
  let node: Node
  /// The nearest tag around the element, by which a picker knows its options.
  let tag: AnyHashable?
  let children: [ScreenItem]

  static func items(under node: Node, tag: AnyHashable? = nil) -> [ScreenItem] {
    guard node.isVisible else { return [] }
    let tag = node.tag ?? tag
    guard let element = node.element else { return node.children.flatMap { items(under: $0, tag: tag) } }
    return [ScreenItem(element: element, node: node, tag: tag, children: node.children.flatMap { items(under: $0) })]
  }

  var selfAndDescendants: [ScreenItem] { [self] + children.flatMap(\.selfAndDescendants) }

  /// Whether the element's whole label, or one text or image in it, is `name`.
  func isNamed(_ name: String) -> Bool {
    label == name
      || selfAndDescendants.contains {
        switch $0.element {
        case .text(name), .image(name): true
        default: false
        }
      }
  }

  var label: String { children.flatMap(\.lines).joined(separator: " ") }

  /// Titles and tabs have no lines here: the screen prints them at its top and bottom.
  var lines: [String] {
    switch element {
    case .text(let text): [text]
    case .image(let name): ["(\(name))"]
    case .progress(let fraction):
      ["(\(fraction.map { "\(($0 * 100).rounded())%" } ?? (label.isEmpty ? "loading" : label)))"]
    case .blank, .title, .tab: []
    case .stack(.horizontal): label.isEmpty ? [] : [label]
    case .stack(.vertical), .list, .back, .sheet: children.flatMap(\.lines)
    case .header: ["## \(label)"]
    case .button: [node.isEnabled ? "[\(label)]" : "[\(label), disabled]"]
    case .link: ["\(label) >"]
    case .field(let name, let text, let isSecure):
      ["\(name): <\(isSecure ? String(repeating: "*", count: text.wrappedValue.count) : text.wrappedValue)>"]
    case .toggle(let isOn): ["[\(isOn.wrappedValue ? "x" : " ")] \(label)"]
    case .picker(let name, let selection):
      ["\(name): " + Self.choices(children.map { ($0.lines.joined(separator: " "), $0.tag == selection.wrappedValue) })]
    }
  }

  static func choices(_ choices: [(name: String, isSelected: Bool)]) -> String {
    choices.map { $0.isSelected ? "*\($0.name)*" : $0.name }.joined(separator: " | ")
  }
}
