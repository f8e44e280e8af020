import SwiftUI

/// How many queries are fetching, as for a spinner that stands for the whole app.
///
/// ```swift
/// @FetchingCount private var fetches
/// ```
@MainActor @propertyWrapper public struct FetchingCount: DynamicProperty {
  private let activity: Activity<Int>

  /// The count. Paused and debounced fetches are not in it.
  public var wrappedValue: Int { activity.observer.value }

  /// Counts the fetches that a filter picks, or all of them.
  public init(filter: QueryFilter? = nil, queryClient: QueryClient? = nil) {
    activity = Activity(of: .fetches, client: queryClient, idle: 0) { $0.fetchingCount(filter: filter) }
  }
}

/// How many mutations are unfinished, as for a badge that says "3 changes to send".
@MainActor @propertyWrapper public struct PendingMutationCount: DynamicProperty {
  private let activity: Activity<Int>

  /// The count. Queued and paused mutations are in it.
  public var wrappedValue: Int { activity.observer.value }

  /// Counts the mutations that a filter picks, or all of them.
  public init(filter: MutationFilter? = nil, queryClient: QueryClient? = nil) {
    activity = Activity(of: .mutations, client: queryClient, idle: 0) { $0.mutationCache.pendingCount(filter: filter) }
  }
}
