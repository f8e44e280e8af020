/// Works out, outside the lock, which entries a mutation's outcome concerns.
struct SettlementPlanner {
  let engine: Engine
  let mutation: Mutation

  func plan(for outcome: Result<AnyValue, any Error>) -> Settlement {
    var settlement = Settlement()
    switch outcome {
    case .success(let result):
      let reply = mutation.plan.writes(result)
      accountForSavedRows(editableBy: mutation.plan.edits + reply.edits)
      settlement.untouched = untouchedEntries()
      add(reply, to: &settlement)
    case .failure:
      // A mutation that the server refused has changed nothing there.
      guard engine.read({ _ in mutation.isInDoubt }) else { return settlement }
      accountForSavedRows(editableBy: mutation.plan.edits)
    }
    for filter in mutation.plan.invalidates {
      let entries = engine.matcher.withMatches(of: filter, diskChange: ArchiveChange.invalidatedAll) { $1 }
      settlement.invalidations += entries.map { ($0, filter) }
    }
    return settlement
  }

  /// A row that an edit names is loaded, so that it takes the change. Those that it may concern are only marked.
  private func accountForSavedRows(editableBy edits: [Edit]) {
    guard engine.read({ $0.journal.archive != nil }) else { return }
    for edit in edits {
      if case .exact(let key) = edit.filter.scope, let kind = edit.kind {
        _ = engine.loader.withEntry(key, kind: kind, caller: engine.currentCall, onlyIfSaved: true) { _, _ in }
      } else {
        engine.matcher.invalidateSavedRows(editableBy: edit)
      }
    }
  }

  private func add(_ reply: CacheWrites, to settlement: inout Settlement) {
    for (key, value) in reply.values {
      guard let entry = engine.loader.withEntry(key, kind: type(of: value), caller: engine.currentCall, { $1 }) else {
        continue
      }
      settlement.values.append((entry, value))
    }
    for edit in reply.edits {
      let entries = engine.matcher.entries(editableBy: edit)
      let states = engine.read { _ in entries.map { (data: $0.editedValue, hasFetch: $0.hasFetch) } }
      for (entry, state) in zip(entries, states) {
        if edit.changes(state.data) {
          settlement.writes.append((entry, edit))
        } else if state.hasFetch {
          settlement.uncertain.insert(entry)
        }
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
  /// The base still holds a row that this edit removes, and only the edited value one that another edit adds.
  fileprivate func changes(_ data: EditedValue) -> Bool {
    data.base.flatMap(apply) != nil || data.overlay.flatMap { apply($0.resolve()) } != nil
  }
}
