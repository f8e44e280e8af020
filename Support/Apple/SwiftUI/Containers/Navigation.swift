/// What a navigation stack shares with the links and destinations inside it.
@MainActor final class Navigator {
  struct Destination {
    weak var owner: Node?
    let build: (AnyHashable) -> (any View)?
  }

  var values: Binding<[AnyHashable]> = .constant([])
  /// Screens pushed by links that carry a view. They lie above those of `values`.
  let views: Location<[AnyView]>
  var destinations: [ObjectIdentifier: Destination] = [:]
  /// The nodes that show `values`, by depth.
  var screens: [Int: Staleness] = [:]

  init(in node: Node) { views = Location([], in: node) }

  func pop() {
    if views.value.isEmpty { _ = values.wrappedValue.popLast() } else { views.set(views.value.dropLast()) }
  }

  func expand(root: any View) -> [Child] {
    let pushed: [any View] = values.wrappedValue.enumerated().map { screen(for: $1, depth: $0).id($1) } + views.value
    let pop: @MainActor () -> Void = { [weak self] in self?.pop() }
    let screens: [any View] =
      [root] + pushed.map { Primitive(.back(pop), $0).environment(\.dismiss, DismissAction(action: pop)) }
    return screens.enumerated().map { Child($1, placement: $0 == pushed.count ? .inline : .hidden) }
  }

  private func screen(for value: AnyHashable, depth: Int) -> Primitive {
    Primitive { [unowned self] node in
      screens[depth] = node.staleness
      if let view = destinations[ObjectIdentifier(type(of: value.base))]?.build(value) {
        return [Child(view)]
      }
      node.graph.scheduler.report("No navigationDestination for \(type(of: value.base))")
      return []
    }
  }
}

extension EnvironmentValues {
  private enum NavigatorKey: EnvironmentKey {
    static let defaultValue: Navigator? = nil
  }

  var navigator: Navigator? {
    get { self[NavigatorKey.self] }
    set { self[NavigatorKey.self] = newValue }
  }
}

public struct NavigationPath: Equatable {
  fileprivate var values: [AnyHashable] = []

  public init() {}
  public var count: Int { values.count }
  public var isEmpty: Bool { values.isEmpty }
  public mutating func append<V: Hashable>(_ value: V) { values.append(value) }
  public mutating func removeLast(_ k: Int = 1) { values.removeLast(k) }
}

public struct NavigationStack<Data, Root: View> {
  private let values: Binding<[AnyHashable]>?
  private let root: Root

  public init(@ViewBuilder root: () -> Root) where Data == NavigationPath {
    values = nil
    self.root = root()
  }

  public init(path: Binding<NavigationPath>, @ViewBuilder root: () -> Root) where Data == NavigationPath {
    values = path.values
    self.root = root()
  }

  public init(path: Binding<Data>, @ViewBuilder root: () -> Root)
  where Data: MutableCollection & RandomAccessCollection & RangeReplaceableCollection, Data.Element: Hashable {
    values = Binding(
      get: { path.wrappedValue.map { AnyHashable($0) } },
      set: { path.wrappedValue = Data($0.compactMap { $0.base as? Data.Element }) })
    self.root = root()
  }
}

extension NavigationStack: View, PrimitiveView {
  public typealias Body = Never

  func expand(in node: Node) -> [Child] {
    let ownValues = node.state { Location<[AnyHashable]>([], in: node) }
    let navigator = node.state { Navigator(in: node) }
    navigator.values = values ?? ownValues.binding
    node.element = .stack(.vertical)
    node.editEnvironment = { $0.navigator = navigator }
    return navigator.expand(root: root)
  }
}

public struct NavigationLink<Label: View, Destination: View> {
  private let label: Label
  private let push: @MainActor (Navigator) -> Void

  public init(@ViewBuilder destination: () -> Destination, @ViewBuilder label: () -> Label) {
    let screen = Handoff(AnyView(destination()))
    self.label = label()
    push = { $0.views.set($0.views.value + [screen.value]) }
  }

  public init<P: Hashable>(value: P?, @ViewBuilder label: () -> Label) where Destination == Never {
    let pushed = Handoff<[AnyHashable]>(value.map { [$0] } ?? [])
    self.label = label()
    push = { $0.values.wrappedValue += pushed.value }
  }
}

extension NavigationLink where Label == Text {
  public init(_ titleKey: LocalizedStringKey, @ViewBuilder destination: () -> Destination) {
    self.init(destination: destination) { Text(titleKey) }
  }

  public init<P: Hashable>(_ titleKey: LocalizedStringKey, value: P?) where Destination == Never {
    self.init(value: value) { Text(titleKey) }
  }

  @_disfavoredOverload public init<S: StringProtocol, P: Hashable>(_ title: S, value: P?) where Destination == Never {
    self.init(value: value) { Text(title) }
  }
}

extension NavigationLink: View, PrimitiveView {
  public typealias Body = Never

  func expand(in node: Node) -> [Child] {
    let navigator = node.read(\.navigator)
    node.element = .link { [push] in navigator.map(push) }
    return [Child(label)]
  }
}

extension View {
  /// Of two destinations for one type, the one nearer the root wins.
  nonisolated public func navigationDestination<D: Hashable, C: View>(
    for data: D.Type, @ViewBuilder destination: @escaping (D) -> C
  ) -> some View {
    let build: (AnyHashable) -> (any View)? = { ($0.base as? D).map(destination) }
    return configured(with: (type: ObjectIdentifier(data), build: build)) { input, node in
      guard let navigator = node.read(\.navigator),
        navigator.destinations[input.type]?.owner ?? node === node
      else { return }
      navigator.destinations[input.type] = Navigator.Destination(owner: node, build: input.build)
      for screen in navigator.screens.values { screen.setWithinPass() }
    }
  }

  nonisolated public func navigationTitle(_ titleKey: LocalizedStringKey) -> some View {
    navigationTitle(titleKey.string)
  }

  @_disfavoredOverload nonisolated public func navigationTitle<S: StringProtocol>(_ title: S) -> some View {
    accompanied(by: Primitive(.title(String(title))))
  }
}
