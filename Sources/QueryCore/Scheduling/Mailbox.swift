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
  private var activityListeners: [Stamp: Callback] = [:]
  private var hasActivityChanged: Bool = false

  /// Runs `callback` with the next delivery, after the observers have their state.
  func post(_ callback: @escaping Callback) {
    hasNews = true
    callbacks.append(callback)
  }

  /// A fetch or a mutation has started, paused or ended.
  func activityDidChange() {
    guard !activityListeners.isEmpty else { return }
    hasNews = true
    hasActivityChanged = true
  }

  /// Nil removes the listener.
  func setActivityListener(_ listener: Callback?, id: Stamp) { activityListeners[id] = listener }

  func takeCallbacks() -> [Callback] {
    defer { (callbacks, hasActivityChanged) = ([], false) }
    return hasActivityChanged ? callbacks + activityListeners.values : callbacks
  }
}
