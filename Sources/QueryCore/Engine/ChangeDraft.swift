/// A change to any number of entries, prepared outside the lock and then made as one.
///
/// Finding rows and comparing entities is app code, so it cannot be done as a value enters the cache. A draft reads the
/// entries that it needs, works on copies of them, and is committed only if none has changed meanwhile. Otherwise its
/// maker starts again. Nothing is ever seen half changed, and no change is lost to a race.
final class ChangeDraft {
  /// One entry as it was read, and as it is to be.
  struct Working {
    let basis: Arrival.Basis
    /// With the confirmed edits in `absorbed` made part of it.
    var revision: Revision?
    let absorbed: [Layer]
    /// The value with just those edits, as observers have seen it. Nil if `updatedChanges` altered them.
    let absorbedValue: AnyValue?
    /// Nil while the draft has only read the entry.
    var origin: Arrival.Origin?
    var date: WallTime?
  }

  /// An entry that is to get one of the layers of a pending mutation.
  private struct Attachment: Hashable {
    let entry: Entry
    let edit: ObjectIdentifier
  }

  let engine: Engine
  private(set) var entries: [Entry: Working] = [:]
  /// The entries that it changes, in the order in which it did.
  private(set) var changed: [Entry] = []
  /// The hashes of the rows that it has brought into any entry.
  var arrivedRows: Set<Int> = []
  /// The new stamps of entities, by hash.
  var stamps: [Int: Stamp] = [:]
  /// The stamps of the entities that only confirmed edits have brought, by hash.
  var confirmedStamps: [Int: Stamp] = [:]
  /// Entities of initial data that were replaced by held copies, and so show no pending edit.
  var replacedInitialRows: Set<Int> = []

  /// For a mutation's reply, the time during which that was on its way.
  var replyWindow: Range<Stamp>?
  /// The entities of that reply which were not taken in, although they may be the latest.
  var doubtedRows: Set<Int> = []
  /// The reply's entities as they were kept, for the row log: an answer that is on its way may have later ones.
  var undatedCopies: [RowLog.Change] = []

  /// Whether an entity that is `==` to the held copy counts as unchanged.
  var trustsEquality: Bool = true

  /// So many earlier drafts were outdated that the app's `merging` is presumed to write to the cache.
  fileprivate(set) var losesToItself: Bool = false

  private var readings: [Int: RowIndex.Reading?] = [:]
  /// Whether the filter of a pending row edit picks an entry.
  private var verdicts: [Attachment: Bool] = [:]

  init(engine: Engine) { self.engine = engine }

  // MARK: Reading

  func revision(of entry: Entry) -> Revision? {
    if entries[entry] == nil { read([entry]) }
    return entries[entry]?.revision
  }

  func read(_ wanted: some Sequence<Entry>) {
    let unread = wanted.filter { entries[$0] == nil }
    guard !unread.isEmpty else { return }
    let bases = engine.read { components in unread.map { Arrival.Basis(of: $0, rows: components.cache.rows) } }
    for (entry, basis) in zip(unread, bases) {
      let absorbed = basis.absorbable
      let updated = absorbed.isEmpty || !entry.kind.shape.holdsEntities ? nil : updatedChanges(of: absorbed)
      let revision = absorbed.isEmpty ? basis.revision : basis.revision?.applying(updated ?? absorbed.changes)
      entries[entry] = Working(
        basis: basis, revision: revision, absorbed: absorbed, absorbedValue: updated == nil ? revision?.value : nil)
    }
  }

  /// What the index knows of these rows. Those that nothing holds are left out.
  func readings(of hashes: Set<Int>) -> [Int: RowIndex.Reading] {
    let unread = hashes.filter { readings[$0] == nil }
    if !unread.isEmpty {
      engine.read { for hash in unread { readings[hash] = .some($0.cache.rows.reading(of: hash)) } }
    }
    return Dictionary(uniqueKeysWithValues: hashes.compactMap { hash in readings[hash]?.map { (hash, $0) } })
  }

  /// The entries that hold any of these rows, in the cache or in this draft.
  func holders(of hashes: Set<Int>) -> Set<Entry> {
    _ = readings(of: hashes)
    var holders = engine.read { Set(hashes.lazy.flatMap($0.cache.rows.holders)) }
    if !arrivedRows.isDisjoint(with: hashes) { holders.formUnion(changed) }
    read(holders)
    return holders
  }

  // MARK: Changing

  /// Gives an entry a revision as it is. Without an origin, it keeps the one that it has, or else gets `.follow`.
  func set(_ revision: Revision, of entry: Entry, origin: Arrival.Origin? = nil, date: WallTime? = nil) {
    read([entry])
    guard var working = entries[entry] else { return }
    if working.origin == nil { changed.append(entry) }
    working.revision = revision
    working.origin = origin ?? working.origin ?? .follow
    if origin != nil { working.date = date }
    entries[entry] = working
  }

  /// Applies row changes to those of the entries that they change.
  func apply(_ changes: [RowChange], to targets: some Sequence<Entry>) {
    for entry in targets {
      guard let old = revision(of: entry) else { continue }
      let new = old.applying(changes, stamps: stamps)
      if new.value !== old.value { set(new, of: entry) }
    }
  }

  // MARK: Committing

  /// Runs `body` under the lock if all that the draft has read is still so. Otherwise it returns nil.
  ///
  /// `body` decides whether to call ``commit(in:except:)``.
  func ifCurrent<Value>(_ delivery: Engine.Delivery = .atOnce, _ body: (Components) -> Value) -> Value? {
    while true {
      var value: Value? = nil
      let questions: [(Attachment, Edit, CachedQuery)] = engine.transition(delivery) { components in
        guard isCurrent(in: components) else { return [] }
        let questions = missingLayers(in: components).compactMap { entry, layer in
          let attachment = Attachment(entry: entry, edit: ObjectIdentifier(layer.edit))
          let isKnown = layer.edit.filter.picksAll || verdicts[attachment] != nil
          return isKnown ? nil : (attachment, layer.edit, components.cache.publisher.describe(entry))
        }
        if questions.isEmpty { value = body(components) }
        return questions
      }
      if questions.isEmpty { return value }
      for (attachment, edit, query) in questions { verdicts[attachment] = edit.filter.matches(query) }
    }
  }

  /// Gives the entries the pending edits of the rows that have arrived in them.
  func attachPendingEdits(in components: Components, only target: Entry? = nil) {
    for (entry, layer) in missingLayers(in: components) where target == nil || entry === target {
      let attachment = Attachment(entry: entry, edit: ObjectIdentifier(layer.edit))
      guard layer.edit.filter.picksAll || verdicts[attachment] == true else { continue }
      components.cache.layers.add(layer, to: entry)
      if entries[entry]?.basis.debt == .initialData, let row = layer.edit.heldRow,
        !replacedInitialRows.contains(row.hash)
      {
        components.cache.assume(layer, isInValueOf: entry)
      }
    }
  }

  /// Makes the change. `target` is an entry whose arrival the caller has dealt with.
  func commit(in components: Components, except target: Entry? = nil) {
    for entry in changed where entry !== target {
      if let arrival = arrival(for: entry) { components.cache.receive(arrival, in: entry) }
    }
    attachPendingEdits(in: components)
    for (hash, stamp) in stamps { components.cache.rows.renew(hash, to: stamp) }
    undatedCopies.forEach(components.fetches.log)
  }

  func arrival(for entry: Entry) -> Arrival? {
    guard let working = entries[entry], let origin = working.origin, let revision = working.revision else { return nil }
    var arrival = Arrival(origin, revision, date: working.date)
    arrival.absorbedLayers = working.absorbed
    arrival.showsNoChange = working.basis.absorbsInOrder && revision.value === working.absorbedValue
    return arrival
  }

  private func isCurrent(in components: Components) -> Bool {
    entries.allSatisfy { $0.key.isCached && $0.value.basis.isCurrent(for: $0.key) }
      && readings.allSatisfy { components.cache.rows.reading(of: $0.key) == $0.value }
  }

  private func missingLayers(in components: Components) -> [(entry: Entry, layer: Layer)] {
    guard components.cache.layers.hasPending else { return [] }
    let layers = arrivedRows.flatMap(components.cache.layers.pendingLayers(ofRow:)).filter { $0.edit.heldRow != nil }
    guard !layers.isEmpty else { return [] }
    let wanted = Set(layers.compactMap(\.edit.heldRow?.hash))
    return changed.flatMap { entry -> [(entry: Entry, layer: Layer)] in
      let parts = entries[entry]?.revision?.parts ?? []
      let held = Set(parts.lazy.flatMap { $0.rows ?? [] }.map(\.hash).filter(wanted.contains))
      let attached = Set(entry.layers.map { ObjectIdentifier($0.edit) })
      return layers.filter {
        $0.edit.heldRow.map { held.contains($0.hash) } == true && !attached.contains(ObjectIdentifier($0.edit))
      }
      .map { (entry, $0) }
    }
  }
}

extension Engine {
  /// Makes drafts until `attempt` returns a result, which is when one of them was current.
  ///
  /// A slow change could lose to a steady flow of pushes for ever, so after a few tries those wait for it.
  func withDraft<Value>(outlastsPushes: Bool = true, _ attempt: (ChangeDraft) -> Value?) -> Value {
    let patience = 3
    var failureCount = 0
    while true {
      let draft = ChangeDraft(engine: self)
      draft.losesToItself = failureCount > 32
      if let value = attempt(draft) {
        if outlastsPushes && failureCount >= patience { transition { $0.writes.endYielding() } }
        return value
      }
      failureCount += 1
      if outlastsPushes && failureCount == patience { transition { $0.writes.beginYielding() } }
    }
  }
}
