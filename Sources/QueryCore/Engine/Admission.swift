/// What is learnt about a key outside the lock before its entry is made: its options, its saved row, and the
/// pending edits that match it.
private final class Admission {
  let epoch: Int
  let settings: Settings
  var tags: Set<String>
  var isArchived: Bool = false
  var saved: SavedValue?
  var layers: [Layer] = []

  init(epoch: Int, settings: Settings) {
    self.epoch = epoch
    self.settings = settings
    tags = settings.tags
  }
}

extension Engine {
  /// Makes a transition on a key's entry, creating the entry if need be.
  ///
  /// Returns nil, and does nothing, for work from before a `clear`, and with `onlyIfSaved` for a key with no entry
  /// in memory or on disk.
  @inline(__always)
  func withEntry<Key: QueryIdentity, Value>(
    _ key: Key, kind: AnyValue.Type, settings: Settings? = nil, onlyIfSaved: Bool = false,
    delivery: Delivery = .atOnce, refusesEarlierWork: Bool = true, _ body: (inout EngineState, Entry) -> Value
  ) -> Value? {
    let caller: Job? = refusesEarlierWork ? currentJob : nil
    var admission: Admission? = nil
    while true {
      var isRefused: Bool = false
      let value: Value? = transition(delivery) { state in
        isRefused = state.isShutDown || state.isDisowned(caller)
        if isRefused { return nil }
        if let entry: Entry = state.store.entry(for: key, kind: kind) { return body(&state, entry) }
        isRefused = onlyIfSaved && state.archive == nil
        guard !isRefused, let entry: Entry = state.admit(key, kind: kind, settings, admission, warn: environment.warn)
        else { return nil }
        return body(&state, entry)
      }
      if value != nil || isRefused { return value }
      admission = prepareAdmission(of: key, kind: kind, settings: settings)
      if onlyIfSaved && admission?.saved == nil { return nil }
    }
  }

  /// The same for a request, whose initial data seeds an entry that has none.
  func withEntry<Value>(
    _ definition: QueryDefinition, settings: Settings, delivery: Delivery = .atOnce, refusesEarlierWork: Bool = true,
    _ body: (inout EngineState, Entry) -> Value
  ) -> Value? {
    withEntry(
      definition.key, kind: definition.kind, settings: settings, delivery: delivery,
      refusesEarlierWork: refusesEarlierWork
    ) { state, entry in
      if let seed: QueryDefinition.Seed = definition.standIns?.seed { state.plant(seed, in: entry) }
      return body(&state, entry)
    }
  }

  private func prepareAdmission(of key: some QueryIdentity, kind: AnyValue.Type, settings: Settings?) -> Admission {
    let (epoch, archive, layers, defaults): (Int, (any Archive)?, [Layer], Settings) = read {
      ($0.admissionEpoch, $0.archive, $0.mutations.hasEdits ? $0.mutations.layers : [], $0.defaults)
    }
    let options: QueryOptions = settings == nil ? key.declaredOptions : .default
    let settings: Settings = settings ?? (options.isEmpty ? defaults : self.settings(for: options))
    let admission: Admission = Admission(epoch: epoch, settings: settings)
    if let archive, archive.keeps(key: key, kind: kind) {
      admission.isArchived = true
      admission.saved = archive.load(key: key, kind: kind)
      admission.tags.formUnion(admission.saved?.tags ?? [])
    }
    if !layers.isEmpty {
      let query: CachedQuery = CachedQuery(absent: key, kind: kind, tags: admission.tags)
      admission.layers = layers.filter { $0.edit.accepts(kind) && $0.edit.filter.matches(query) }
    }
    return admission
  }
}

extension EngineState {
  /// Creates an entry, or returns nil if that needs a new admission first.
  fileprivate mutating func admit<Key: QueryIdentity>(
    _ key: Key, kind: AnyValue.Type, _ requested: Settings?, _ prepared: Admission?,
    warn: @escaping @Sendable (String) -> Void
  ) -> Entry? {
    let admission: Admission? = prepared?.epoch == admissionEpoch ? prepared : nil
    let knowsOptions: Bool = requested != nil || !store.table(for: Key.self).declaresOptions
    guard admission != nil || (knowsOptions && archive == nil && !mutations.hasEdits) else { return nil }
    let settings: Settings = admission?.settings ?? requested ?? defaults
    let tags: Set<String> = admission?.tags ?? settings.tags

    let (entry, twin): (Entry, Entry?) = store.insert(key, kind: kind)
    if let other: Any.Type = twin?.kind.valueType {
      effects.run {
        warn("The key \(key) is used for both \(other) and \(kind.valueType). Each type has its own entry.")
      }
    }
    if let declared: AnyValue.Type = store.table(for: Key.self).declaredKind, declared != kind {
      effects.run { warn("The key \(key) fetches \(declared.valueType), but is used here for \(kind.valueType).") }
    }
    if kind == Box<Never>.self { effects.run { warn(QueryError.missingFetcher(for: Key.self).description) } }
    entry.gcTime = settings.gcTime
    if !tags.isEmpty { store.add(tags, to: entry) }
    for layer in admission?.layers ?? [] { add(layer, to: entry) }
    report(.added, entry)
    if let saved: SavedValue = admission?.saved {
      let dated: DatedValue = dated(saved.value, from: saved.date)
      store(dated, in: entry, validators: saved.validators, isInvalidated: saved.isInvalidated)
    }
    entry.isArchived = admission?.isArchived ?? false
    timers.schedule(entry, at: now + entry.gcTime)
    return entry
  }

  /// Initial data fills an entry that has no data, and never goes over any.
  mutating func plant(_ seed: QueryDefinition.Seed, in entry: Entry) {
    guard entry.value == nil, entry.details.wipedAt == 0 || !entry.isObserved else { return }
    let dated: DatedValue = dated(seed.value, from: seed.date)
    if let earlier: DatedValue = entry.details.seed { effects.retire(earlier.value) }
    entry.details.seed = dated
    store(dated, in: entry, saves: false)
    assumeEditsAreInValue(of: entry)
    restartTimers(of: entry)
  }
}
