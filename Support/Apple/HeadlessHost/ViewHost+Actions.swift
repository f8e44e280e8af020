import SwiftUI

/// The screen has no control for an action.
package struct MissingControl: Error, CustomStringConvertible {
  package let description: String
}

extension ViewHost {
  /// Taps the button, link, toggle, tab or picker option of this name. `index` chooses among several.
  package func tap(_ name: String, index: Int = 0) throws {
    try perform("\"\(name)\"", index: index) { item in
      switch item.element {
      case .button(let action), .link(let action), .tab(_, let action):
        guard item.isNamed(name) else { return nil }
        return action
      case .toggle(let isOn):
        guard item.isNamed(name) else { return nil }
        return { isOn.wrappedValue.toggle() }
      case .picker(_, let selection):
        guard let tag = item.children.first(where: { $0.isNamed(name) })?.tag else { return nil }
        return { selection.wrappedValue = tag }
      default:
        return nil
      }
    }
  }

  /// Replaces the text of a field. A search field without a prompt is named "Search".
  package func type(_ text: String, into field: String) throws {
    try perform("field \"\(field)\"") { item in
      guard case .field(field, let binding, _) = item.element else { return nil }
      return { binding.wrappedValue = text }
    }
  }

  /// Leaves the top screen of a navigation stack, or else closes the sheet.
  package func goBack() throws {
    let items: [ScreenItem] = frontmostItems.flatMap(\.selfAndDescendants).reversed()
    try perform("way back", among: items) { item in
      switch item.element {
      case .back(let action), .sheet(let action): action
      default: nil
      }
    }
  }

  /// Presses the keyboard's return key.
  package func submit() throws {
    try innermost("onSubmit", \.submit)()
    render()
  }

  /// Starts the innermost `refreshable` action.
  @discardableResult package func pullToRefresh() throws -> Refresh { try innermost("refreshable", \.refresh)() }

  /// Puts these rows of every lazy list on screen. Rows that scroll away disappear and keep their state.
  package func scroll(to rows: Range<Int>) {
    graph.visibleRows = rows
    render()
  }

  private func perform(
    _ wanted: String, index: Int = 0, among items: [ScreenItem]? = nil,
    _ action: (ScreenItem) -> (@MainActor () -> Void)?
  ) throws {
    let candidates = items ?? frontmostItems.flatMap(\.selfAndDescendants)
    let actions = candidates.filter(\.node.isEnabled).compactMap(action)
    guard actions.indices.contains(index) else { throw missing(wanted) }
    actions[index]()
    render()
  }

  private func innermost<Action>(_ wanted: String, _ action: (Node) -> Action?) throws -> Action {
    func search(_ node: Node) -> Action? {
      node.isVisible ? node.children.reversed().compactMap(search).first ?? action(node) : nil
    }
    render()
    guard let found = graph.root.flatMap(search) else { throw missing(wanted) }
    return found
  }

  private func missing(_ wanted: String) -> MissingControl {
    MissingControl(description: "No enabled \(wanted) on this screen:\n\(text)")
  }
}
