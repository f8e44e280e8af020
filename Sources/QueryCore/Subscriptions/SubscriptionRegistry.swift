/// An automatic fetch that an observer may want.
struct AutomaticFetch {
  let rule: RefetchTrigger.Rule
  let cause: FetchCause
  /// Whether a view is appearing, as opposed to a plain observer arriving.
  var isOfView: Bool = false
}

/// Knows which entries are observed, and fetches on their observers' behalf.
///
/// Every fetch that the app did not ask for by name starts here: on appearing, on a change of key, on a poll, and on a
/// return to the foreground or the network. An entry is kept for as long as it has a subscription.
final class SubscriptionRegistry {
  private let transition: Transition
  private let timers: TimerQueue
  private let device: DeviceState
  private let mailbox: Mailbox
  private let cache: Cache
  private let fetches: FetchScheduler
  private var observed: Set<Entry> = []

  init(
    transition: Transition, timers: TimerQueue, device: DeviceState, mailbox: Mailbox, cache: Cache,
    fetches: FetchScheduler
  ) {
    self.transition = transition
    self.timers = timers
    self.device = device
    self.mailbox = mailbox
    self.cache = cache
    self.fetches = fetches
  }

  // MARK: Arriving and leaving

  func attach(_ subscription: Subscription, to entry: Entry) {
    assert(subscription.entry == nil && entry.isCached, "A subscription is to one entry, which is in the cache.")
    let details = entry.details
    (subscription.entry, subscription.attachedAt) = (entry, transition.stamp())
    subscription.settings = entry.settings(of: subscription.source)
    subscription.index = details.subscriptions.count
    if subscription.index == 0 { observed.insert(entry) }
    details.subscriptions.append(subscription)
    fetches.didGainInterest(in: entry)
    cache.adopt(subscription.source, for: entry, mayFetch: subscription.settings.isEnabled)
    cache.publisher.restartPolling(of: subscription)
    cache.publisher.report(.observersChanged, of: entry)
  }

  func detach(_ subscription: Subscription) {
    guard let entry = subscription.entry.take() else { return }
    let details = entry.details
    assert(details.subscriptions[subscription.index] === subscription)
    let last = details.subscriptions.removeLast()
    if last !== subscription {
      last.index = subscription.index
      details.subscriptions[last.index] = last
    }
    transition.retire(subscription.receiver.take())
    timers.cancel(subscription)
    cache.publisher.report(.observersChanged, of: entry)
    guard details.subscriptions.isEmpty else { return }
    observed.remove(entry)
    (details.failureRendersUntil, details.refusesInitialData) = (.start, false)
    fetches.didLoseObservers(of: entry)
    cache.publisher.restartTimers(of: entry)
  }

  /// Gives a subscription to the entry that has taken the place of its own.
  func move(_ subscription: Subscription, to entry: Entry) {
    let receiver = subscription.receiver
    detach(subscription)
    subscription.receiver = receiver
    attach(subscription, to: entry)
  }

  /// Has every observer look its key up again, on the main actor.
  func keysDidChangeMeaning() {
    let receivers = observed.flatMap(\.subscriptions).compactMap(\.receiver)
    if !receivers.isEmpty { mailbox.post { for receiver in receivers { receiver.findEntryAgain() } } }
  }

  /// Takes new closures and options for the same key. Only a change that matters restarts anything.
  func update(_ subscription: Subscription, to source: FetchSource) {
    guard let entry = subscription.entry else { return }
    let (old, new) = (subscription.settings, entry.settings(of: source))
    transition.retire(subscription.source)
    (subscription.source, subscription.settings) = (source, new)
    cache.adopt(source, for: entry, mayFetch: new.isEnabled)
    guard new !== old else { return }
    // Each render chooses anew, and a choice that varies must not put the next poll off for ever.
    let keepsPace = new.polling == old.polling || (source.choice != nil && old.polling.isOn)
    if new.isEnabled != old.isEnabled || !keepsPace {
      cache.publisher.restartPolling(of: subscription)
    } else if new.staleTime != old.staleTime || new.polling != old.polling {
      cache.publisher.scheduleTimer(of: subscription)
    }
    if new.isEnabled && !old.isEnabled { consider(AutomaticFetch(rule: .ifStale, cause: .enabled), for: subscription) }
  }

  func setVisible(_ isVisible: Bool, _ subscription: Subscription) {
    subscription.isVisible = isVisible
    cache.publisher.restartPolling(of: subscription)
    guard let entry = subscription.entry else { return }
    if isVisible { fetches.didGainInterest(in: entry) }
    cache.publisher.report(.observersChanged, of: entry)
  }

  // MARK: Automatic fetches

  /// Fetches if the observer wants to, and nothing speaks against it.
  func consider(_ fetch: AutomaticFetch, for subscription: Subscription) {
    let settings = subscription.settings
    guard settings.isEnabled, let entry = subscription.entry else { return }
    let details = entry.details
    // A view would throw a failure from before its time straight at its boundary, even just after a retry.
    let wouldThrow = fetch.isOfView && settings.throwOnError.isOn && details.failure != nil
    let mustLoad = (entry.value == nil || wouldThrow) && fetch.cause == .appear
    guard mustLoad || fetch.rule != .never else { return }
    guard mustLoad || fetch.rule == .always || entry.expiry(after: settings.staleTime) <= transition.now else { return }
    let isQuiet = !entry.hasFetch && transition.now < details.quietUntil
    if isQuiet && details.failure != nil { return }
    // A parent that hides this view while loading would otherwise loop for ever.
    if fetch.isOfView && transition.now < details.failureRendersUntil { return }
    var debounce = fetch.cause == .keyChange ? settings.debounce : .zero
    // With no error to show for it, a screen must not go without its fetch. That waits for as long as the server asked.
    if isQuiet { debounce = max(debounce, details.quietUntil.interval(since: transition.now)) }
    fetches.request(FetchOrder(source: subscription.source, cause: fetch.cause, debounce: debounce), of: entry)
  }

  /// Lets the active observers of the entries that `isIncluded` picks respond to an event, on the main actor.
  func trigger(
    _ trigger: KeyPath<Settings, RefetchTrigger> & Sendable, cause: FetchCause,
    where isIncluded: (Entry) -> Bool = { _ in true }
  ) {
    let active = observed.filter(isIncluded).flatMap(\.subscriptions).filter(\.isActive)
    // The order of requests decides between copies of an entity, so it is not left to chance.
    let receivers = active.sorted { $0.attachedAt < $1.attachedAt }.compactMap(\.receiver)
    guard !receivers.isEmpty else { return }
    mailbox.post {
      for receiver in receivers { receiver.respond(to: trigger, cause: cause) }
    }
  }

  /// Polling has another pace in the background.
  func foregroundDidChange() {
    for subscription in observed.flatMap(\.subscriptions) where subscription.settings.needsTimer {
      cache.publisher.scheduleTimer(of: subscription)
    }
  }

  /// A poll is due, or the data has turned stale.
  func timerDidFire(for subscription: Subscription) {
    guard let entry = subscription.entry else { return }
    if subscription.nextPoll(isForeground: device.isForeground) <= transition.now {
      subscription.pollingSince = transition.now
      if device.isForeground || subscription.settings.polling.runsInBackground {
        consider(AutomaticFetch(rule: .always, cause: .poll), for: subscription)
      }
    }
    cache.publisher.publish(entry)
    cache.publisher.scheduleTimer(of: subscription)
  }
}
