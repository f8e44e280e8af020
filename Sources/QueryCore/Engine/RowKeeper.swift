extension Engine {
  var rowKeeper: RowKeeper { RowKeeper(engine: self) }
}

/// Does the work on stored values that takes app code: indexing rows, merging confirmed edits and loading later pages.
struct RowKeeper {
  let engine: Engine

  /// Lists the rows of the values that have no list yet, and brings their entities and pending row edits up to date.
  func indexNewValues() {
    while true {
      // In batches, so that one entry that changes meanwhile does not undo the work on a whole cache.
      let batch = engine.read { Array($0.cache.rows.unindexed.keys) }
      guard !batch.isEmpty else { return }
      for start in stride(from: 0, to: batch.count, by: 64) { index(batch[start...].prefix(64)) }
    }
  }

  /// Makes sure that the index knows every holder of rows of a type.
  func track(_ type: Any.Type) {
    let isBehind = engine.transition { components in
      components.cache.rows.track(type, among: components.cache.index.all)
      return !components.cache.rows.unindexed.isEmpty
    }
    if isBehind { indexNewValues() }
  }

  /// Makes the entries' confirmed edits part of their values, and spreads what they did to entities.
  func mergeConfirmedEdits(of entries: [Entry], stamp: Stamp) {
    guard !entries.isEmpty else { return }
    engine.withDraft { draft in
      let cached = engine.read { _ in entries.filter(\.isCached) }
      draft.read(cached)
      var merged: [(entry: Entry, old: Revision, new: Revision)] = []
      for entry in cached {
        guard let working = draft.entries[entry], !working.absorbed.isEmpty, let old = working.basis.revision,
          let new = working.revision
        else { continue }
        merged.append((entry, old, new))
      }
      draft.rewrite(merged, origin: nil, stamp: stamp)
      return draft.ifCurrent { draft.commit(in: $0) }
    }
  }

  /// Reads the pages that the first frame did without, for whatever needs every entry whole.
  func loadRemainingPages() {
    for entry in engine.read({ $0.cache.partlyLoaded }) { loadRemainingPages(of: entry) }
  }

  func loadRemainingPages(of entry: Entry) {
    guard let remainder = engine.read({ _ in entry.existingDetails?.remainingPages }) else { return }
    let rest = remainder.load()?.resolve()
    engine.withDraft { draft in
      guard engine.read({ _ in entry.details.remainingPages === remainder }) else { return () }
      if let head = draft.revision(of: entry)?.withPageVersions, let rest,
        let value = head.value.pages?.appending(rest.value)
      {
        let whole = Revision(value: value, parts: head.parts + rest.withPageVersions.parts)
        draft.put(whole, in: entry, by: .server(0), origin: nil)
      }
      return draft.ifCurrent(.deferred) { components in
        guard entry.details.remainingPages === remainder else { return }
        components.transition.advanceStamps(past: rest?.latestSavedStamp ?? 0)
        components.cache.setRemainingPages(nil, of: entry)
        draft.commit(in: components)
        // The rest could not be read, so the list has lost its end.
        if rest == nil { components.cache.invalidate(entry) }
      }
    }
  }

  private func index(_ entries: ArraySlice<Entry>) {
    engine.withDraft { draft in
      let owing = engine.read { components in entries.filter { components.cache.rows.unindexed[$0] != nil } }
      draft.read(owing)
      for entry in owing {
        guard let working = draft.entries[entry], let debt = working.basis.debt, let revision = working.revision else {
          continue
        }
        draft.replyWindow = if case .reply(let window) = debt { window } else { nil }
        let authority: ChangeDraft.Authority =
          switch debt {
          case .server(let stamp): .server(stamp)
          case .reply(let window): .server(window.upperBound)
          case .initialData, .reset: .initialData
          }
        draft.put(revision, in: entry, by: authority, origin: nil)
      }
      // A view may be updating, as this is how a saved row gets to its first frame.
      let doubted = draft.doubtedRows.isEmpty ? [] : draft.holders(of: draft.doubtedRows)
      return draft.ifCurrent(.deferred) { components in
        draft.commit(in: components)
        for entry in doubted { components.fetches.invalidateWithoutRestart(entry, cause: .mutation) }
      }
    }
  }
}
