// Modifiers that change only how a view looks, which a host without layout cannot show.

extension View {
  nonisolated public func font(_ font: Font?) -> some View { self }
  nonisolated public func fontWeight(_ weight: Font.Weight?) -> some View { self }
  nonisolated public func bold(_ isActive: Bool = true) -> some View { self }
  nonisolated public func monospacedDigit() -> some View { self }
  nonisolated public func foregroundStyle<S: ShapeStyle>(_ style: S) -> some View { self }
  nonisolated public func background<S: ShapeStyle>(_ style: S) -> some View { self }
  nonisolated public func background<S: ShapeStyle, T: Shape>(_ style: S, in shape: T) -> some View { self }
  nonisolated public func tint(_ tint: Color?) -> some View { self }
  nonisolated public func opacity(_ opacity: Double) -> some View { self }
  nonisolated public func padding(_ length: CGFloat) -> some View { self }
  nonisolated public func padding(_ edges: Edge.Set = .all, _ length: CGFloat? = nil) -> some View { self }
  nonisolated public func lineLimit(_ number: Int?) -> some View { self }
  nonisolated public func multilineTextAlignment(_ alignment: TextAlignment) -> some View { self }
  nonisolated public func autocorrectionDisabled(_ disable: Bool = true) -> some View { self }
  nonisolated public func allowsHitTesting(_ enabled: Bool) -> some View { self }
  nonisolated public func redacted(reason: RedactionReasons) -> some View { self }
  nonisolated public func buttonStyle<S: PrimitiveButtonStyle>(_ style: S) -> some View { self }
  nonisolated public func listStyle<S: ListStyle>(_ style: S) -> some View { self }
  nonisolated public func pickerStyle<S: PickerStyle>(_ style: S) -> some View { self }
  nonisolated public func accessibilityLabel(_ labelKey: LocalizedStringKey) -> some View { self }
  nonisolated public func accessibilityHidden(_ hidden: Bool) -> some View { self }
  nonisolated public func accessibilityIdentifier(_ identifier: String) -> some View { self }

  nonisolated public func frame(width: CGFloat? = nil, height: CGFloat? = nil, alignment: Alignment = .center)
    -> some View
  {
    self
  }

  nonisolated public func frame(
    minWidth: CGFloat? = nil, maxWidth: CGFloat? = nil, minHeight: CGFloat? = nil, maxHeight: CGFloat? = nil,
    alignment: Alignment = .center
  ) -> some View {
    self
  }
}

public enum Axis: Sendable {
  case horizontal, vertical

  public struct Set: OptionSet, Sendable {
    public static let horizontal: Self = Self(rawValue: 1)
    public static let vertical: Self = Self(rawValue: 2)
    public let rawValue: Int8
    public init(rawValue: Int8) { self.rawValue = rawValue }
  }
}

public enum Edge: Sendable {
  case top, leading, bottom, trailing

  public struct Set: OptionSet, Sendable {
    public static let top: Self = Self(rawValue: 1)
    public static let leading: Self = Self(rawValue: 2)
    public static let bottom: Self = Self(rawValue: 4)
    public static let trailing: Self = Self(rawValue: 8)
    public static let horizontal: Self = [.leading, .trailing]
    public static let vertical: Self = [.top, .bottom]
    public static let all: Self = [.horizontal, .vertical]
    public let rawValue: Int8
    public init(rawValue: Int8) { self.rawValue = rawValue }
  }
}

public enum VerticalEdge: Sendable {
  case top, bottom
}

public enum TextAlignment: Sendable {
  case leading, center, trailing
}

public struct RedactionReasons: OptionSet, Sendable {
  public static let placeholder: Self = Self(rawValue: 1)
  public let rawValue: Int
  public init(rawValue: Int) { self.rawValue = rawValue }
}

public struct Alignment: Sendable {
  public static let center: Self = Self()
  public static let leading: Self = Self()
  public static let trailing: Self = Self()
  public static let top: Self = Self()
  public static let bottom: Self = Self()
  public static let topLeading: Self = Self()
  public static let topTrailing: Self = Self()
  public static let bottomLeading: Self = Self()
  public static let bottomTrailing: Self = Self()
}

public struct HorizontalAlignment: Sendable {
  public static let leading: Self = Self()
  public static let center: Self = Self()
  public static let trailing: Self = Self()
}

public struct VerticalAlignment: Sendable {
  public static let top: Self = Self()
  public static let center: Self = Self()
  public static let bottom: Self = Self()
  public static let firstTextBaseline: Self = Self()
}
