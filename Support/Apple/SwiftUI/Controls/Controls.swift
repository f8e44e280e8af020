public struct ButtonRole: Equatable, Sendable {
  public static let destructive: Self = Self()
  public static let cancel: Self = Self()
}

public struct Button<Label: View> {
  let primitive: Primitive

  @preconcurrency public init(action: @escaping @MainActor () -> Void, @ViewBuilder label: () -> Label) {
    primitive = Primitive(.button(action), label())
  }

  @preconcurrency
  public init(role: ButtonRole?, action: @escaping @MainActor () -> Void, @ViewBuilder label: () -> Label) {
    self.init(action: action, label: label)
  }
}

extension Button where Label == Text {
  @preconcurrency
  public init(_ titleKey: LocalizedStringKey, role: ButtonRole? = nil, action: @escaping @MainActor () -> Void) {
    self.init(action: action) { Text(titleKey) }
  }

  @preconcurrency @_disfavoredOverload
  public init<S: StringProtocol>(_ title: S, role: ButtonRole? = nil, action: @escaping @MainActor () -> Void) {
    self.init(action: action) { Text(title) }
  }
}

extension Button where Label == SwiftUI.Label<Text, Image> {
  @preconcurrency
  public init(_ titleKey: LocalizedStringKey, systemImage: String, action: @escaping @MainActor () -> Void) {
    self.init(action: action) { Label(titleKey, systemImage: systemImage) }
  }
}

extension Button: View, PrimitiveWrapper {
  public typealias Body = Never
}

public struct TextField<Label: View> {
  let primitive: Primitive

  public init(_ titleKey: LocalizedStringKey, text: Binding<String>) where Label == Text {
    primitive = Primitive(.field(name: titleKey.string, text: text, isSecure: false))
  }
}

extension TextField: View, PrimitiveWrapper {
  public typealias Body = Never
}

public struct SecureField<Label: View> {
  let primitive: Primitive

  public init(_ titleKey: LocalizedStringKey, text: Binding<String>) where Label == Text {
    primitive = Primitive(.field(name: titleKey.string, text: text, isSecure: true))
  }
}

extension SecureField: View, PrimitiveWrapper {
  public typealias Body = Never
}

public struct Toggle<Label: View> {
  let primitive: Primitive

  public init(isOn: Binding<Bool>, @ViewBuilder label: () -> Label) { primitive = Primitive(.toggle(isOn), label()) }

  public init(_ titleKey: LocalizedStringKey, isOn: Binding<Bool>) where Label == Text {
    self.init(isOn: isOn) { Text(titleKey) }
  }
}

extension Toggle: View, PrimitiveWrapper {
  public typealias Body = Never
}

public struct Picker<Label: View, SelectionValue: Hashable, Content: View> {
  let primitive: Primitive

  public init(_ titleKey: LocalizedStringKey, selection: Binding<SelectionValue>, @ViewBuilder content: () -> Content)
  where Label == Text {
    primitive = Primitive(.picker(name: titleKey.string, selection: selection.erased), content())
  }
}

extension Picker: View, PrimitiveWrapper {
  public typealias Body = Never
}

protocol Tagged {
  @MainActor var tag: AnyHashable { get }
}

private struct TaggedView<Content: View> {
  let content: Content
  let tag: AnyHashable
}

extension TaggedView: View, PrimitiveView, TransparentGroup, Tagged {
  typealias Body = Never

  func expand(in node: Node) -> [Child] {
    node.tag = tag
    return [Child(content)]
  }
}

extension View {
  nonisolated public func tag<V: Hashable>(_ tag: V) -> some View { TaggedView(content: self, tag: tag) }
}
