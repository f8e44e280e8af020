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

  /// What SwiftUI may do, on some systems or in some containers.
  package enum Mode: Sendable {
    /// Hidden tabs, covered screens and the insides of rows that scrolled away are not evaluated until they return.
    case skipsHiddenViews
    /// The closures that make a lazy stack's rows run off the main thread, as they can on iOS 26.
    case buildsRowsOffMain
  }

  private static let passLimit: Int = 100

  package private(set) var root: Node?
  package private(set) var passCount: Int = 0
  package internal(set) var bodyCounts: [ObjectIdentifier: Int] = [:]
  package var problems: [String] { scheduler.problems }
  package var visibleRows: Range<Int> { didSet { scheduler.request() } }

  let appearance: Appearance
  let modes: Set<Mode>
  let usesObservation: Bool
  let scheduler: Scheduler = Scheduler()
  var isAnimatedPass: Bool = false
  private let environment: EnvironmentValues = EnvironmentValues()
  private var actions: [() -> Void] = []
  private var lateActions: [() -> Void] = []
  private var animationEnds: [() -> Void] = []
  /// Removed nodes keep their state until their callbacks have run.
  private var retired: [Node] = []
  private var lastSerial: Int = 0
  private var isRendering: Bool = false

  package init(usesObservation: Bool, appearance: Appearance, modes: Set<Mode>, visibleRows: Range<Int>) {
    self.modes = modes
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
      let transactions = scheduler.takePending()
      guard !transactions.isEmpty else { return }
      isAnimatedPass = transactions.contains(.animated)
      passCount += 1
      scheduler.updating { _ = root?.update(in: Node.Context(environment: environment)) }
      let due = actions + lateActions
      (actions, lateActions) = ([], [])
      for action in due { action() }
      if isAnimatedPass { animationEnds.append { [retired] in withExtendedLifetime(retired) {} } }
      retired = []
    }
    if !scheduler.takePending().isEmpty { scheduler.report("The views still change after \(Self.passLimit) passes") }
  }

  /// Ends the running animations. Returns whether there were any.
  package func finishAnimations() -> Bool {
    let due = animationEnds
    animationEnds = []
    for action in due { action() }
    return !due.isEmpty
  }

  func nextSerial() -> Int {
    lastSerial += 1
    return lastSerial
  }

  func afterPass(late: Bool = false, _ action: @escaping () -> Void) {
    if late { lateActions.append(action) } else { actions.append(action) }
  }

  /// A view that leaves with an animation is gone only when that ends.
  func afterRemoval(late: Bool, _ action: @escaping () -> Void) {
    if isAnimatedPass { animationEnds.append(action) } else { afterPass(late: late, action) }
  }

  func retire(_ node: Node) {
    node.conceal()
    retired.append(node)
  }
}
