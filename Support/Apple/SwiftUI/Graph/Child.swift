/// A view that the double implements itself, in place of a `body`.
protocol PrimitiveView {
  @MainActor func expand(in node: Node) -> [Child]
}

/// A view below another, and how it is shown.
struct Child {
  enum Placement {
    case inline
    /// Keeps its state off screen, like a covered screen.
    case hidden
    /// Hidden, and not built until it has been shown, like a tab.
    case deferred
    /// In a list, not built until scrolled to.
    case row
    /// Evaluated and shown only beside the earlier children's content, and no part of it, like a toolbar.
    case accessory
  }

  let view: any View
  /// Without one, a child is known by its position.
  let id: AnyHashable?
  let placement: Placement

  init(_ view: any View, id: AnyHashable? = nil, placement: Placement = .inline) {
    self.view = view
    self.id = id
    self.placement = placement
  }
}

/// The primitive behind most of the double's views and modifiers.
struct Primitive {
  private let expansion: @MainActor (Node) -> [Child]

  /// Views are built anywhere but expanded on the main actor, which is also where their closures came from.
  init(_ expand: @escaping @MainActor (Node) -> [Child]) { expansion = expand }

  init(_ element: Element, _ content: any View...) {
    let parts = Handoff<(Element, [any View])>((element, content))
    self.init { node in
      node.element = parts.value.0
      return parts.value.1.map { Child($0) }
    }
  }

  /// A primitive that needs values which are not `Sendable`.
  init<Input>(with input: Input, _ expand: @escaping @MainActor (Input, Node) -> [Child]) {
    let input = Handoff(input)
    self.init { expand(input.value, $0) }
  }
}

extension Primitive: View, PrimitiveView {
  typealias Body = Never
  func expand(in node: Node) -> [Child] { expansion(node) }
}

/// Carries part of a view from its nonisolated initializer to the main actor, as SwiftUI does.
struct Handoff<Value>: Sendable {
  nonisolated(unsafe) let value: Value
  init(_ value: Value) { self.value = value }
}

/// A public view whose behaviour is that of a `Primitive`.
protocol PrimitiveWrapper: PrimitiveView {
  @MainActor var primitive: Primitive { get }
}

extension PrimitiveWrapper {
  @MainActor func expand(in node: Node) -> [Child] { primitive.expand(in: node) }
}
