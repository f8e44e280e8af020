/// The running work that a view can follow.
package enum ActivityKind: Sendable { case fetches, mutations }

/// Work that waits for the main actor.
///
/// Components keep their own lists of what has changed, and only say here that there is news. The state is read when
/// the news is delivered, so a burst of changes costs one hop, and observers never see them out of order.
final class Mailbox {
  typealias Callback = @MainActor () -> Void

  /// Whether the current transition has anything for the main actor.
  var hasNews: Bool = false
  /// Whether a delivery is on its way there.
  var isHopScheduled: Bool = false

  private var callbacks: [Callback] = []
  /// Those who count running fetches and mutations.
  private var activityListeners: [ActivityKind: [Stamp: Callback]] = [:]
  private var changedActivities: Set<ActivityKind> = []

  /// Runs `callback` with the next delivery, after the observers have their state.
  func post(_ callback: @escaping Callback) {
    hasNews = true
    callbacks.append(callback)
  }

  /// A fetch or a mutation has started, paused or ended.
  func activityDidChange(_ kind: ActivityKind) {
    guard activityListeners[kind]?.isEmpty == false else { return }
    hasNews = true
    changedActivities.insert(kind)
  }

  /// Nil removes the listener.
  func setActivityListener(_ listener: Callback?, of kind: ActivityKind, id: Stamp) {
    activityListeners[kind, default: [:]][id] = listener
  }

  func takeCallbacks() -> [Callback] {
    defer { (callbacks, changedActivities) = ([], []) }
    guard !changedActivities.isEmpty else { return callbacks }
    return callbacks + changedActivities.compactMap { activityListeners[$0] }.flatMap(\.values)
  }
}
