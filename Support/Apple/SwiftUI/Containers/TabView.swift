/// Which tab is selected. Without a binding, that is the first one until the user chooses.
private struct TabSelection {
  let selected: AnyHashable?
  let first: Memo<AnyHashable?>
  let select: (AnyHashable) -> Void
}

extension EnvironmentValues {
  private enum TabSelectionKey: EnvironmentKey {
    static var defaultValue: TabSelection? { nil }
  }

  fileprivate var tabSelection: TabSelection? {
    get { self[TabSelectionKey.self] }
    set { self[TabSelectionKey.self] = newValue }
  }
}

public struct TabView<SelectionValue: Hashable, Content: View> {
  private let selection: Binding<AnyHashable>?
  private let content: Content

  public init(selection: Binding<SelectionValue>?, @ViewBuilder content: () -> Content) {
    self.selection = selection?.erased
    self.content = content()
  }

  public init(@ViewBuilder content: () -> Content) where SelectionValue == Int {
    self.init(selection: nil, content: content)
  }
}

extension TabView: View, PrimitiveView {
  public typealias Body = Never

  func expand(in node: Node) -> [Child] {
    let own = node.state { Location<AnyHashable?>(nil, in: node) }
    let tabs = TabSelection(
      selected: selection?.wrappedValue ?? own.value, first: node.state { Memo(nil) },
      select: { [selection] tag in
        if let selection { selection.wrappedValue = tag } else { own.set(tag) }
      })
    node.element = .stack(.vertical)
    node.editEnvironment = { $0.tabSelection = tabs }
    return [Child(content)]
  }
}

extension View {
  /// A tab is built when first selected, and keeps its state while hidden.
  nonisolated public func tabItem<V: View>(@ViewBuilder _ label: () -> V) -> some View {
    Primitive(with: (content: self, label: label())) { tab, node in
      guard let tabs = node.read(\.tabSelection) else { return [Child(tab.content)] }
      let tag: AnyHashable = (tab.content as? any Tagged)?.tag ?? node.parent?.tag ?? AnyHashable(node.serial)
      if tabs.first.value == nil { tabs.first.value = tag }
      let isSelected = (tabs.selected ?? tabs.first.value) == tag
      return [
        Child(tab.content, placement: isSelected ? .inline : .deferred),
        Child(Primitive(.tab(isSelected: isSelected, select: { tabs.select(tag) }), tab.label)),
      ]
    }
  }
}
