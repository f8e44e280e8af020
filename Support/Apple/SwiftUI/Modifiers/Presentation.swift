// swift-format-ignore-file: AmbiguousTrailingClosureOverload

extension View {
  nonisolated public func overlay<V: View>(alignment: Alignment = .center, @ViewBuilder content: () -> V) -> some View {
    accompanied(by: content())
  }

  nonisolated public func background<V: View>(alignment: Alignment = .center, @ViewBuilder content: () -> V)
    -> some View
  {
    accompanied(by: content())
  }

  nonisolated public func safeAreaInset<V: View>(edge: VerticalEdge, @ViewBuilder content: () -> V) -> some View {
    accompanied(by: content())
  }

  @available(tvOS, unavailable)
  nonisolated public func swipeActions<T: View>(allowsFullSwipe: Bool = true, @ViewBuilder content: () -> T)
    -> some View
  {
    accompanied(by: Primitive(.stack(.horizontal), content()))
  }

  nonisolated public func searchable(text: Binding<String>, prompt: Text? = nil) -> some View {
    accompanied(by: Primitive(.field(name: prompt?.string ?? "Search", text: text, isSecure: false)))
  }

  nonisolated public func searchable(text: Binding<String>, prompt: LocalizedStringKey) -> some View {
    searchable(text: text, prompt: Text(prompt))
  }

  nonisolated public func sheet<Content: View>(
    isPresented: Binding<Bool>, onDismiss: (() -> Void)? = nil, @ViewBuilder content: @escaping () -> Content
  ) -> some View {
    presenting(
      id: { isPresented.wrappedValue ? 0 : nil }, dismiss: { isPresented.wrappedValue = false },
      content: { content().onDisappear(perform: onDismiss) })
  }

  nonisolated public func sheet<Item: Identifiable, Content: View>(
    item: Binding<Item?>, onDismiss: (() -> Void)? = nil, @ViewBuilder content: @escaping (Item) -> Content
  ) -> some View {
    presenting(
      id: { item.wrappedValue.map { AnyHashable($0.id) } }, dismiss: { item.wrappedValue = nil },
      content: { item.wrappedValue.map(content).onDisappear(perform: onDismiss) })
  }

  nonisolated private func presenting(
    id: @escaping () -> AnyHashable?, dismiss: @escaping () -> Void, content: @escaping () -> any View
  ) -> Decorated<Self> {
    decorated(with: (id: id, dismiss: dismiss, content: content)) { presenter, sheet, _ in
      guard let id = sheet.id() else { return [Child(presenter)] }
      let dismiss: @MainActor () -> Void = { sheet.dismiss() }
      let presented = Primitive(.sheet(dismiss: dismiss), sheet.content())
        .environment(\.dismiss, DismissAction(action: dismiss)).environment(\.navigator, nil)
      return [Child(presenter), Child(presented, id: [id], placement: .accessory)]
    }
  }

  nonisolated public func toolbar<Content: View>(@ViewBuilder content: () -> Content) -> some View {
    accompanied(by: Primitive(.stack(.horizontal), content()))
  }

  nonisolated public func toolbar<Content: ToolbarContent>(@ToolbarContentBuilder content: () -> Content) -> some View {
    let items = Primitive(with: content()) { content, _ in toolbarViews(of: content).map { Child($0) } }
    return accompanied(by: Primitive(.stack(.horizontal), items))
  }
}

@MainActor @preconcurrency public protocol ToolbarContent {}

private protocol ToolbarPart {
  @MainActor var views: [any View] { get }
}

@MainActor private func toolbarViews(of content: Any) -> [any View] { (content as? any ToolbarPart)?.views ?? [] }

private struct ToolbarParts {
  let parts: [Any]
}

extension ToolbarParts: ToolbarContent, ToolbarPart {
  var views: [any View] { parts.flatMap(toolbarViews) }
}

@resultBuilder public struct ToolbarContentBuilder {
  public static func buildBlock<each Content: ToolbarContent>(_ content: repeat each Content) -> some ToolbarContent {
    var parts: [Any] = []
    for part in repeat each content { parts.append(part) }
    return ToolbarParts(parts: parts)
  }
}

public struct ToolbarItem<ID, Content: View> {
  private let content: Content

  public init(placement: ToolbarItemPlacement = .automatic, @ViewBuilder content: () -> Content) where ID == Void {
    self.content = content()
  }
}

extension ToolbarItem: ToolbarContent, ToolbarPart {
  fileprivate var views: [any View] { [content] }
}

public struct ToolbarItemPlacement: Sendable {
  public static let automatic: Self = Self()
  public static let primaryAction: Self = Self()
  public static let confirmationAction: Self = Self()
  public static let cancellationAction: Self = Self()
  public static let destructiveAction: Self = Self()
}
