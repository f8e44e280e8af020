/// What an entry keeps for the options that depend on its data.
final class DataOptions {
  /// Nil if only requests choose.
  var keyChoice: OptionChoice?
  /// The tags that only the data gave it, which go when the data no longer does.
  var tags: Set<String> = []

  var ofKey: QueryOptions { keyChoice?.options ?? .default }
}

/// Keeps entries' tags, and their observers' timers, in step with the options that depend on the data.
///
/// Choosing those is app code. So a change only leaves an order here, which the engine carries out as soon as the lock is
/// released, before observers hear of the change, and then has ``apply(to:)`` take the results.
final class DataOptionTracker {
  /// The choices to make for an entry's value.
  struct Order {
    let entry: Entry
    let value: AnyValue?
    let choices: [OptionChoice]
    /// An answer that equals the cached data leaves that in place, and yet is an arrival.
    let isArrival: Bool

    func carryOut() {
      for choice in choices { isArrival ? choice.chooseAgain(for: value) : choice.update(for: value) }
    }
  }

  private let transition: Transition
  private let index: EntryIndex
  private let publisher: EntryPublisher
  /// The entries that have changed in this transition, and whether by an arrival.
  private var changed: [Entry: Bool] = [:] { didSet { hasOrders = !changed.isEmpty } }
  /// Stored, as every transition asks.
  private(set) var hasOrders: Bool = false

  init(transition: Transition, index: EntryIndex, publisher: EntryPublisher) {
    self.transition = transition
    self.index = index
    self.publisher = publisher
  }

  // MARK: Changes

  func didReceiveValue(in entry: Entry) {
    let table = index.table(for: entry.keyType)
    let asksKey = table.mayChooseOptions && table.declaredKind == entry.kind
    guard asksKey || entry.existingDetails?.dataOptions != nil else { return }
    let state = state(of: entry)
    if asksKey, state.keyChoice == nil, let key = entry.key as? any QueryKey { state.keyChoice = Self.choice(of: key) }
    changed[entry] = true
  }

  func didLoseValue(of entry: Entry) {
    if entry.existingDetails?.dataOptions != nil { changed[entry] = false }
  }

  func didAdopt(_ source: FetchSource, for entry: Entry) {
    guard source.choice != nil else { return }
    _ = state(of: entry)
    changed[entry] = changed[entry] ?? false
  }

  /// Nil if there are none, as after nearly every transition.
  func takeOrders() -> [Order]? {
    guard hasOrders else { return nil }
    defer { changed = [:] }
    return changed.map { Order(entry: $0, value: $0.value, choices: choices(of: $0), isArrival: $1) }
  }

  // MARK: Results

  func apply(to entry: Entry) {
    guard entry.isCached, let state = entry.details.dataOptions else { return }
    // The value has changed again, or a slower thread has chosen for an older one.
    guard choices(of: entry).allSatisfy({ $0.isFor(entry.value) }) else {
      changed[entry] = false
      return
    }
    if state.ofKey.isUndeclared(by: entry.keyType) {
      index.table(for: entry.keyType).mayChooseOptions = false
      transition.retire(state.keyChoice.take())
    }
    retag(entry, state)
    for subscription in entry.subscriptions { adjust(subscription, of: entry) }
    if choices(of: entry).isEmpty { entry.details.dataOptions = nil }
  }

  private func adjust(_ subscription: Subscription, of entry: Entry) {
    let (old, new) = (subscription.settings, entry.settings(of: subscription.source))
    subscription.settings = new
    guard new.staleTime != old.staleTime || new.polling != old.polling else { return }
    if old.polling.isOn {
      publisher.scheduleTimer(of: subscription)
    } else {
      publisher.restartPolling(of: subscription)
    }
    publisher.publish(entry)
  }

  private func retag(_ entry: Entry, _ state: DataOptions) {
    let (sources, before) = (entry.sources, entry.tags)
    let fixed = Set(sources.flatMap(\.settings.tags))
    let wanted = sources.isEmpty ? state.ofKey.tags ?? [] : Set(sources.flatMap { entry.settings(of: $0).tags })
    index.remove(state.tags.subtracting(wanted).subtracting(fixed), from: entry)
    index.add(wanted, to: entry)
    state.tags = wanted.subtracting(fixed)
    // Initial data is not saved.
    if entry.tags != before && entry.value !== entry.details.initialData?.value { publisher.save(entry) }
  }

  private func choices(of entry: Entry) -> [OptionChoice] {
    ([entry.details.dataOptions?.keyChoice] + entry.sources.map(\.choice)).compactMap { $0 }
  }

  private func state(of entry: Entry) -> DataOptions {
    let state = entry.details.dataOptions ?? DataOptions()
    entry.details.dataOptions = state
    return state
  }

  private static func choice<Key: QueryKey>(of key: Key) -> OptionChoice {
    OptionChoice { value in
      let chosen = key.options(for: value)
      return chosen.isUndeclared(by: Key.self) ? chosen : chosen.inheriting(from: key.declaredOptions).dataDependent
    }
  }
}

extension Entry {
  /// A source's settings, with any options that depend on this entry's data.
  func settings(of source: FetchSource) -> Settings {
    let keyOptions = existingDetails?.dataOptions?.ofKey
    guard keyOptions != nil || source.choice != nil else { return source.settings }
    return source.settings(withKeyOptions: keyOptions ?? .default)
  }

  /// The requests of its observers, and the last one that fetched it.
  fileprivate var sources: [FetchSource] {
    let observed = subscriptions.map(\.source)
    guard let last = details.source, !observed.contains(where: { $0 === last }) else { return observed }
    return observed + [last]
  }
}
