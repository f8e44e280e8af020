public struct Animation: Equatable, Sendable {
  public static let `default`: Animation = Animation()
  public static let easeInOut: Animation = Animation()
}

/// How a change is to be shown. Changes under different transactions are not rendered together.
enum Transaction {
  case plain, animated

  /// Only the main actor's changes are animated.
  static var current: Transaction {
    get { MainThread.isCurrent ? MainActor.assumeIsolated { onMain } : .plain }
    set { if MainThread.isCurrent { MainActor.assumeIsolated { onMain = newValue } } }
  }

  @MainActor private static var onMain: Transaction = .plain
}

public func withAnimation<Result>(_ animation: Animation? = .default, _ body: () throws -> Result) rethrows -> Result {
  let outer = Transaction.current
  Transaction.current = animation == nil ? .plain : .animated
  defer { Transaction.current = outer }
  return try body()
}

extension View {
  /// Without layout to confine it, the animation covers the rest of the pass.
  nonisolated public func animation<V: Equatable>(_ animation: Animation?, value: V) -> some View {
    configured(with: value) { value, node in
      let last = node.state { Memo(value) }
      if last.value != value && animation != nil { node.graph.isAnimatedPass = true }
      last.value = value
    }
  }
}
