public struct LocalizedStringKey: Equatable, ExpressibleByStringInterpolation {
  /// As on Apple's platforms, only strings and numbers can be interpolated.
  public struct StringInterpolation: StringInterpolationProtocol {
    fileprivate var string: String = ""

    public init(literalCapacity: Int, interpolationCount: Int) {}
    public mutating func appendLiteral(_ literal: String) { string += literal }
    public mutating func appendInterpolation(_ value: String) { string += value }
    public mutating func appendInterpolation(_ value: some BinaryInteger) { string += value.description }
    public mutating func appendInterpolation(_ value: Double) { string += value.description }
    public mutating func appendInterpolation(_ text: Text) { string += text.string }
  }

  let string: String

  public init(_ value: String) { string = value }
  public init(stringLiteral value: String) { string = value }
  public init(stringInterpolation: StringInterpolation) { string = stringInterpolation.string }
}

public struct Text: Equatable, Sendable {
  let string: String

  public init(verbatim content: String) { string = content }
  public init(_ key: LocalizedStringKey) { string = key.string }
  @_disfavoredOverload public init<S: StringProtocol>(_ content: S) { string = String(content) }

  public func font(_ font: Font?) -> Text { self }
  public func bold() -> Text { self }
  public func italic() -> Text { self }
}

extension Text: View, PrimitiveWrapper {
  public typealias Body = Never
  var primitive: Primitive { Primitive(.text(string)) }
}

public struct Image: Equatable, Sendable {
  private let name: String
  public init(systemName: String) { name = systemName }
}

extension Image: View, PrimitiveWrapper {
  public typealias Body = Never
  var primitive: Primitive { Primitive(.image(name)) }
}

/// Prints as its title alone.
public struct Label<Title: View, Icon: View> {
  let primitive: Primitive

  public init(@ViewBuilder title: () -> Title, @ViewBuilder icon: () -> Icon) {
    primitive = Primitive(.stack(.horizontal), title())
  }
}

extension Label where Title == Text, Icon == Image {
  public init(_ titleKey: LocalizedStringKey, systemImage name: String) {
    self.init(titleKey.string, systemImage: name)
  }

  @_disfavoredOverload public init<S: StringProtocol>(_ title: S, systemImage name: String) {
    self.init(title: { Text(title) }, icon: { Image(systemName: name) })
  }
}

extension Label: View, PrimitiveWrapper {
  public typealias Body = Never
}

public struct LabeledContent<Label: View, Content: View> {
  let primitive: Primitive

  public init(@ViewBuilder content: () -> Content, @ViewBuilder label: () -> Label) {
    primitive = Primitive(.stack(.horizontal), label(), content())
  }
}

extension LabeledContent where Label == Text {
  public init(_ titleKey: LocalizedStringKey, @ViewBuilder content: () -> Content) {
    self.init(content: content) { Text(titleKey) }
  }

  public init<S: StringProtocol>(_ titleKey: LocalizedStringKey, value: S) where Content == Text {
    self.init(titleKey) { Text(value) }
  }

  @_disfavoredOverload
  public init<Title: StringProtocol, S: StringProtocol>(_ title: Title, value: S) where Content == Text {
    self.init(LocalizedStringKey(String(title)), value: value)
  }
}

extension LabeledContent: View, PrimitiveWrapper {
  public typealias Body = Never
}

public struct ProgressView<Label: View, CurrentValueLabel: View> {
  let primitive: Primitive
}

extension ProgressView where CurrentValueLabel == EmptyView {
  public init() where Label == EmptyView { primitive = Primitive(.progress(fraction: nil)) }

  public init(_ titleKey: LocalizedStringKey) where Label == Text {
    primitive = Primitive(.progress(fraction: nil), Text(titleKey))
  }

  public init<V: BinaryFloatingPoint>(value: V?, total: V = 1.0) where Label == EmptyView {
    primitive = Primitive(.progress(fraction: value.map { Double($0 / total) }))
  }
}

extension ProgressView: View, PrimitiveWrapper {
  public typealias Body = Never
}
