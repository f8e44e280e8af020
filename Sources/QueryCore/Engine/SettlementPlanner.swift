/// Works out, outside the lock, which entries a mutation's outcome concerns.
struct SettlementPlanner {
  let engine: Engine
  let mutation: Mutation

  func plan(for outcome: Result<AnyValue, any Error>) -> Settlement {
    var settlement = Settlement()
    switch outcome {
    case .success(let result):
      let reply = mutation.plan.writes(result).operations.map { $0.translated(by: engine.ids) }
      accountForSavedRows(editableBy: mutation.plan.edits + reply.compactMap(\.edit))
      settlement.untouched = untouchedEntries()
      for operation in reply { add(operation, to: &settlement) }
      let earliest = engine.read { _ in mutation.earliestReplyAt }
      settlement.finish = { [engine] entries, entityWrites, stamp, unsaved in
        let confirmedAt = stamp - 1
        engine.rowKeeper.mergeConfirmedEdits(of: entries, stamp: confirmedAt)
        if !entityWrites.isEmpty {
          engine.writeRunner.writeReply(
            entityWrites, stamp: stamp, window: min(earliest, confirmedAt)..<confirmedAt)
        }
        guard !unsaved.isEmpty else { return }
        engine.transition { for entry in unsaved where entry.isCached { $0.cache.publisher.save(entry) } }
      }
    case .failure(let error):
      if mutation.plan.localIDs?.created != nil { settlement.reason = error.reasonText }
      // A mutation that the server refused has changed nothing there.
      guard engine.read({ _ in mutation.isInDoubt }) else { return settlement }
      accountForSavedRows(editableBy: mutation.plan.edits)
    }
    for filter in mutation.plan.invalidates { add(.invalidate(filter), to: &settlement) }
    return settlement
  }

  private func accountForSavedRows(editableBy edits: [Edit]) {
    for edit in edits {
      engine.matcher.accountForSavedRows(editableBy: edit, marking: edit.row == nil ? .invalidated : .stale)
    }
    if !edits.isEmpty { engine.rowKeeper.loadRemainingPages() }
  }

  private func add(_ operation: CacheWrites.Operation, to settlement: inout Settlement) {
    switch operation {
    case .set(let key, let value):
      let entry = engine.loader.withEntry(key, kind: type(of: value), caller: engine.currentCall) { $1 }
      if let entry { settlement.values.append((entry, value)) }
    case .invalidate(let filter):
      let entries = engine.matcher.withMatches(of: filter, diskChange: ArchiveChange.invalidatedAll) { $1 }
      settlement.invalidations += entries.map { ($0, filter) }
    case .edit(let edit):
      let entries = engine.matcher.entries(editableBy: edit)
      let states = engine.read { _ in entries.map { $0.editedValue } }
      let changed = zip(entries, states).filter { $1.base != nil && edit.changes($1) }.map(\.0)
      if edit.row?.isOfEntity == true {
        // An entry whose answer is held has the mutation's edit of the row, and no data yet.
        let waiting = engine.read { _ in
          mutation.edits.entries.filter {
            $0.layers.contains { $0.set === mutation.edits && $0.edit.row?.key.hash == edit.row?.key.hash }
          }
        }
        settlement.entityWrites.append((edit, Array(waiting.union(changed))))
      } else {
        settlement.writes += changed.map { ($0, edit) }
        if edit.row != nil { settlement.rowWrites.append(edit) }
        if edit.row == nil { settlement.uncertain += zip(entries, states).filter { $1.base == nil }.map(\.0) }
      }
    }
  }

  private func untouchedEntries() -> Set<Entry> {
    let idle = engine.read { _ in
      mutation.edits.entries.filter { !$0.hasFetch }.map { entry in
        (entry: entry, data: entry.editedValue, edits: entry.layers.filter { $0.set === mutation.edits }.map(\.edit))
      }
    }
    return Set(idle.filter { candidate in !candidate.edits.contains { $0.changes(candidate.data) } }.map(\.entry))
  }
}

extension Edit {
  /// It is tried with and without the pending edits, as one of those may have removed its row, or added it.
  fileprivate func changes(_ data: EditedValue) -> Bool {
    data.base.map(changes) == true || data.overlay.map { changes($0.resolve()) } == true
  }
}
