public struct VStack<Content: View> {
  let primitive: Primitive

  public init(alignment: HorizontalAlignment = .center, spacing: CGFloat? = nil, @ViewBuilder content: () -> Content) {
    primitive = Primitive(.stack(.vertical), content())
  }
}

extension VStack: View, PrimitiveWrapper {
  public typealias Body = Never
}

public struct HStack<Content: View> {
  let primitive: Primitive

  public init(alignment: VerticalAlignment = .center, spacing: CGFloat? = nil, @ViewBuilder content: () -> Content) {
    primitive = Primitive(.stack(.horizontal), content())
  }
}

extension HStack: View, PrimitiveWrapper {
  public typealias Body = Never
}

public struct ZStack<Content: View> {
  let primitive: Primitive

  public init(alignment: Alignment = .center, @ViewBuilder content: () -> Content) {
    primitive = Primitive(.stack(.vertical), content())
  }
}

extension ZStack: View, PrimitiveWrapper {
  public typealias Body = Never
}

public struct ScrollView<Content: View> {
  let primitive: Primitive

  public init(_ axes: Axis.Set = .vertical, @ViewBuilder content: () -> Content) {
    primitive = Primitive(.stack(.vertical), content())
  }
}

extension ScrollView: View, PrimitiveWrapper {
  public typealias Body = Never
}

public struct Spacer: Sendable {
  public init(minLength: CGFloat? = nil) {}
}

extension Spacer: View, PrimitiveWrapper {
  public typealias Body = Never
  var primitive: Primitive { Primitive(.blank) }
}

public struct Divider {
  public init() {}
}

extension Divider: View, PrimitiveWrapper {
  public typealias Body = Never
  var primitive: Primitive { Primitive(.blank) }
}
