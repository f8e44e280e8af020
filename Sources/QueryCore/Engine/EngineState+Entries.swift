import Foundation

extension EngineState {
  /// Gives an entry new data, which clears its error.
  mutating func store(
    _ dated: DatedValue, in entry: Entry, validators: [String?] = [], isInvalidated: Bool = false, saves: Bool = true
  ) {
    entry.updatedAt = dated.instant
    entry.updatedOn = dated.date.timeIntervalSinceReferenceDate
    entry.isInvalidated = isInvalidated || dated.isSuspect
    if let details: Entry.Details = validators.isEmpty ? entry.existingDetails : entry.details {
      effects.retire(details.failure)
      details.failure = nil
      details.validators = validators
      for index in details.layers.indices { details.layers[index].isInValue = false }
      if details.lastWriter != nil { details.lastWriter = ObjectIdentifier(Thread.current) }
      if !entry.isInvalidated { details.owesRefetch = false }
    }
    setValue(dated.value, of: entry)
    if saves { save(entry) }
  }

  /// `setQueryData`.
  mutating func write(_ dated: DatedValue, to entry: Entry) {
    store(dated, in: entry)
    restartTimers(of: entry)
    report(.dataSet, entry)
  }

  /// Replaces the value beneath an entry's edits, and nothing else.
  @inline(__always)
  mutating func setValue(_ value: AnyValue?, of entry: Entry) {
    effects.retire(entry.value)
    entry.value = value
    guard entry.existingDetails != nil else { return }
    restack(entry)
  }

  mutating func invalidate(_ entry: Entry) {
    entry.fetch?.isOutdated = true
    guard !entry.isInvalidated else { return }
    entry.isInvalidated = true
    saveInvalidation(of: entry)
    publish(entry)
    report(.invalidated, entry)
  }

  /// Restores an entry as it was created, and fetches it if it is active.
  mutating func reset(_ entry: Entry) {
    empty(entry)
    if let seed: DatedValue = entry.details.seed { store(seed, in: entry, saves: false) }
    restartTimers(of: entry)
    report(.reset, entry)
    if let source: FetchSource = entry.activeSource { fetch(entry, FetchOrder(source: source, cause: .reset)) }
  }

  /// Deletes an entry and its saved row. One that is observed stays, empty, for its observers' next fetch.
  mutating func remove(_ entry: Entry) {
    entry.existingDetails?.removedAt = tick()
    guard entry.existingDetails != nil else {
      forgetSavedValue(of: entry)
      return evict(entry)
    }
    empty(entry)
    guard entry.isObserved else { return evict(entry) }
    effects.retire(entry.details.seed?.value)
    entry.details.seed = nil
    entry.details.wipedAt = tick()
    report(.reset, entry)
  }

  /// Drops an entry from memory. It must have no observer and no fetch.
  mutating func evict(_ entry: Entry) {
    // A row that is being loaded may be older than what this entry saved.
    if entry.isArchived { admissionEpoch += 1 }
    store.remove(entry, effects: &effects)
    timers.cancel(entry)
    effects.retire(entry)
    report(.removed, entry)
  }

  /// Starts an entry's collection again, or its observers' polling.
  @inline(__always)
  mutating func restartTimers(of entry: Entry) {
    guard entry.isStored else { return }
    guard entry.isObserved else { return timers.schedule(entry, at: now + entry.gcTime) }
    for subscription in entry.subscriptions where subscription.needsTimer {
      subscription.pollingSince = now
      schedule(subscription)
    }
  }

  private mutating func empty(_ entry: Entry) {
    cancelFetch(of: entry)
    let details: Entry.Details = entry.details
    dropConfirmedLayers(of: entry)
    effects.retire(details.failure)
    details.failure = nil
    details.validators = []
    details.owesRefetch = false
    details.quietUntil = .start
    entry.isInvalidated = false
    setValue(nil, of: entry)
    forgetSavedValue(of: entry)
  }

  /// A read-only view of an entry.
  mutating func describe(_ entry: Entry) -> CachedQuery {
    let state: EntryState = snapshot(of: entry)
    let settings: Settings? = entry.existingDetails?.source?.settings
    let enabled: [Settings] = entry.subscriptions.map(\.source.settings).filter(\.isEnabled)
    let staleTime: Interval = enabled.map(\.staleTime).min() ?? settings?.staleTime ?? defaults.staleTime
    return CachedQuery(
      key: entry.key, tags: entry.existingDetails?.tags ?? [], meta: settings?.meta,
      observerCount: entry.subscriptions.count, isActive: entry.isActive, isStale: state.isStale(after: staleTime),
      kind: entry.kind, state: state)
  }
}
