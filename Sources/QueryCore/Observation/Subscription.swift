/// An observer's place on one entry. Its timer is the earlier of its next poll and its data turning stale.
final class Subscription: Timed, @unchecked Sendable {  // Guarded by the engine's lock.
  /// Held until the subscription is detached, which releasing its `QueryObserver` does.
  @exclusivity(unchecked) fileprivate(set) var receiver: ObserverCore?
  @exclusivity(unchecked) var entry: Entry?
  @exclusivity(unchecked) var source: FetchSource {
    didSet { needsTimer = source.settings.needsTimer }
  }
  /// A copy, as each write asks it of every subscription.
  @exclusivity(unchecked) private(set) var needsTimer: Bool
  @exclusivity(unchecked) var isVisible: Bool
  @exclusivity(unchecked) var pollingSince: Instant = .start
  /// Its index among the entry's subscriptions.
  @exclusivity(unchecked) fileprivate var slot: Int = 0

  init(receiver: ObserverCore, source: FetchSource, isVisible: Bool) {
    self.receiver = receiver
    self.source = source
    self.needsTimer = source.settings.needsTimer
    self.isVisible = isVisible
  }

  var isActive: Bool { isVisible && source.settings.isEnabled }

  override func fire(in state: inout EngineState) { state.timerFired(for: self) }

  fileprivate func nextPoll(isForeground: Bool) -> Instant {
    let polling: Settings.Polling = source.settings.polling
    return isActive ? pollingSince + (isForeground ? polling.interval : polling.backgroundInterval) : .never
  }
}

/// An automatic fetch that an observer may want.
struct Prompt {
  let rule: RefetchTrigger.Rule
  let cause: FetchCause
  /// Whether a view is appearing, as opposed to a plain observer arriving.
  var isOfView: Bool = false
}

extension EngineState {
  mutating func attach(_ subscription: Subscription, to entry: Entry) {
    let details: Entry.Details = entry.details
    subscription.entry = entry
    subscription.slot = details.subscriptions.count
    if details.subscriptions.isEmpty { observed.insert(entry) }
    details.subscriptions.append(subscription)
    details.fetch?.mayRetry = true
    setSource(subscription.source, of: entry)
    restartPolling(of: subscription)
    report(.observersChanged, entry)
  }

  mutating func detach(_ subscription: Subscription) {
    guard let entry: Entry = subscription.entry else { return }
    let details: Entry.Details = entry.details
    details.subscriptions.swapAt(subscription.slot, details.subscriptions.count - 1)
    details.subscriptions[subscription.slot].slot = subscription.slot
    details.subscriptions.removeLast()
    subscription.entry = nil
    effects.retire(subscription.receiver.take())
    timers.cancel(subscription)
    report(.observersChanged, entry)
    guard details.subscriptions.isEmpty else { return }
    observed.remove(entry)
    details.failureRendersUntil = .start
    details.wipedAt = 0
    abandonFetch(of: entry)
    restartTimers(of: entry)
  }

  /// Takes new closures and options for the same key. Only a change that matters restarts anything.
  mutating func update(_ subscription: Subscription, to source: FetchSource) {
    guard let entry: Entry = subscription.entry else { return }
    let (old, new): (Settings, Settings) = (subscription.source.settings, source.settings)
    effects.retire(subscription.source)
    subscription.source = source
    setSource(source, of: entry)
    if new.isEnabled != old.isEnabled || new.polling != old.polling {
      restartPolling(of: subscription)
    } else if new.staleTime != old.staleTime {
      schedule(subscription)
    }
    if new.isEnabled && !old.isEnabled { prompt(subscription, Prompt(rule: .ifStale, cause: .enabled)) }
  }

  mutating func setVisible(_ isVisible: Bool, _ subscription: Subscription) {
    subscription.isVisible = isVisible
    restartPolling(of: subscription)
    if let entry: Entry = subscription.entry { report(.observersChanged, entry) }
  }

  /// Fetches if the observer wants to, and nothing speaks against it.
  mutating func prompt(_ subscription: Subscription, _ prompt: Prompt) {
    let settings: Settings = subscription.source.settings
    guard settings.isEnabled, let entry: Entry = subscription.entry else { return }
    // A view would throw a failure from before its time straight at its boundary, even just after a retry.
    let wouldThrow: Bool = prompt.isOfView && settings.throwOnError.isOn && entry.details.failure != nil
    let mustLoad: Bool = prompt.cause == .appear && (entry.value == nil || wouldThrow)
    guard mustLoad || prompt.rule != .never else { return }
    guard mustLoad || prompt.rule == .always || entry.expiry(after: settings.staleTime) <= now else { return }
    let details: Entry.Details = entry.details
    if details.fetch == nil && now < details.quietUntil { return }
    // A parent that hides this view while loading would otherwise loop for ever.
    if prompt.isOfView && now < details.failureRendersUntil { return }
    let debounce: Interval = prompt.cause == .keyChange ? settings.debounce : .zero
    fetch(entry, FetchOrder(source: subscription.source, cause: prompt.cause, debounce: debounce))
  }

  mutating func schedule(_ subscription: Subscription) {
    let expiry: Instant = subscription.entry?.expiry(after: subscription.source.settings.staleTime) ?? .never
    let poll: Instant = subscription.nextPoll(isForeground: isForeground)
    timers.schedule(subscription, at: min(poll, expiry > now ? expiry : .never))
  }

  private mutating func restartPolling(of subscription: Subscription) {
    guard subscription.needsTimer, subscription.entry != nil else { return timers.cancel(subscription) }
    subscription.pollingSince = now
    schedule(subscription)
  }

  fileprivate mutating func timerFired(for subscription: Subscription) {
    guard let entry: Entry = subscription.entry else { return }
    if subscription.nextPoll(isForeground: isForeground) <= now {
      subscription.pollingSince = now
      if isForeground || subscription.source.settings.polling.runsInBackground {
        prompt(subscription, Prompt(rule: .always, cause: .poll))
      }
    }
    publish(entry)
    schedule(subscription)
  }
}
