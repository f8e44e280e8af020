@MainActor @preconcurrency public protocol ViewModifier {
  associatedtype Body: View
  typealias Content = _ViewModifier_Content<Self>
  @ViewBuilder @MainActor @preconcurrency func body(content: Content) -> Body
}

public struct _ViewModifier_Content<Modifier: ViewModifier> {
  let view: any View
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

  /// A modifier is applied to each view of its content, so over none its body is not evaluated.
  func expand(in node: Node) -> [Child] {
    isEmpty ? [] : [Child(node.installed(modifier).body(content: _ViewModifier_Content(view: content)))]
  }
}

extension View {
  nonisolated public func modifier<T>(_ modifier: T) -> ModifiedContent<Self, T> {
    ModifiedContent(content: self, modifier: modifier)
  }

  /// This view under a node that `configure` sets up on each expansion.
  nonisolated func configured<Input>(with input: Input, _ configure: @escaping @MainActor (Input, Node) -> Void)
    -> Decorated<Self>
  {
    decorated(with: input) { content, input, node in
      configure(input, node)
      return [Child(content)]
    }
  }

  nonisolated func accompanied(by accessory: some View) -> Decorated<Self> {
    decorated(with: accessory) { content, accessory, _ in [Child(content), Child(accessory, placement: .accessory)] }
  }

  nonisolated func decorated<Input>(with input: Input, _ expand: @escaping @MainActor (Self, Input, Node) -> [Child])
    -> Decorated<Self>
  {
    Decorated(content: self, primitive: Primitive(with: (self, input)) { expand($0.0, $0.1, $1) })
  }
}
