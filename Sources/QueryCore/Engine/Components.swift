/// A client's components, wired together, and the few changes that involve several of them at once.
///
/// None of them is `Sendable`, and ``Engine`` hands this object out only under its lock.
final class Components {
  let transition: Transition
  let timers: TimerQueue = TimerQueue()
  let device: DeviceState = DeviceState()
  let mailbox: Mailbox = Mailbox()
  let jobs: JobScheduler
  let events: EventHub
  let journal: Journal
  let cache: Cache
  let fetches: FetchScheduler
  let subscriptions: SubscriptionRegistry
  let previousData: PreviousDataRegistry
  let mutations: MutationScheduler
  let writes: WaitingWrites
  let live: LiveScheduler
  let waits: WaitGraph

  init(time: any TimeSource, settings: SettingsCache, ids: ResolvedIDs) {
    transition = Transition(time: time)
    jobs = JobScheduler(transition: transition, timers: timers, device: device)
    events = EventHub(transition: transition)
    journal = Journal(transition: transition)
    let publisher = EntryPublisher(
      transition: transition, timers: timers, device: device, mailbox: mailbox, events: events, journal: journal,
      settings: settings)
    cache = Cache(transition: transition, timers: timers, device: device, publisher: publisher, ids: ids)
    fetches = FetchScheduler(
      transition: transition, jobs: jobs, device: device, mailbox: mailbox, events: events, cache: cache)
    subscriptions = SubscriptionRegistry(
      transition: transition, timers: timers, device: device, mailbox: mailbox, cache: cache, fetches: fetches)
    previousData = PreviousDataRegistry(transition: transition, mailbox: mailbox)
    mutations = MutationScheduler(
      jobs: jobs, device: device, mailbox: mailbox, events: events, journal: journal, subscriptions: subscriptions,
      settler: Settler(transition: transition, cache: cache, fetches: fetches, previousData: previousData))
    writes = WaitingWrites(transition: transition, cache: cache)
    live = LiveScheduler(
      transition: transition, timers: timers, jobs: jobs, device: device, mailbox: mailbox, cache: cache,
      fetches: fetches)
    waits = WaitGraph(fetches: fetches, mutations: mutations)
    mutations.onLocalIDChange = live.localIDDidChange
  }

  /// Whether a component may have left the engine something to do once the lock is released.
  var hasUnfinishedWork: Bool {
    mailbox.hasNews || cache.rows.hasNewDebt || cache.dataOptions.hasOrders || !writes.isEmpty
  }

  // MARK: Time and the device

  func fireDueTimers() {
    while let item = timers.popDue(at: transition.now) {
      transition.retire(item)
      switch item {
      case let entry as Entry where !entry.isInUse: cache.evict(entry)
      case let subscription as Subscription: subscriptions.timerDidFire(for: subscription)
      case let fetch as Fetch: fetches.attempt(fetch)
      case let mutation as Mutation: mutations.attempt(mutation)
      case let job as LiveJob: live.attempt(job)
      case let connection as SharedConnection: live.close(connection)
      default: break
      }
    }
  }

  func setOnline(_ isOnline: Bool) {
    guard isOnline != device.isOnline else { return }
    device.isOnline = isOnline
    live.deviceDidChange()
    if isOnline { mutations.networkDidReturn() }
  }

  func setForeground(_ isForeground: Bool) {
    guard isForeground != device.isForeground else { return }
    // Deadlines that passed while the app was suspended belong to the background.
    if isForeground { fireDueTimers() }
    device.isForeground = isForeground
    subscriptions.foregroundDidChange()
    live.deviceDidChange()
    guard isForeground else { return }
    mutations.appDidReturn()
    subscriptions.trigger(\.refetchOnSceneActive, cause: .foreground)
  }

  func relieveMemoryPressure() {
    for entry in cache.index.all where !entry.isInUse { cache.evict(entry) }
  }

  // MARK: Forgetting

  /// Restores an entry as it was created, and fetches it if it is active.
  func reset(_ entry: Entry) {
    fetches.cancel(entry)
    cache.reset(entry)
    if let source = entry.activeSource { fetches.request(FetchOrder(source: source, cause: .reset), of: entry) }
  }

  func remove(_ entry: Entry) {
    fetches.cancel(entry)
    cache.remove(entry)
  }

  /// Forgets all data and mutations. A mutation that calls this from its callbacks, as signing in does, goes on.
  func clear(by caller: Call?) {
    let survivor = (caller as? MutationCall).flatMap { $0.mutation.phase == .concluding ? $0.mutation : nil }
    jobs.didClear(sparing: survivor)
    journal.record(.cleared)
    journal.muted {
      writes.removeAll()
      mutations.discardAll(sparing: survivor)
      cache.index.all.forEach(remove)
    }
    previousData.revokeAll()
    live.didClear()
  }

  /// Afterwards a key with a local id does not name the entry of the server's id, so observers look their keys up again.
  func forgetResolvedIDs() {
    guard !cache.localIDs.resolved.isEmpty else { return }
    cache.localIDs.forgetResolutions()
    subscriptions.keysDidChangeMeaning()
  }

  /// Lets go of the archive, and leaves it as it is. One account's data must not outlast its archive in memory, or it
  /// would be shown to the next, and saved with theirs.
  func closeArchive(by caller: Call?) {
    journal.setArchive(nil)
    jobs.startSession(account: nil, wiping: false)
    forgetResolvedIDs()
    clear(by: caller)
  }

  /// Ends all work, and leaves the disk as it is.
  func shutDown() {
    closeArchive(by: nil)
    jobs.shutDown()
    events.finish()
  }
}
