import SwiftUI

/// How many queries are fetching, as for a spinner that stands for the whole app.
///
/// ```swift
/// @FetchingCount private var fetches
/// ```
@MainActor @propertyWrapper public struct FetchingCount: DynamicProperty {
  private let activity: ActivityCount

  /// The count. Paused and debounced fetches are not in it.
  public var wrappedValue: Int { activity.observer.count }

  /// Counts the fetches that a filter picks, or all of them.
  public init(filter: QueryFilter? = nil, queryClient: QueryClient? = nil) {
    activity = ActivityCount(client: queryClient) { $0.fetchingCount(filter: filter) }
  }
}

/// How many mutations are unfinished, as for a badge that says "3 changes to send".
@MainActor @propertyWrapper public struct PendingMutationCount: DynamicProperty {
  private let activity: ActivityCount

  /// The count. Queued and paused mutations are in it.
  public var wrappedValue: Int { activity.observer.count }

  /// Counts the mutations that a filter picks, or all of them.
  public init(filter: MutationFilter? = nil, queryClient: QueryClient? = nil) {
    activity = ActivityCount(client: queryClient) { $0.mutationCache.pendingCount(filter: filter) }
  }
}

@MainActor private struct ActivityCount: @preconcurrency DynamicProperty {
  private let binding: ObserverBinding
  private let measure: @MainActor (QueryClient) -> Int

  init(client: QueryClient?, measure: @escaping @MainActor (QueryClient) -> Int) {
    self.measure = measure
    binding = ObserverBinding(client: client)
  }

  var observer: ActivityObserver {
    binding.observer { _, link in
      let observer = ActivityObserver()
      link.adopt(observer.tracker)
      return observer
    }
  }

  func update() { observer.render(client: binding.beginUpdate(), measure: measure) }
}
