/// The main-actor side of a subscription.
@MainActor protocol SubscriptionReceiver: AnyObject, Sendable {
  /// `client` tells this client's news from that of one which the observer has left.
  func receive(_ entry: EntrySnapshot, from client: ObjectIdentifier)

  /// Decides whether an event, such as the network's return, calls for a fetch. A trigger's condition is app code.
  func respond(to trigger: KeyPath<Settings, RefetchTrigger>, cause: FetchCause)

  /// The previous key's data, which it may be showing as a placeholder, has been taken away or has lost an edit.
  func previousDataDidChange()

  /// Its key may name another entry by now. It moves there, and does not fetch.
  func findEntryAgain()
}

/// An observer's place on one entry. Its timer is the earlier of its next poll and its data turning stale.
final class Subscription: Timed, @unchecked Sendable {  // Guarded by the engine's lock.
  /// Held until the subscription is detached, which releasing its `QueryObserver` does.
  var receiver: (any SubscriptionReceiver)?
  var entry: Entry?
  var source: FetchSource
  /// Those of its source, with any options that depend on the data.
  var settings: Settings
  var isVisible: Bool
  var attachedAt: Stamp = 0
  var pollingSince: Instant = .start
  /// Its index among the entry's subscriptions, so that leaving takes no search.
  var index: Int = 0

  init(receiver: any SubscriptionReceiver, source: FetchSource, isVisible: Bool) {
    self.receiver = receiver
    self.source = source
    settings = source.settings
    self.isVisible = isVisible
  }

  var isActive: Bool { isVisible && settings.isEnabled }

  func nextPoll(isForeground: Bool) -> Instant {
    let polling = settings.polling
    return isActive ? pollingSince + (isForeground ? polling.interval : polling.backgroundInterval) : .never
  }
}
