import SwiftUI

/// Shows views without a screen, for tests, the demo and benchmarks.
///
/// Like SwiftUI, it renders by itself in a later turn of the main actor after a change. Reading the screen or
/// acting on it renders first.
@MainActor package final class ViewHost {
  package typealias Appearance = Graph.Appearance
  package typealias Mode = Graph.Mode

  let graph: Graph

  /// - Parameters:
  ///   - usesObservation: With `false`, bodies are not tracked by Observation, as on iOS 16.
  ///   - modes: What else SwiftUI may do, and a test wants to survive.
  ///   - visibleRows: The rows of every lazy list that are on screen.
  package init(
    usesObservation: Bool = true, appearance: Appearance = .merged, modes: Set<Mode> = [],
    visibleRows: Range<Int> = 0..<Int.max,
    @ViewBuilder content: () -> some View
  ) {
    graph = Graph(usesObservation: usesObservation, appearance: appearance, modes: modes, visibleRows: visibleRows)
    show(content)
  }

  package convenience init(app: some App, usesObservation: Bool = true, visibleRows: Range<Int> = 0..<Int.max) {
    self.init(usesObservation: usesObservation, visibleRows: visibleRows) { app.rootView }
  }

  /// Replaces the root view, as a parent would: one of the same type keeps its state.
  package func show(@ViewBuilder _ content: () -> some View) {
    graph.setRoot(content())
    render()
  }

  /// Removes every view, with the callbacks that this causes.
  package func close() { show {} }

  package func render() { graph.render() }

  /// Renders, starts the tasks that views have made and awaits `work`, until a round changes no view and no
  /// animation is left.
  ///
  /// Pass whatever waits for the app's own work, such as a test client's `settle`.
  package func settle(_ work: () async -> Void = {}) async {
    var quietRounds = 0
    // The second quiet round lets a task that `work` resumed reach the main actor.
    while quietRounds < 2 {
      let passCount = graph.passCount
      render()
      await Task { @MainActor in }.value
      await work()
      render()
      quietRounds = graph.passCount == passCount ? quietRounds + 1 : 0
      if quietRounds == 2 && graph.finishAnimations() { quietRounds = 0 }
    }
  }

  /// The screen, one element a line: `# title`, `## header`, `[button]`, `link >`, `field: <text>`, `[x] toggle`,
  /// `(image)`, `(loading)`, and `*selected* | other` for pickers and tabs. A sheet hides what is under it.
  package var lines: [String] {
    var titles: [String] = []
    var tabs: [(name: String, isSelected: Bool)] = []
    let items = frontmostItems
    for item in items.flatMap(\.selfAndDescendants) {
      if case .title(let title) = item.element { titles.append("# \(title)") }
      if case .tab(let isSelected, _) = item.element { tabs.append((item.label, isSelected)) }
    }
    return titles.prefix(1) + items.flatMap(\.lines) + (tabs.isEmpty ? [] : [ScreenItem.choices(tabs)])
  }

  package var text: String { lines.joined(separator: "\n") }

  /// What SwiftUI would warn about, such as publishing during a view update. A test expects none.
  package var problems: [String] { graph.problems }

  /// How often views of this type have evaluated their `body`.
  package func bodyCount(of type: (some View).Type) -> Int {
    render()
    return graph.bodyCounts[ObjectIdentifier(type)] ?? 0
  }

  var frontmostItems: [ScreenItem] {
    render()
    let items = graph.root.map { ScreenItem.items(under: $0) } ?? []
    let sheet = items.flatMap(\.selfAndDescendants).last {
      if case .sheet = $0.element { true } else { false }
    }
    return sheet.map { [$0] } ?? items
  }
}
