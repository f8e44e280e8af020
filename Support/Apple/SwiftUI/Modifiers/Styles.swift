public struct Font: Hashable, Sendable {
  public struct Weight: Hashable, Sendable {
    public static let regular: Self = Self()
    public static let medium: Self = Self()
    public static let semibold: Self = Self()
    public static let bold: Self = Self()
  }

  public static let largeTitle: Self = Self()
  public static let title: Self = Self()
  public static let title2: Self = Self()
  public static let title3: Self = Self()
  public static let headline: Self = Self()
  public static let subheadline: Self = Self()
  public static let body: Self = Self()
  public static let callout: Self = Self()
  public static let footnote: Self = Self()
  public static let caption: Self = Self()
  public static let caption2: Self = Self()

  public func bold() -> Font { self }
  public func monospaced() -> Font { self }
}

public protocol ShapeStyle: Sendable {}

public struct Color: Hashable, ShapeStyle {
  public static let primary: Color = Color()
  public static let secondary: Color = Color()
  public static let accentColor: Color = Color()

  public func opacity(_ opacity: Double) -> Color { self }
}

extension Color: View, PrimitiveWrapper {
  public typealias Body = Never
  var primitive: Primitive { Primitive(.blank) }
}

extension ShapeStyle where Self == Color {
  public static var red: Color { Color() }
  public static var orange: Color { Color() }
  public static var yellow: Color { Color() }
  public static var green: Color { Color() }
  public static var blue: Color { Color() }
  public static var purple: Color { Color() }
  public static var pink: Color { Color() }
  public static var gray: Color { Color() }
  public static var white: Color { Color() }
  public static var clear: Color { Color() }
}

public struct HierarchicalShapeStyle: ShapeStyle {}

extension ShapeStyle where Self == HierarchicalShapeStyle {
  public static var primary: Self { Self() }
  public static var secondary: Self { Self() }
  public static var tertiary: Self { Self() }
}

public struct Material: ShapeStyle {}

@available(watchOS 10, *)
extension ShapeStyle where Self == Material {
  public static var regularMaterial: Self { Self() }
  public static var thinMaterial: Self { Self() }
}

public protocol Shape: Sendable, View {}

public struct Circle {
  public init() {}
}

extension Circle: Shape, PrimitiveWrapper {
  public typealias Body = Never
  var primitive: Primitive { Primitive(.blank) }
}

public struct Capsule {
  public init() {}
}

extension Capsule: Shape, PrimitiveWrapper {
  public typealias Body = Never
  var primitive: Primitive { Primitive(.blank) }
}

public protocol PrimitiveButtonStyle {}
public struct PlainButtonStyle: PrimitiveButtonStyle {}
public struct BorderedButtonStyle: PrimitiveButtonStyle {}
public struct BorderedProminentButtonStyle: PrimitiveButtonStyle {}
@available(tvOS 17, *) public struct BorderlessButtonStyle: PrimitiveButtonStyle {}

extension PrimitiveButtonStyle where Self == PlainButtonStyle {
  public static var plain: Self { Self() }
}

extension PrimitiveButtonStyle where Self == BorderedButtonStyle {
  public static var bordered: Self { Self() }
}

extension PrimitiveButtonStyle where Self == BorderedProminentButtonStyle {
  public static var borderedProminent: Self { Self() }
}

@available(tvOS 17, *)
extension PrimitiveButtonStyle where Self == BorderlessButtonStyle {
  public static var borderless: Self { Self() }
}

public protocol ListStyle {}
public struct PlainListStyle: ListStyle {}

extension ListStyle where Self == PlainListStyle {
  public static var plain: Self { Self() }
}

public protocol PickerStyle {}
@available(watchOS, unavailable) public struct SegmentedPickerStyle: PickerStyle {}

@available(watchOS, unavailable)
extension PickerStyle where Self == SegmentedPickerStyle {
  public static var segmented: Self { Self() }
}
