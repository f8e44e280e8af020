// How the engine follows the network, the app's life and its own.
extension EngineState {
  mutating func setOnline(_ isOnline: Bool) {
    guard isOnline != self.isOnline else { return }
    self.isOnline = isOnline
    guard isOnline else { return }
    let waiting: [Mutation] = mutations.inOrder.filter { $0.isPaused && !$0.isHeld }
    for mutation in waiting where mutation.phase == .paused { attempt(mutation) }
    if waiting.isEmpty { return didCatchUp() }
    // A refetch now would show the server as it was before the queue. A first load has nothing to lose, and what a
    // job awaits may be what the queue is waiting for.
    mutations.addBarrier(waiting)
    resumeFetches { entry in
      entry.value == nil || (entry.details.queuedPages + [entry.fetch]).contains { $0?.audience.includesJob == true }
    }
  }

  /// The network is back, and the mutations that waited for it have finished.
  mutating func didCatchUp() {
    if isOnline { resumeFetches { _ in true } }
    trigger(\.refetchOnReconnect, cause: .reconnect)
  }

  mutating func setForeground(_ isForeground: Bool) {
    guard isForeground != self.isForeground else { return }
    // Deadlines that passed while the app was suspended belong to the background.
    if isForeground { fireDueTimers() }
    self.isForeground = isForeground
    for subscription in observed.entries.flatMap(\.subscriptions) where subscription.needsTimer {
      schedule(subscription)
    }
    if isForeground { trigger(\.refetchOnSceneActive, cause: .foreground) }
  }

  mutating func relieveMemoryPressure() {
    for entry in store.all where !entry.isInUse { evict(entry) }
  }

  /// Forgets all data and mutations. A mutation that calls this from its callbacks, as signing in does, goes on.
  mutating func clear(by caller: Job?) {
    guard !isDisowned(caller) else { return }
    clearedAt = tick()
    let survivor: Mutation? = (caller as? Mutation).flatMap { $0.phase == .concluding ? $0 : nil }
    survivor?.survivesClearAt = clearedAt
    // One change stands for the many below.
    record(.cleared)
    let archive: (any Archive)? = self.archive
    self.archive = nil
    discardMutations(sparing: survivor)
    for entry in store.all { remove(entry) }
    self.archive = archive
  }

  /// Ends all work, and leaves the disk as it is.
  mutating func shutDown() {
    if let archive {
      archive.record(.closed)
      effects.retire(archive)
    }
    archive = nil
    clear(by: nil)
    isShutDown = true
    // The alarm holds the engine, and may let go of it later, so the app's options are released here.
    effects.retire(alarm)
    alarm = nil
    setDefaults(.default)
    effects.retire(value: attachments)
    attachments = [:]
    endReporting()
  }

  private mutating func resumeFetches(where isWanted: (Entry) -> Bool) {
    let paused: [Fetch] = fetching.entries.filter(isWanted).compactMap(\.fetch).filter { $0.phase == .paused }
    for fetch in paused.sorted(by: { $0.createdAt < $1.createdAt }) { attempt(fetch) }
  }

  /// A trigger's condition runs on the main actor, so each observer decides there.
  private mutating func trigger(_ trigger: KeyPath<Settings, RefetchTrigger> & Sendable, cause: FetchCause) {
    let receivers: [ObserverCore] =
      observed.entries.flatMap(\.subscriptions).filter(\.isActive).compactMap(\.receiver)
    guard !receivers.isEmpty else { return }
    post {
      for receiver in receivers { receiver.respond(to: trigger, cause: cause) }
    }
  }
}
