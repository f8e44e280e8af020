import SwiftUI

/// Keeps a view up to date with a measure of its client's running work.
@MainActor struct Activity<Value: Equatable>: @preconcurrency DynamicProperty {
  private let binding: ObserverBinding
  private let kind: ActivityKind
  private let idle: Value
  private let measure: @MainActor (QueryClient) -> Value

  init(of kind: ActivityKind, client: QueryClient?, idle: Value, measure: @escaping @MainActor (QueryClient) -> Value) {
    self.kind = kind
    self.idle = idle
    self.measure = measure
    binding = ObserverBinding(client: client)
  }

  var observer: ActivityObserver<Value> {
    binding.observer { _, link in
      let observer = ActivityObserver(of: kind, idle: idle)
      link.adopt(observer.tracker)
      return observer
    }
  }

  func update() { observer.render(client: binding.beginUpdate(), measure: measure) }
}
