@MainActor @preconcurrency public protocol ViewModifier {
  associatedtype Body: View
  typealias Content = _ViewModifier_Content<Self>
  @ViewBuilder @MainActor @preconcurrency func body(content: Content) -> Body
}

public struct _ViewModifier_Content<Modifier: ViewModifier> {
  fileprivate let view: any View
}

extension _ViewModifier_Content: View, PrimitiveView {
  public typealias Body = Never
  func expand(in node: Node) -> [Child] { [Child(view)] }
}

public struct ModifiedContent<Content, Modifier> {
  public var content: Content
  public var modifier: Modifier

  public init(content: Content, modifier: Modifier) {
    self.content = content
    self.modifier = modifier
  }
}

extension ModifiedContent: View, PrimitiveView where Content: View, Modifier: ViewModifier {
  public typealias Body = Never

  func expand(in node: Node) -> [Child] {
    [Child(node.installed(modifier).body(content: _ViewModifier_Content(view: content)))]
  }
}

extension View {
  nonisolated public func modifier<T>(_ modifier: T) -> ModifiedContent<Self, T> {
    ModifiedContent(content: self, modifier: modifier)
  }

  /// This view under a node that `configure` sets up on each expansion.
  nonisolated func configured<Input>(with input: Input, _ configure: @escaping @MainActor (Input, Node) -> Void)
    -> Primitive
  {
    Primitive(with: (self, input)) { parts, node in
      configure(parts.1, node)
      return [Child(parts.0)]
    }
  }

  nonisolated func accompanied(by accessory: some View) -> Primitive {
    Primitive(with: (self, accessory)) { parts, _ in [Child(parts.0), Child(parts.1, placement: .accessory)] }
  }
}
