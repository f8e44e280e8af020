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
  /// Whether two results of `editEnvironment` are the same, so that the views below hear of no change.
  var isSameEdit: ((EnvironmentValues, EnvironmentValues) -> Bool)?
  /// Updates the dynamic properties of the last expansion again.
  var updateProperties: ((Node) -> Void)?
  var preference: (key: ObjectIdentifier, value: Any)?
  /// Called after each pass with the serials of the outermost visible elements, and with none on removal.
  var didUpdate: (([Int]) -> Void)?

  private var view: any View
  private let layout: TypeLayout
  private var identity: Identity?
  private var placement: Child.Placement = .inline
  private var isBuilt: Bool = false
  /// Whether the subtree has an element, on screen or not.
  private var hasContent: Bool = false
  private var childEnvironment: EnvironmentValues = EnvironmentValues()

  init(_ view: any View, graph: Graph, parent: Node?) {
    self.view = view
    self.graph = graph
    self.parent = parent
    layout = .of(type(of: view))
    serial = graph.nextSerial()
    staleness = Staleness(scheduler: graph.scheduler, usesObservation: graph.usesObservation)
  }

  /// Brings this subtree up to date. Returns the serials of its outermost visible elements.
  func update(in context: Context) -> [Int] {
    evaluate(in: context.environment)

    var context = context
    context.environment = childEnvironment
    var isRowOffScreen = false
    if let element {
      if let rows = context.rows {
        isRowOffScreen = !graph.visibleRows.contains(rows.count)
        rows.count += 1
      }
      if case .list = element { context.rows = RowCounter() } else { context.rows = nil }
    }
    if isRowOffScreen { context.isVisible = false }
    isVisible = context.isVisible

    var members: [Int] = []
    hasContent = false
    for child in children {
      if isRowOffScreen && !child.isEvaluatedWhileHidden {
        child.conceal()
      } else if child.placement == .accessory {
        child.accompany(in: context, hasContent: hasContent, isShown: !members.isEmpty)
      } else {
        members += child.place(in: context)
        hasContent = hasContent || child.hasContent || !child.isBuilt
      }
    }
    if element != nil { (members, hasContent) = (isVisible ? [serial] : [], true) }
    didUpdate?(members)
    return members
  }

  private func evaluate(in newEnvironment: EnvironmentValues) {
    let hasNewEnvironment = !isBuilt || !environment.isIdentical(to: newEnvironment)
    environment = newEnvironment
    isBuilt = true
    let isStale = staleness.reset() || hasNewEnvironment && environmentReads.contains { $0(environment) }
    if isStale {
      reconcile(staleness.tracking { expand(view) })
    } else if hasNewEnvironment, !environmentReads.isEmpty, let updateProperties {
      // A change of any value in the environment updates the properties, though the body is not evaluated.
      (nextSlot, environmentReads) = (0, [])
      updateProperties(self)
    }
    guard isStale || hasNewEnvironment else { return }
    var edited = environment
    editEnvironment?(&edited)
    if hasNewEnvironment || isSameEdit?(childEnvironment, edited) != true { childEnvironment = edited }
  }

  private var isEvaluatedWhileHidden: Bool { isBuilt && !graph.modes.contains(.skipsHiddenViews) }

  private func place(in context: Context) -> [Int] {
    var context = context
    switch placement {
    case .inline, .accessory:
      break
    case .row:
      if !isBuilt, let rows = context.rows, rows.count >= graph.visibleRows.upperBound { return [] }
    case .hidden, .deferred:
      guard isEvaluatedWhileHidden || !isBuilt && placement == .hidden else {
        conceal()
        return []
      }
      context.isVisible = false
    }
    return update(in: context)
  }

  private func accompany(in context: Context, hasContent: Bool, isShown: Bool) {
    guard hasContent else { return conceal() }
    _ = update(in: Context(environment: context.environment, isVisible: context.isVisible && isShown))
  }

  private func expand<V: View>(_ view: V) -> [Child] {
    (nextSlot, environmentReads) = (0, [])
    if layout.isPrimitiveView, let primitive = view as? any PrimitiveView { return primitive.expand(in: self) }
    // A view whose body is empty by its type, as `EmptyView` is, is never evaluated.
    if V.staticCount() == 0 { return [] }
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

  /// Takes the subtree off the screen without evaluating it.
  func conceal() {
    for child in children { child.conceal() }
    isVisible = false
    didUpdate?([])
  }
}
