@MainActor @preconcurrency public protocol View {
  associatedtype Body: View
  @ViewBuilder @MainActor @preconcurrency var body: Body { get }
}

extension View where Body == Never {
  public var body: Never { fatalError("\(Self.self) has no body") }
}

extension Never: View {
  public typealias Body = Never
}

@resultBuilder public struct ViewBuilder {
  public static func buildExpression<Content: View>(_ content: Content) -> Content { content }
  public static func buildBlock() -> EmptyView { EmptyView() }
  public static func buildBlock<Content: View>(_ content: Content) -> Content { content }
  public static func buildIf<Content: View>(_ content: Content?) -> Content? { content }
  public static func buildLimitedAvailability<Content: View>(_ content: Content) -> AnyView { AnyView(content) }

  @_disfavoredOverload
  public static func buildBlock<each Content: View>(_ content: repeat each Content) -> TupleView<(repeat each Content)>
  {
    TupleView((repeat each content))
  }

  public static func buildEither<First: View, Second: View>(first: First) -> _ConditionalContent<First, Second> {
    .first(first)
  }

  public static func buildEither<First: View, Second: View>(second: Second) -> _ConditionalContent<First, Second> {
    .second(second)
  }
}

public struct EmptyView: Sendable {
  public init() {}
}

extension EmptyView: View, PrimitiveView {
  public typealias Body = Never
  func expand(in node: Node) -> [Child] { [] }
}

public struct TupleView<T> {
  public var value: T
  public init(_ value: T) { self.value = value }
}

extension TupleView: View, PrimitiveView {
  public typealias Body = Never

  func expand(in node: Node) -> [Child] { members.map { Child($0) } }

  @MainActor var members: [any View] {
    func load<V: View>(_: V.Type, at address: UnsafeRawPointer) -> any View {
      address.assumingMemoryBound(to: V.self).pointee
    }
    return withUnsafePointer(to: value) { base in
      TypeLayout.of(T.self).fields.compactMap { field in
        guard let type = field.layout.viewType else { return nil }
        return load(type, at: UnsafeRawPointer(base) + field.offset)
      }
    }
  }
}

public enum _ConditionalContent<First, Second> {
  case first(First)
  case second(Second)
}

extension _ConditionalContent: View, PrimitiveView where First: View, Second: View {
  public typealias Body = Never

  func expand(in node: Node) -> [Child] {
    switch self {
    case .first(let view): [Child(view, id: true)]
    case .second(let view): [Child(view, id: false)]
    }
  }
}

extension Optional: View, PrimitiveView where Wrapped: View {
  public typealias Body = Never
  func expand(in node: Node) -> [Child] { map { [Child($0)] } ?? [] }
}

public struct AnyView {
  let view: any View
  public init<V: View>(_ view: V) { self.view = view }
  public init<V: View>(erasing view: V) { self.view = view }
}

extension AnyView: View, PrimitiveView {
  public typealias Body = Never
  func expand(in node: Node) -> [Child] { [Child(view)] }
}

public struct Group<Content> {
  let content: Content
}

extension Group: View, PrimitiveView where Content: View {
  public typealias Body = Never
  nonisolated public init(@ViewBuilder content: () -> Content) { self.content = content() }
  func expand(in node: Node) -> [Child] { [Child(content)] }
}
