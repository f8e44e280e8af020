import Foundation

/// The entries in memory, and the one door through which their values change.
///
/// Whatever brings data is an ``Arrival``. ``ArrivalRules`` decides whether it enters, and what enters is always followed
/// by the same steps: edits on top, timers, saving, events and observers. So no route can forget one of them, and a new
/// source of data needs only a row in that table. The cache starts no work: it does not know how to fetch or to send.
final class Cache {
  let index: EntryIndex
  let layers: EditLayers
  let publisher: EntryPublisher

  private let transition: Transition
  private let timers: TimerQueue
  private let device: DeviceState

  init(transition: Transition, timers: TimerQueue, device: DeviceState, publisher: EntryPublisher) {
    self.transition = transition
    self.timers = timers
    self.device = device
    self.publisher = publisher
    index = EntryIndex(transition: transition)
    layers = EditLayers(transition: transition, publisher: publisher)
  }

  // MARK: The door

  @discardableResult
  func receive(_ arrival: Arrival, in entry: Entry) -> ArrivalRules.Decision {
    assert(entry.isCached, "Nothing arrives in an entry that has left the cache.")
    let situation = ArrivalRules.Situation(of: entry, for: arrival, isOnline: device.isOnline)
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
    var value = revision.value
    // An equal answer leaves the old value in place. Not beneath a confirmed edit, though: `==` may ignore what that
    // changed, and the edit is about to go.
    if case .answer(let same?, _) = arrival.origin, same === entry.value, !entry.layers.contains(where: \.isConfirmed) {
      transition.retire(value)
      value = same
    }
    switch consequences.endedEdits {
    case .none: break
    case .allConfirmed: layers.drop(from: entry, where: \.isConfirmed)
    case .absorbed(let absorbed): layers.drop(from: entry) { layer in absorbed.contains { $0.edit === layer.edit } }
    }
    if let mark = consequences.mark { renew(entry, asOf: arrival.date, mark: mark) }
    if !revision.validators.isEmpty || entry.existingDetails != nil { entry.details.validators = revision.validators }
    if case .initialData = arrival.origin { noteInitialData(value, in: entry) }
    setValue(value, of: entry)

    if consequences.mark != nil { publisher.restartTimers(of: entry) }
    if consequences.isSaved { publisher.save(entry) }
    if consequences.isReported { publisher.report(.dataSet, of: entry) }
  }

  /// Gives an entry the age and mark of new data, which ends its error.
  private func renew(_ entry: Entry, asOf date: Date?, mark: Mark) {
    let today = transition.date
    let age = date.map(today.timeIntervalSince) ?? 0
    entry.updatedOn = date ?? today
    entry.updatedAt = age == 0 ? transition.now : transition.now - Interval(seconds: age)
    // A date in the future says nothing of the value's age.
    entry.mark = age >= 0 ? mark : max(mark, .stale)
    guard let details = entry.existingDetails else { return }
    transition.retire(details.failure.take())
    details.holdsFailedEdit = false
    if mark != .invalidated { details.needsRefetch = false }
    for index in details.layers.indices { details.layers[index].isInValue = false }
  }

  /// Initial data is nearly always taken from another screen, which shows the pending edits. So they are not applied to
  /// it again, it is refetched once they have settled, and a reset does not bring it back.
  private func noteInitialData(_ value: AnyValue, in entry: Entry) {
    let details = entry.details
    transition.retire(details.initialData.take())
    guard !details.layers.isEmpty else {
      details.initialData = QueryDefinition.InitialData(value: value, date: entry.updatedOn)
      return
    }
    for index in details.layers.indices { details.layers[index].isInValue = true }
    (entry.mark, details.needsRefetch, details.refusesInitialData) = (.invalidated, true, true)
  }

  private func setValue(_ value: AnyValue?, of entry: Entry) {
    transition.retire(entry.value)
    entry.value = value
    layers.reapply(to: entry)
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

  /// Notes that a mutation has changed an entry's data on the server, or may have, without saying to what.
  func invalidateAfterMutation(_ entry: Entry) {
    entry.details.mutatedAt = transition.stamp()
    entry.details.needsRefetch = true
    invalidate(entry)
  }

  // MARK: An entry's life

  /// Adds an empty entry. Its twin is one that holds another type of data under the same key.
  func insert(_ key: some QueryIdentity, kind: AnyValue.Type, settings: Settings) -> (entry: Entry, twin: Entry?) {
    let (entry, twin) = index.insert(key, kind: kind)
    entry.gcTime = settings.gcTime
    index.add(settings.tags, to: entry)
    timers.schedule(entry, at: transition.now + entry.gcTime)
    return (entry, twin)
  }

  /// Adopts a request's tags and `gcTime` for an entry and, if that request may fetch, its closures.
  func adopt(_ source: FetchSource, for entry: Entry, mayFetch: Bool = true) {
    let details = entry.details
    guard details.source !== source else { return }
    if mayFetch || details.source?.settings.isEnabled != true {
      transition.retire(details.source)
      details.source = source
    }
    index.add(source.settings.tags, to: entry)
    guard source.settings.gcTime > entry.gcTime else { return }
    let idleSince = entry.deadline == .never ? nil : entry.deadline - entry.gcTime
    entry.gcTime = source.settings.gcTime
    if let idleSince { timers.schedule(entry, at: idleSince + entry.gcTime) }
  }

  /// Restores an entry, which must have no fetch, to nothing or to its initial data.
  func reset(_ entry: Entry) {
    empty(entry)
    if let initial = entry.details.initialData {
      receive(Arrival(.reset, Revision(value: initial.value), date: initial.date), in: entry)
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
    timers.cancel(entry)
    transition.retire(entry)
    publisher.report(.removed, of: entry)
  }

  /// Takes an entry's data and error out of memory. The archive is not told.
  func unload(_ entry: Entry) {
    let details = entry.details
    layers.drop(from: entry, where: \.isConfirmed)
    transition.retire(details.failure.take())
    (entry.mark, details.validators, details.holdsFailedEdit) = (.none, [], false)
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
    (entry.details.needsRefetch, entry.details.quietUntil) = (false, .start)
    unload(entry)
    publisher.deleteSavedValue(of: entry)
  }
}
