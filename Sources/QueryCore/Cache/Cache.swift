/// The entries in memory, and the one door through which their values change.
///
/// Whatever brings data is an ``Arrival``. ``ArrivalRules`` decides whether it enters, and what enters is always followed
/// by the same steps: edits on top, timers, saving, events and observers. So no route can forget one of them, and a new
/// source of data needs only its cases in those rules. The cache starts no work: it does not know how to fetch or to send.
final class Cache {
  let index: EntryIndex
  let rows: RowIndex = RowIndex()
  let layers: EditLayers
  let localIDs: LocalIDRegistry
  let publisher: EntryPublisher
  let dataOptions: DataOptionTracker

  private let transition: Transition
  private let timers: TimerQueue
  private let device: DeviceState

  /// When a filter last invalidated anything, in memory or not.
  var lastInvalidationAt: Stamp = 0
  /// The lists whose later pages are still on disk.
  private(set) var partlyLoaded: Set<Entry> = []

  init(transition: Transition, timers: TimerQueue, device: DeviceState, publisher: EntryPublisher, ids: ResolvedIDs) {
    self.transition = transition
    self.timers = timers
    self.device = device
    self.publisher = publisher
    index = EntryIndex(transition: transition)
    dataOptions = DataOptionTracker(transition: transition, index: index, publisher: publisher)
    layers = EditLayers(transition: transition, publisher: publisher)
    localIDs = LocalIDRegistry(resolved: ids, index: index)
  }

  /// The entries in a scope. For a row, those that may show it.
  func entries(in scope: QueryFilter.Scope) -> [Entry] {
    guard case .row(let key) = scope else { return index.entries(in: scope) }
    let holders = key.names.flatMap { rows.holders(of: $0.hash) }
    return Array(layers.mayShowOtherRows.filter { $0.kind.shape.mayHold(key.type) }.union(holders))
  }

  /// Whether the rows of its value have yet to be listed.
  func awaitsIndexing(_ entry: Entry) -> Bool { entry.isRowIndexed && rows.unindexed[entry] != nil }

  // MARK: The door

  /// What ``receive(_:in:)`` would do.
  func decide(_ arrival: Arrival, in entry: Entry) -> ArrivalRules.Decision {
    ArrivalRules.decide(arrival.origin, in: .of(entry, for: arrival, isOnline: device.isOnline))
  }

  @discardableResult
  func receive(_ arrival: Arrival, in entry: Entry) -> ArrivalRules.Decision {
    assert(entry.isCached, "Nothing arrives in an entry that has left the cache.")
    let situation = ArrivalRules.Situation.of(entry, for: arrival, isOnline: device.isOnline)
    let decision = ArrivalRules.decide(arrival.origin, in: situation)
    switch (decision, arrival.content) {
    case (.commit, .value(let revision)):
      let consequences = ArrivalRules.consequences(of: arrival.origin, in: situation, mark: entry.mark)
      commit(revision, of: arrival, to: entry, with: consequences)
    case (.commit, .edit(let layer)):
      layers.add(layer, to: entry)
      publisher.save(entry)
    case (.hold, _), (.drop, _):
      transition.retire(value: arrival)
    }
    return decision
  }

  private func commit(
    _ revision: Revision, of arrival: Arrival, to entry: Entry, with consequences: ArrivalRules.Consequences
  ) {
    assert(type(of: revision.value) == entry.kind, "An entry holds one type of data.")
    let isChanged = revision.value !== entry.value
    if consequences.isFresh && entry.existingDetails != nil {
      layers.drop(from: entry, reapplies: false, where: \.isConfirmed)
      forgetInitialEdits(of: entry)
      setRemainingPages(nil, of: entry)
    } else if !arrival.absorbedLayers.isEmpty {
      let absorbed = Set(arrival.absorbedLayers.map { ObjectIdentifier($0.edit) })
      layers.drop(from: entry, reapplies: false) { $0.isConfirmed && absorbed.contains(ObjectIdentifier($0.edit)) }
    }
    if let mark = consequences.mark { renew(entry, for: arrival, mark: mark) }
    if case .initialData(let offered) = arrival.origin { noteInitialData(offered, in: entry) }
    let keepsOverlay =
      arrival.showsNoChange && consequences.mark == nil && entry.existingDetails?.overlay != nil
      && !entry.layers.isEmpty
    setValue(entry.isArchived ? revision.withPageVersions : revision, of: entry, keepingOverlay: keepsOverlay)
    if entry.isRowIndexed { rows.setDebt(revision.isIndexed ? nil : debt(of: arrival), of: entry) }

    // A value that has only had its rows listed is no news.
    guard consequences.mark != nil || isChanged else { return }
    dataOptions.didReceiveValue(in: entry)
    if consequences.mark != nil { publisher.restartTimers(of: entry) }
    if consequences.isSaved { publisher.save(entry) }
    if consequences.isReported && (consequences.mark != nil || !arrival.showsNoChange) {
      publisher.report(.dataSet, of: entry)
    }
  }

  private func debt(of arrival: Arrival) -> RowIndex.Debt {
    switch arrival.origin {
    case .initialData: .initialData
    case .reset: .reset
    case .saved: .server(0)
    case .answer, .page, .write, .update, .follow, .reply: .server(transition.stamp())
    }
  }

  /// Gives an entry the age and mark of new data, which ends its error.
  private func renew(_ entry: Entry, for arrival: Arrival, mark: Mark) {
    let (date, today) = (arrival.date, WallTime(transition.date))
    let age = date.map(today.seconds) ?? 0
    entry.updatedOn = date ?? today
    entry.updatedAt = age == 0 ? transition.now : transition.now - Interval(seconds: age)
    // A date in the future says nothing of the value's age.
    entry.mark = age >= 0 ? mark : max(mark, .stale)
    guard let details = entry.existingDetails else { return }
    transition.retire(details.failure.take())
    if details.holdsFailedEdit || details.layers.contains(where: \.isInValue) { entry.mark = .invalidated }
    switch arrival.origin {
    case .write, .update:
      if case .write = arrival.origin { details.answeredAt = transition.stamp() }
      // A fetch that is running will still land over this, and the refetch is there to correct its answer.
      if entry.mark == .none && !entry.hasFetch { details.needsRefetch = false }
    default:
      if entry.mark == .none { details.needsRefetch = false }
    }
  }

  private func setValue(_ revision: Revision?, of entry: Entry, keepingOverlay: Bool = false) {
    transition.retire(entry.value)
    entry.value = revision?.value
    if !entry.parts.isEmpty || revision?.parts.isEmpty == false {
      if entry.isRowIndexed { rows.update(entry, from: entry.parts, to: revision?.parts ?? []) }
      transition.retire(value: entry.parts)
      entry.parts = revision?.parts ?? []
    }
    if revision == nil {
      rows.setDebt(nil, of: entry)
      dataOptions.didLoseValue(of: entry)
    }
    if !keepingOverlay { layers.reapply(to: entry) }
  }

  func setRemainingPages(_ pages: RemainingPages?, of entry: Entry) {
    guard pages != nil || entry.existingDetails?.remainingPages != nil else { return }
    transition.retire(entry.details.remainingPages)
    entry.details.remainingPages = pages
    if pages != nil { partlyLoaded.insert(entry) } else { partlyLoaded.remove(entry) }
    // Its collection may have fallen due meanwhile.
    if pages == nil && entry.deadline == .never { publisher.restartTimers(of: entry) }
  }

  // MARK: Initial data

  /// Initial data is nearly always taken from another screen, which shows the pending edits. So such an edit is not applied
  /// to it again, the entry is refetched once that has settled, and a reset does not bring the data back.
  func assume(_ layer: Layer, isInValueOf entry: Entry) {
    let details = entry.details
    guard let index = details.layers.firstIndex(where: { $0.edit === layer.edit }) else { return }
    details.layers[index].isInValue = true
    (entry.mark, details.needsRefetch) = (.invalidated, true)
    details.initialData?.isSpent.withLock { $0 = true }
    transition.retire(details.initialData.take())
    layers.reapply(to: entry)
  }

  private func noteInitialData(_ offered: QueryDefinition.InitialData, in entry: Entry) {
    let details = entry.details
    transition.retire(details.initialData)
    (details.initialData, details.initialDataDate) = (offered, entry.updatedOn)
    for layer in details.layers { assume(layer, isInValueOf: entry) }
  }

  private func forgetInitialEdits(of entry: Entry) {
    guard let details = entry.existingDetails else { return }
    details.holdsFailedEdit = false
    for index in details.layers.indices { details.layers[index].isInValue = false }
  }

  // MARK: Marks

  func invalidate(_ entry: Entry) {
    entry.existingDetails?.invalidatedAt = transition.stamp()
    guard entry.mark != .invalidated else { return }
    entry.mark = .invalidated
    publisher.save(.invalidated, of: entry)
    publisher.publish(entry)
    publisher.report(.invalidated, of: entry)
  }

  /// Notes that a mutation has changed an entry's data on the server, or may have, and that the new data is unknown.
  func invalidateAfterMutation(_ entry: Entry) {
    entry.details.mutatedAt = transition.stamp()
    entry.details.confirmedAt = entry.details.mutatedAt
    entry.details.needsRefetch = true
    invalidate(entry)
  }

  /// Marks an entry as possibly out of date, without saying that all of it is wrong.
  func markStale(_ entry: Entry) {
    guard entry.mark == .none, entry.value != nil else { return }
    entry.mark = .stale
    publisher.save(.stale, of: entry)
    publisher.publish(entry)
  }

  /// Notes that a pushed closure has changed an entry, which its running fetch may or may not have seen.
  func noteEdit(of entry: Entry) { (entry.details.editedAt, entry.details.needsRefetch) = (transition.stamp(), true) }

  // MARK: An entry's life

  /// Adds an empty entry. Its twin is one that holds another type of data under the same key.
  func insert(_ key: some QueryIdentity, kind: AnyValue.Type, settings: Settings) -> (entry: Entry, twin: Entry?) {
    let (entry, twin) = index.insert(key, kind: kind)
    entry.gcTime = settings.gcTime
    entry.isRowIndexed = rows.indexes(kind)
    index.add(settings.tags, to: entry)
    timers.schedule(entry, at: transition.now + entry.gcTime)
    return (entry, twin)
  }

  /// Adopts a request's tags and `gcTime` for an entry and, if that request may fetch, its closures.
  func adopt(_ source: FetchSource, for entry: Entry, mayFetch: Bool = true) {
    let details = entry.details
    guard details.source !== source else { return }
    if !source.settings.keepsEqualData { details.keepsEqualData = false }
    if mayFetch || details.source?.settings.isEnabled != true {
      transition.retire(details.source)
      details.source = source
    }
    index.add(source.settings.tags, to: entry)
    dataOptions.didAdopt(source, for: entry)
    guard source.settings.gcTime > entry.gcTime else { return }
    let idleSince = entry.deadline == .never ? nil : entry.deadline - entry.gcTime
    entry.gcTime = source.settings.gcTime
    if let idleSince { timers.schedule(entry, at: idleSince + entry.gcTime) }
  }

  /// Restores an entry, which must have no fetch, to nothing or to its initial data.
  func reset(_ entry: Entry) {
    empty(entry)
    if let initial = entry.details.initialData {
      receive(Arrival(.reset, Revision(value: initial.value), date: entry.details.initialDataDate), in: entry)
    }
    publisher.restartTimers(of: entry)
    publisher.report(.reset, of: entry)
  }

  /// Deletes an entry, which must have no fetch, and its saved row. One that is observed stays, empty.
  func remove(_ entry: Entry) {
    guard let details = entry.existingDetails else {
      publisher.deleteSavedValue(of: entry)
      return evict(entry)
    }
    details.removedAt = transition.stamp()
    empty(entry)
    guard entry.isObserved else { return evict(entry) }
    transition.retire(details.initialData.take())
    details.refusesInitialData = true
    publisher.report(.reset, of: entry)
  }

  /// Drops an entry from memory, and leaves its saved row.
  func evict(_ entry: Entry) {
    assert(!entry.isObserved && !entry.hasFetch, "An entry stays while it is observed or fetched.")
    index.remove(entry)
    if entry.isRowIndexed {
      rows.update(entry, from: entry.parts, to: [])
      rows.setDebt(nil, of: entry)
    }
    layers.didEvict(entry)
    localIDs.didEvict(entry)
    timers.cancel(entry)
    transition.retire(entry)
    publisher.didEvict(entry)
  }

  /// Takes an entry's data and error out of memory. The archive is not told.
  func unload(_ entry: Entry) {
    let details = entry.details
    layers.drop(from: entry, where: \.isConfirmed)
    transition.retire(details.failure.take())
    entry.mark = .none
    forgetInitialEdits(of: entry)
    setRemainingPages(nil, of: entry)
    setValue(nil, of: entry)
  }

  /// Takes away initial data that shows a failed mutation's edit, now that no answer is on its way to correct it.
  func dropFailedInitialData(of entry: Entry) {
    guard let details = entry.existingDetails, details.holdsFailedEdit else { return }
    details.holdsFailedEdit = false
    setValue(nil, of: entry)
  }

  private func empty(_ entry: Entry) {
    assert(!entry.hasFetch, "A fetch is cancelled before its entry is emptied.")
    (entry.details.needsRefetch, entry.details.quietUntil, entry.details.fetchEndedAt) = (false, .start, 0)
    unload(entry)
    publisher.deleteSavedValue(of: entry)
  }
}
