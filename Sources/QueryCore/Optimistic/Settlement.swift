/// What a mutation's success means for the cache, worked out before the one transition that applies it.
struct Settlement {
  var values: [(entry: Entry, value: AnyValue)] = []
  var writes: [(entry: Entry, edit: Edit)] = []
  var invalidations: [(entry: Entry, filter: QueryFilter)] = []
  /// Entries that the mutation's edits matched but left as they were, such as lists without its row.
  var untouched: Set<Entry> = []
}

extension Engine {
  /// Confirms a mutation's edits, writes its reply and invalidates, as one change.
  func settleSuccess(of mutation: Mutation, reply: CacheWrites) {
    let plan: MutationPlan = mutation.plan
    var settlement: Settlement = Settlement(untouched: entriesUntouched(by: mutation))
    outdateSavedRows(for: plan.edits + reply.edits, of: mutation)
    for (key, value) in reply.values {
      if let entry: Entry = withEntry(key, kind: type(of: value), { $1 }) { settlement.values.append((entry, value)) }
    }
    for edit in reply.edits {
      let candidates: [(Entry, ShownValue, Bool)] = withMatches(of: edit.filter) { _, entries in
        entries.map { ($0, $0.shown, $0.fetch != nil) }
      }
      for (entry, shown, isFetching) in candidates where edit.accepts(entry.kind) && (isFetching || edit.changes(shown))
      {
        settlement.writes.append((entry, edit))
      }
    }
    for filter in plan.invalidates {
      settlement.invalidations += withMatches(of: filter, diskChange: ArchiveChange.invalidated) {
        $1.map { ($0, filter) }
      }
    }
    transition { state in
      if mutation.phase == .concluding { state.apply(settlement, of: mutation) }
    }
    // The written edits are layers so far, because running them is app code.
    for entry in Set(settlement.writes.map(\.entry)) { update(entry, refreshes: false) { $0 } }
  }

  private func entriesUntouched(by mutation: Mutation) -> Set<Entry> {
    let idle: [(entry: Entry, shown: ShownValue, edits: [Edit])] = read { _ in
      mutation.editedEntries.filter { $0.fetch == nil }.map { entry in
        (entry, entry.shown, entry.layers.filter { $0.mutation === mutation }.map(\.edit))
      }
    }
    return Set(idle.filter { candidate in !candidate.edits.contains { $0.changes(candidate.shown) } }.map(\.entry))
  }
}

extension Edit {
  /// The base still holds a row that this edit removes, and only the shown value one that another edit adds.
  fileprivate func changes(_ shown: ShownValue) -> Bool {
    shown.base.flatMap(apply) != nil || shown.overlay.flatMap { apply($0.resolve()) } != nil
  }
}

extension EngineState {
  fileprivate mutating func apply(_ settlement: Settlement, of mutation: Mutation) {
    let edited: Set<Entry> = withdrawEdits(of: mutation)
    let replied: Set<Entry> = Set(settlement.values.map(\.entry) + settlement.writes.map(\.entry)).filter(\.isStored)
    let written: Set<Entry> = replied.filter { entry in !entry.layers.contains { overlaps($0, mutation) } }
    let now: Tick = tick()

    for entry in edited.union(replied) where entry.isStored {
      if written.contains(entry)
        || (settlement.untouched.contains(entry) && !replied.contains(entry) && entry.fetch == nil)
      {
        dropLayers(of: entry) { $0.mutation === mutation }
        continue
      }
      for index in entry.layers.indices where entry.details.layers[index].mutation === mutation {
        entry.details.layers[index].mutation = nil
        entry.details.layers[index].confirmedAt = now
      }
      outdate(entry)
    }
    for (entry, value) in settlement.values where written.contains(entry) {
      entry.fetch?.isSuperseded = true
      dropConfirmedLayers(of: entry)
      write(dated(value), to: entry)
    }
    for (entry, edit) in settlement.writes where written.contains(entry) {
      // What the running fetch was after is still wanted, but its answer may predate the reply.
      if entry.fetch != nil { outdate(entry) }
      add(Layer(edit: edit, order: mutation.createdAt, mutation: nil, confirmedAt: now), to: entry)
    }

    var causes: [Entry: FetchCause] = [:]
    for (entry, filter) in settlement.invalidations where entry.isStored {
      invalidate(entry)
      if entry.isObserved { entry.details.owesRefetch = true }
      causes[entry] = FetchCause.mutation.by(filter)
    }
    for entry in edited.union(replied).union(causes.keys) { reconsider(entry, cause: causes[entry] ?? .mutation) }
  }

  /// Whether the server may have applied another mutation's layer after it composed this one's reply, or before.
  private func overlaps(_ layer: Layer, _ mutation: Mutation) -> Bool {
    guard let other: Mutation = layer.mutation else { return layer.confirmedAt > mutation.sentAt ?? 0 }
    return other !== mutation && other.sentAt != nil
  }
}
