/// A tree of views, kept up to date in passes. Lifecycle callbacks run between passes.
@MainActor package final class Graph {
  /// What `onAppear` and `onDisappear` do when their content swaps one view for another. Accounts differ.
  package enum Appearance: CaseIterable, Sendable {
    /// Nothing, as long as some content stays.
    case merged
    /// The new view appears, then the old one disappears.
    case incomingFirst
    /// The old view disappears, then the new one appears.
    case outgoingFirst
  }

  private static let passLimit: Int = 100

  package private(set) var root: Node?
  package private(set) var passCount: Int = 0
  package internal(set) var bodyCounts: [ObjectIdentifier: Int] = [:]
  package var problems: [String] { scheduler.problems }
  package var visibleRows: Range<Int> { didSet { scheduler.request() } }

  let appearance: Appearance
  let scheduler: Scheduler = Scheduler()
  private let usesObservation: Bool
  private let environment: EnvironmentValues = EnvironmentValues()
  private var actions: [() -> Void] = []
  private var lateActions: [() -> Void] = []
  /// Removed nodes keep their state until their callbacks have run.
  private var retired: [Node] = []
  private var lastSerial: Int = 0
  private var isRendering: Bool = false

  package init(usesObservation: Bool, appearance: Appearance, visibleRows: Range<Int>) {
    self.usesObservation = usesObservation
    self.appearance = appearance
    self.visibleRows = visibleRows
    scheduler.renders { [weak self] in self?.render() }
  }

  /// Shows `view`. One of the same type as the last keeps its state.
  package func setRoot(_ view: some View) {
    let view = AnyView(view)
    if let root { root.receive(view) } else { root = Node(view, graph: self, parent: nil) }
    scheduler.request()
  }

  package func render() {
    guard !isRendering else { return }
    isRendering = true
    defer { isRendering = false }
    for _ in 0..<Self.passLimit {
      guard scheduler.takeRequest() else { return }
      passCount += 1
      scheduler.updating { _ = root?.update(in: Node.Context(environment: environment)) }
      let due = actions + lateActions
      (actions, lateActions) = ([], [])
      for action in due { action() }
      retired = []
    }
    if scheduler.takeRequest() { scheduler.report("The views still change after \(Self.passLimit) passes") }
  }

  func nextSerial() -> Int {
    lastSerial += 1
    return lastSerial
  }

  func afterPass(late: Bool = false, _ action: @escaping () -> Void) {
    if late { lateActions.append(action) } else { actions.append(action) }
  }

  func retire(_ node: Node) {
    node.tearDown()
    retired.append(node)
  }

  func tracking(_ node: Node, _ expand: () -> [Child]) -> [Child] {
    guard usesObservation, #available(iOS 17, macOS 14, tvOS 17, watchOS 10, *) else { return expand() }
    let onChange = node.staleness.observationCallback()
    return withObservationTracking(expand, onChange: onChange)
  }
}
