import SwiftUI

/// The unfinished mutations, as for a list of the messages that are being sent.
///
/// ```swift
/// @PendingMutations(filter: .type(AddComment.self)) private var sending
///
/// var body: some View { ForEach(sending) { Text($0.parameter(of: AddComment.self) ?? "") } }
/// ```
@MainActor @propertyWrapper public struct PendingMutations: DynamicProperty {
  /// Compares all that can change in a mutation while it is pending.
  private struct Listing: Equatable {
    var mutations: [PendingMutation] = []

    static func == (lhs: Self, rhs: Self) -> Bool {
      lhs.mutations.elementsEqual(rhs.mutations) {
        ($0.id, $0.isPaused, $0.failureCount, $0.waitingFor) == ($1.id, $1.isPaused, $1.failureCount, $1.waitingFor)
      }
    }
  }

  private let activity: Activity<Listing>

  /// The mutations, oldest first. The view redraws when one comes, goes, pauses, resumes, fails a try or gets an id that
  /// it waited for.
  public var wrappedValue: [PendingMutation] { activity.observer.value.mutations }

  /// Lists the mutations that a filter picks, or all of them.
  public init(filter: MutationFilter? = nil, queryClient: QueryClient? = nil) {
    activity = Activity(of: .mutations, client: queryClient, idle: Listing()) {
      Listing(mutations: $0.mutationCache.pending(filter: filter))
    }
  }
}
