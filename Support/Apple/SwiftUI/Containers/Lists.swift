public struct ForEach<Data: RandomAccessCollection, ID: Hashable, Content> {
  public var data: Data
  public var content: (Data.Element) -> Content
  private let id: KeyPath<Data.Element, ID>
}

extension ForEach where Content: View {
  public init(_ data: Data, id: KeyPath<Data.Element, ID>, @ViewBuilder content: @escaping (Data.Element) -> Content) {
    self.init(data: data, content: content, id: id)
  }

  public init(_ data: Data, @ViewBuilder content: @escaping (Data.Element) -> Content)
  where Data.Element: Identifiable, ID == Data.Element.ID {
    self.init(data, id: \.id, content: content)
  }

  public init(_ data: Range<Int>, @ViewBuilder content: @escaping (Int) -> Content)
  where Data == Range<Int>, ID == Int {
    self.init(data, id: \.self, content: content)
  }
}

extension ForEach: View, PrimitiveView where Content: View {
  public typealias Body = Never

  /// Each row's closure runs in a node of its own: late, and outside the enclosing body's tracking.
  func expand(in node: Node) -> [Child] {
    // A list must know how many rows it has, so it evaluates those whose type does not say.
    let placement: Child.Placement = Content.staticCount() == nil ? .inline : .row
    let isOffMain = node.graph.modes.contains(.buildsRowsOffMain) && node.isInLazyStack
    return data.map { element in
      let id = element[keyPath: id]
      let row = Primitive { [content] node in
        node.tag = id
        guard isOffMain else { return [Child(content(element))] }
        let staleness = node.staleness
        return [Child(MainThread.wait { staleness.tracking { content(element) } })]
      }
      return Child(row, id: id, placement: placement)
    }
  }
}

extension Node {
  fileprivate var isInLazyStack: Bool {
    if case .list(let isStack) = element { isStack } else { parent?.isInLazyStack ?? false }
  }
}

public struct List<SelectionValue: Hashable, Content: View> {
  let primitive: Primitive
}

extension List where SelectionValue == Never {
  public init(@ViewBuilder content: () -> Content) { primitive = Primitive(.list(isStack: false), content()) }

  public init<Data: RandomAccessCollection, Row: View>(
    _ data: Data, @ViewBuilder rowContent: @escaping (Data.Element) -> Row
  ) where Content == ForEach<Data, Data.Element.ID, Row>, Data.Element: Identifiable {
    self.init { ForEach(data, content: rowContent) }
  }

  public init<Data: RandomAccessCollection, ID: Hashable, Row: View>(
    _ data: Data, id: KeyPath<Data.Element, ID>, @ViewBuilder rowContent: @escaping (Data.Element) -> Row
  ) where Content == ForEach<Data, ID, Row> {
    self.init { ForEach(data, id: id, content: rowContent) }
  }
}

extension List: View, PrimitiveWrapper {
  public typealias Body = Never
}

public struct LazyVStack<Content: View> {
  let primitive: Primitive

  public init(alignment: HorizontalAlignment = .center, spacing: CGFloat? = nil, @ViewBuilder content: () -> Content) {
    primitive = Primitive(.list(isStack: true), content())
  }
}

extension LazyVStack: View, PrimitiveWrapper {
  public typealias Body = Never
}

public struct Form<Content: View> {
  let primitive: Primitive
  public init(@ViewBuilder content: () -> Content) { primitive = Primitive(.stack(.vertical), content()) }
}

extension Form: View, PrimitiveWrapper {
  public typealias Body = Never
}

public struct Section<Parent: View, Content: View, Footer: View> {
  private let parts: [any View]

  public init(@ViewBuilder content: () -> Content, @ViewBuilder header: () -> Parent, @ViewBuilder footer: () -> Footer)
  {
    parts = [Parent.self == EmptyView.self ? EmptyView() : Primitive(.header, header()), content(), footer()]
  }

  public init(@ViewBuilder content: () -> Content, @ViewBuilder header: () -> Parent) where Footer == EmptyView {
    self.init(content: content, header: header, footer: {})
  }

  public init(@ViewBuilder content: () -> Content, @ViewBuilder footer: () -> Footer) where Parent == EmptyView {
    self.init(content: content, header: {}, footer: footer)
  }

  public init(@ViewBuilder content: () -> Content) where Parent == EmptyView, Footer == EmptyView {
    self.init(content: content, header: {}, footer: {})
  }
}

extension Section where Parent == Text, Footer == EmptyView {
  public init(_ titleKey: LocalizedStringKey, @ViewBuilder content: () -> Content) {
    self.init(content: content, header: { Text(titleKey) })
  }

  @_disfavoredOverload public init<S: StringProtocol>(_ title: S, @ViewBuilder content: () -> Content) {
    self.init(content: content, header: { Text(title) })
  }
}

extension Section: View, PrimitiveView {
  public typealias Body = Never
  func expand(in node: Node) -> [Child] { parts.map { Child($0) } }
}
