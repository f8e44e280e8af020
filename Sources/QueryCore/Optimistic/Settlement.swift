/// What a mutation's success means for the cache, worked out before the one transition that applies it.
private struct Settlement {
  var values: [(entry: Entry, value: AnyValue)] = []
  var writes: [(entry: Entry, edit: Edit)] = []
  var invalidations: [(entry: Entry, filter: QueryFilter)] = []
  /// Entries that the mutation's edits matched but left as they were, such as lists without its row.
  var untouched: Set<Entry> = []
  /// Entries that the reply says nothing of now, but might once their running fetch has answered.
  var uncertain: Set<Entry> = []
}

extension Engine {
  /// Confirms a mutation's edits, writes its reply and invalidates, as one change.
  func settleSuccess(of mutation: Mutation, reply: CacheWrites) {
    var settlement: Settlement = Settlement(untouched: entriesUntouched(by: mutation))
    outdateSavedRows(for: mutation.plan.edits + reply.edits, of: mutation)
    for (key, value) in reply.values {
      if let entry: Entry = withEntry(key, kind: type(of: value), { $1 }) { settlement.values.append((entry, value)) }
    }
    for edit in reply.edits {
      let entries: [Entry] = entries(editableBy: edit)
      let states: [(shown: ShownValue, isFetching: Bool)] = read { _ in entries.map { ($0.shown, $0.fetch != nil) } }
      for (entry, state) in zip(entries, states) {
        if edit.changes(state.shown) {
          settlement.writes.append((entry, edit))
        } else if state.isFetching {
          settlement.uncertain.insert(entry)
        }
      }
    }
    for filter in mutation.plan.invalidates {
      let entries: [Entry] = withMatches(of: filter, diskChange: ArchiveChange.invalidated) { $1 }
      settlement.invalidations += entries.map { ($0, filter) }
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
    let replied: Set<Entry> = Set(settlement.values.map(\.entry) + settlement.writes.map(\.entry))
    let affected: Set<Entry> = withdrawEdits(of: mutation).union(replied).union(settlement.uncertain).filter(\.isStored)
    let written: Set<Entry> = replied.filter { $0.isStored && !isOverlapped(mutation, on: $0) }
    // A row of the reply goes over the mutation's own edits, which may have inserted it. Anything else replaces them.
    let rewritten: Set<Entry> = Set(settlement.writes.filter { !$0.edit.isOfRow }.map(\.entry)).intersection(written)
    let order: Tick = tick()

    for entry in affected {
      let isSpared: Bool = settlement.untouched.contains(entry) && !replied.contains(entry) && entry.fetch == nil
      if isSpared || rewritten.contains(entry) {
        dropLayers(of: entry) { $0.mutation === mutation }
      } else {
        confirmLayers(of: mutation, on: entry)
      }
      if isSpared { continue }
      entry.details.confirmedAt = order
      if !written.contains(entry) { outdate(entry) }
    }
    for (entry, value) in settlement.values where written.contains(entry) {
      entry.fetch?.isSuperseded = true
      entry.fetch?.isOverwritten = true
      dropConfirmedLayers(of: entry)
      write(dated(value), to: entry)
    }
    for (entry, edit) in settlement.writes where written.contains(entry) {
      // What the running fetch was after is still wanted, but its answer may predate the reply.
      entry.fetch?.isOverwritten = true
      if entry.fetch != nil { outdate(entry) }
      add(Layer(edit: edit, order: mutation.createdAt, mutation: nil), to: entry)
    }

    var causes: [Entry: FetchCause] = [:]
    for (entry, filter) in settlement.invalidations where entry.isStored {
      invalidate(entry)
      if entry.isObserved { entry.details.owesRefetch = true }
      causes[entry] = FetchCause.mutation.by(filter)
    }
    for entry in affected.union(causes.keys) { reconsider(entry, cause: causes[entry] ?? .mutation) }
  }

  /// Whether another mutation of the entry was with the server at the same time, so that neither reply is known to
  /// be the later.
  private func isOverlapped(_ mutation: Mutation, on entry: Entry) -> Bool {
    entry.details.confirmedAt > mutation.sentAt ?? 0
      || entry.layers.contains { $0.mutation !== mutation && $0.mutation?.sentAt != nil }
  }

  private func confirmLayers(of mutation: Mutation, on entry: Entry) {
    for index in entry.layers.indices where entry.details.layers[index].mutation === mutation {
      entry.details.layers[index].mutation = nil
    }
  }
}
