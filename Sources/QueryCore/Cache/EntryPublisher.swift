/// Tells everyone else of an entry's changes: its observers and their timers, the cache's listeners, and the archive.
final class EntryPublisher {
  /// An entry's state, and who is to receive it.
  struct News {
    /// It comes along so that it is not released under the lock.
    let entry: Entry
    let snapshot: EntrySnapshot
    let receivers: [any SubscriptionReceiver]

    fileprivate init(of entry: Entry, snapshot: EntrySnapshot) {
      self.entry = entry
      self.snapshot = snapshot
      receivers = entry.subscriptions.compactMap { $0.receiver }
    }
  }

  private let transition: Transition
  private let timers: TimerQueue
  private let device: DeviceState
  private let mailbox: Mailbox
  private let events: EventHub
  private let journal: Journal
  private let settings: SettingsCache
  private var undelivered: [Entry] = []
  /// How many of those are from earlier transitions.
  private var earlierCount: Int = 0
  /// States that another thread has made ready to show, so that the main one need not.
  private var prepared: [Entry: EntrySnapshot] = [:]

  init(
    transition: Transition, timers: TimerQueue, device: DeviceState, mailbox: Mailbox, events: EventHub,
    journal: Journal, settings: SettingsCache
  ) {
    self.transition = transition
    self.timers = timers
    self.device = device
    self.mailbox = mailbox
    self.events = events
    self.journal = journal
    self.settings = settings
  }

  // MARK: Observers

  /// Notes that the entry's observers have news.
  func publish(_ entry: Entry) {
    guard entry.isObserved else { return }
    mailbox.hasNews = true
    if !entry.details.awaitsDelivery { undelivered.append(entry) }
    entry.details.awaitsDelivery = true
  }

  /// Takes this transition's news for the calling thread to prepare, if it may and any entry has edits or many pages.
  ///
  /// That keeps the work off the main actor, which sees the news only once ``post(_:)`` gives it back.
  func endTransition(mayPrepare: Bool) -> [News]? {
    defer { earlierCount = undelivered.count }
    let needsWork = { (entry: Entry) in entry.details.overlay != nil || entry.parts.count > 8 }
    guard mayPrepare, undelivered[earlierCount...].contains(where: needsWork) else { return nil }
    defer { undelivered.removeSubrange(earlierCount...) }
    return undelivered[earlierCount...].map(takeNews)
  }

  func post(_ news: [News]) {
    mailbox.hasNews = true
    for item in news where item.snapshot.stamp > prepared[item.entry]?.stamp ?? 0 {
      transition.retire(prepared.updateValue(item.snapshot, forKey: item.entry))
    }
  }

  func takeNews() -> [News] {
    defer {
      undelivered.removeAll(keepingCapacity: undelivered.count < 64)
      earlierCount = 0
    }
    return prepared.isEmpty ? undelivered.map(takeNews) : takePreparedNews() + undelivered.map(takeNews)
  }

  private func takeNews(of entry: Entry) -> News {
    entry.details.awaitsDelivery = false
    return News(of: entry, snapshot: snapshot(of: entry))
  }

  private func takePreparedNews() -> [News] {
    transition.retire(value: prepared)
    defer { prepared = [:] }
    let latest = prepared.filter { !$0.key.details.awaitsDelivery }
    return latest.sorted { $0.value.stamp < $1.value.stamp }.map(News.init)
  }

  func snapshot(of entry: Entry?) -> EntrySnapshot {
    let details = entry?.existingDetails
    let age = entry.flatMap {
      $0.expiry(after: .forever) == .never ? transition.now.interval(since: $0.updatedAt) : nil
    }
    return EntrySnapshot(
      stamp: transition.stamp(), data: entry?.editedValue ?? .none,
      updatedOn: entry?.value == nil ? nil : entry?.updatedOn,
      age: age, mark: entry?.mark ?? .none, failure: details?.failure, fetch: details?.fetch,
      removedAt: details?.removedAt ?? 0, fetchEndedAt: details?.fetchEndedAt ?? 0,
      keyOptions: details?.dataOptions?.ofKey)
  }

  // MARK: Timers

  /// Starts an entry's collection again, or its observers' polling.
  func restartTimers(of entry: Entry) {
    guard entry.isCached else { return }
    guard entry.isObserved else { return timers.schedule(entry, at: transition.now + entry.gcTime) }
    guard entry.details.hasTimedSubscriptions else { return }
    for subscription in entry.subscriptions where subscription.settings.needsTimer { restartPolling(of: subscription) }
  }

  func restartPolling(of subscription: Subscription) {
    guard subscription.settings.needsTimer, subscription.entry != nil else { return timers.cancel(subscription) }
    subscription.pollingSince = transition.now
    scheduleTimer(of: subscription)
  }

  func scheduleTimer(of subscription: Subscription) {
    subscription.entry?.details.hasTimedSubscriptions = true
    let expiry = subscription.entry?.expiry(after: subscription.settings.staleTime) ?? .never
    let poll = subscription.nextPoll(isForeground: device.isForeground)
    timers.schedule(subscription, at: min(poll, expiry > transition.now ? expiry : .never))
  }

  // MARK: Listeners

  func report(
    _ kind: @autoclosure () -> QueryEvent.Kind, of entry: Entry, cause: FetchCause? = nil, error: (any Error)? = nil
  ) {
    events.report(kind(), of: describe(entry), cause: cause, error: error)
  }

  /// A read-only view of an entry.
  func describe(_ entry: Entry) -> CachedQuery {
    let snapshot = snapshot(of: entry)
    let lastUsed = entry.existingDetails?.source.map(entry.settings)
    let ofObservers = entry.subscriptions.lazy.map(\.settings).filter(\.isEnabled).map(\.staleTime).min()
    let ofKey = snapshot.keyOptions?.staleTime.map(Interval.init)
    let staleTime = ofObservers ?? lastUsed?.staleTime ?? ofKey ?? settings.defaults.staleTime
    return CachedQuery(
      key: entry.key, tags: entry.tags, meta: lastUsed?.meta, observerCount: entry.subscriptions.count,
      isActive: entry.isActive, isStale: snapshot.isStale(after: staleTime), kind: entry.kind, state: snapshot)
  }

  // MARK: The archive

  /// Saves what the server is known to have: the value with its confirmed edits.
  func save(_ entry: Entry) {
    // Initial data that holds a pending edit would get that edit again after a relaunch.
    guard entry.isArchived, entry.existingDetails?.remainingPages == nil, !entry.layers.contains(where: \.isInValue),
      let saved = savedValue(of: entry)
    else {
      return
    }
    journal.record(.saved(entry.key, saved))
  }

  func savedValue(of entry: Entry) -> SavedValue? {
    guard let revision = entry.revision else { return nil }
    let edits = EditedValue(base: revision, changes: entry.layers.filter(\.isConfirmed).changes).overlay
    // Errors and waiting pushes are not saved, so the next launch must find the value stale.
    let isBehind = entry.existingDetails.map { $0.failure != nil || $0.waitingWriteCount > 0 } ?? false
    return SavedValue(
      base: revision, confirmedEdits: edits, date: entry.updatedOn.date,
      mark: max(entry.mark, isBehind ? .stale : .none),
      tags: entry.tags)
  }

  func save(_ mark: Mark, of entry: Entry) {
    if entry.isArchived { journal.record(.marked(entry.key, mark)) }
  }

  func didEvict(_ entry: Entry) {
    if entry.isArchived { journal.record(.evicted(entry.key)) }
    report(.removed, of: entry)
  }

  func deleteSavedValue(of entry: Entry) {
    if entry.isArchived { journal.record(.forgotten(entry.key)) }
  }
}
