/// One view identity: its state, and its place in the tree.
@MainActor package final class Node {
  /// What a node's ancestors decide for it during a pass.
  struct Context {
    var environment: EnvironmentValues
    var isVisible: Bool = true
    /// Set while the next element would be a row of a list.
    var rows: RowCounter?
  }

  final class RowCounter {
    var count: Int = 0
  }

  private struct Identity: Hashable {
    let id: AnyHashable
    let type: ObjectIdentifier
  }

  package private(set) var children: [Node] = []
  package private(set) var isVisible: Bool = false
  package internal(set) var element: Element?
  package internal(set) var tag: AnyHashable?
  package internal(set) var refresh: (() -> Refresh)?
  package internal(set) var submit: (() -> Void)?
  package var isEnabled: Bool { environment.isEnabled }

  unowned let graph: Graph
  let serial: Int
  let staleness: Staleness
  private(set) weak var parent: Node?
  private(set) var environment: EnvironmentValues = EnvironmentValues()
  /// The state of dynamic properties and primitives, in the order in which they ask for it.
  var storage: [AnyObject] = []
  var nextSlot: Int = 0
  /// Each says whether a value that the last expansion read differs in a new environment.
  var environmentReads: [(EnvironmentValues) -> Bool] = []
  var editEnvironment: ((inout EnvironmentValues) -> Void)?
  var preference: (key: ObjectIdentifier, value: Any)?
  /// Called after each pass with the serials of the outermost visible elements, and with none on removal.
  var didUpdate: (([Int]) -> Void)?

  private var view: any View
  private let layout: TypeLayout
  private var identity: Identity?
  private var placement: Child.Placement = .inline
  private var isBuilt: Bool = false
  private var childEnvironment: EnvironmentValues = EnvironmentValues()

  init(_ view: any View, graph: Graph, parent: Node?) {
    self.view = view
    self.graph = graph
    self.parent = parent
    layout = .of(type(of: view))
    serial = graph.nextSerial()
    staleness = Staleness(scheduler: graph.scheduler)
  }

  /// Brings this subtree up to date. Returns the serials of its outermost visible elements.
  func update(in context: Context) -> [Int] {
    let hasNewEnvironment = !isBuilt || !environment.isIdentical(to: context.environment)
    environment = context.environment
    let isStale = staleness.reset() || hasNewEnvironment && environmentReads.contains { $0(environment) }
    if isStale { reconcile(graph.tracking(self) { expand(view) }) }
    if isStale || hasNewEnvironment {
      childEnvironment = environment
      editEnvironment?(&childEnvironment)
    }
    isBuilt = true

    var context = context
    context.environment = childEnvironment
    if let element {
      if let rows = context.rows {
        context.isVisible = context.isVisible && graph.visibleRows.contains(rows.count)
        rows.count += 1
      }
      if case .list = element { context.rows = RowCounter() } else { context.rows = nil }
    }
    isVisible = context.isVisible

    var members: [Int] = []
    for child in children { members += child.place(in: context, hasContentBefore: !members.isEmpty) }
    if element != nil { members = isVisible ? [serial] : [] }
    didUpdate?(members)
    return members
  }

  private func place(in context: Context, hasContentBefore: Bool) -> [Int] {
    var context = context
    switch placement {
    case .inline:
      break
    case .row:
      if !isBuilt, let rows = context.rows, rows.count >= graph.visibleRows.upperBound { return [] }
    case .hidden, .deferred:
      if !isBuilt && placement == .deferred { return [] }
      context.isVisible = false
    case .accessory:
      context.isVisible = context.isVisible && hasContentBefore
      context.rows = nil
      _ = update(in: context)
      return []
    }
    return update(in: context)
  }

  private func expand<V: View>(_ view: V) -> [Child] {
    nextSlot = 0
    environmentReads = []
    if layout.isPrimitiveView, let primitive = view as? any PrimitiveView { return primitive.expand(in: self) }
    graph.bodyCounts[ObjectIdentifier(V.self), default: 0] += 1
    return [Child(installed(view).body)]
  }

  private func reconcile(_ declared: [Child]) {
    var previous: [Identity?: Node] = Dictionary(children.map { ($0.identity, $0) }) { first, _ in first }
    var seen: Set<Identity> = []
    let former = children
    children = declared.enumerated().compactMap { position, child in
      let identity = Identity(id: child.id ?? position as AnyHashable, type: .init(type(of: child.view)))
      guard seen.insert(identity).inserted else {
        graph.scheduler.report("The ID \(identity.id) occurs more than once in a ForEach")
        return nil
      }
      let kept = previous.removeValue(forKey: identity)
      kept?.receive(child.view)
      let node = kept ?? Node(child.view, graph: graph, parent: self)
      node.identity = identity
      node.placement = child.placement
      return node
    }
    for node in former where previous[node.identity] != nil { graph.retire(node) }
  }

  func receive<V: View>(_ newView: V) {
    if !layout.isPrimitiveView, let current = view as? V, TypeLayout.isSame(current, newView) { return }
    view = newView
    staleness.setWithinPass()
  }

  func tearDown() {
    for child in children { child.tearDown() }
    isVisible = false
    didUpdate?([])
  }
}
