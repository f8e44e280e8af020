/// Prepares an answer for its entry, and lands it.
///
/// A page joins the pages as they are by then. Rows that were changed since the request are changed in the answer too,
/// and its entities are compared with those that are held, so that a slow answer undoes nothing.
struct AnswerLander {
  /// What a landing depends on besides the draft.
  private struct Context {
    let changes: [RowLog.Change]
    let logCount: Int
    let isBeyondLog: Bool
    let wasHeld: Bool
    /// Nil unless a change needs its filter matched.
    let query: CachedQuery?
  }

  let engine: Engine
  let call: FetchCall
  let fetch: Fetch

  /// `isWanted` says, under the lock and once, whether the fetch still waits for this answer.
  func land(_ answer: Answer, ifWanted isWanted: (Components) -> Bool) {
    #if DEBUG
      if case .whole(let revision, _) = answer { engine.warnOfUnreachedEntities(in: revision.value) }
    #endif
    let isDone = engine.transition { components in
      guard let landing = Landing(plain: answer, of: call, in: fetch.entry) else {
        // Nothing is prepared for a fetch that has ended.
        return fetch.phase == .finished && !isWanted(components)
      }
      if isWanted(components) { components.fetches.land(landing, of: fetch) }
      return true
    }
    guard !isDone else { return }
    engine.withDraft { draft in
      let read: Context? = engine.transition { fetch.phase == .finished && !isWanted($0) ? nil : context(in: $0) }
      guard let context = read else { return () }
      var landing = prepare(answer, context, draft)
      if landing.isOutdated {
        // The next request goes by the entry's value, so that must have the confirmed edits which outdated this one.
        engine.rowKeeper.mergeConfirmedEdits(of: [fetch.entry], stamp: call.stamp)
      }
      let isLanded = draft.ifCurrent { components in
        guard components.fetches.rowLog.addedCount == context.logCount else { return false }
        guard isWanted(components) else { return true }
        waitForEdits(of: draft, in: components)
        landing.isUnedited = landing.doubt == nil && isUnedited(by: draft)
        components.fetches.land(landing, of: fetch) { draft.commit(in: components, except: fetch.entry) }
        return true
      }
      return isLanded == true ? () : nil
    }
  }

  private func context(in components: Components) -> Context {
    let log = components.fetches.rowLog
    let changes = fetch.entry.isRowIndexed ? log.changes.filter { $0.stamp > fetch.startedAt } : []
    return Context(
      changes: changes, logCount: log.addedCount,
      isBeyondLog: fetch.entry.isRowIndexed && fetch.startedAt < log.horizon,
      wasHeld: fetch.heldAnswer != nil,
      query: changes.allSatisfy(\.edit.filter.picksAll) ? nil : components.cache.publisher.describe(fetch.entry))
  }

  // MARK: Outside the lock

  private func prepare(_ answer: Answer, _ context: Context, _ draft: ChangeDraft) -> Landing {
    let entry = fetch.entry
    var landing = Landing(answer: answer, call: call)
    var revision: Revision
    switch (answer, draft.revision(of: entry)) {
    case (.whole(let answered, let same), let current):
      revision = answered
      // An equal answer leaves the old value in place, and renews only its stamps.
      if let current, same === current.value, draft.entries[entry]?.basis.mayKeepEqualValue == true {
        revision = answered.keepingPages(of: current)
      }
    case (.patch(_, let patch), let current?):
      guard case .revision(let patched) = patch(current) else {
        landing.isOutdated = true
        return landing
      }
      revision = patched
    case (.patch, nil), (.nothing, _):
      return landing
    }
    draft.trustsEquality = call.keepsEqualData
    if context.isBeyondLog { landing.doubt = .edited }
    revision = replay(context, over: revision, &landing)
    let pushed = context.changes.flatMap { change in
      change.edit.row?.row.map { EntityCopy.all(in: $0, stamp: change.stamp) } ?? []
    }
    draft.put(revision, in: entry, by: .server(call.stamp, pushedSince: pushed), origin: nil)
    landing.arrival = draft.arrival(for: entry)
    return landing
  }

  /// Makes the changes that came after the request again, in the parts that the answer brought.
  private func replay(_ context: Context, over answer: Revision, _ landing: inout Landing) -> Revision {
    let changes = context.changes.filter { change in
      change.edit.accepts(fetch.entry.kind) && context.query.map(change.edit.filter.matches) != false
    }
    guard !changes.isEmpty else { return answer }
    func predates(_ stamp: Stamp) -> (Part) -> Bool {
      { part in part.rows == nil && part.notes.savedStamps.isEmpty && part.notes.requestedAt < stamp }
    }

    let answered = answer.rows(for: Set(changes.compactMap(\.edit.row?.key)), in: predates(.max))
    let earliest =
      answer.parts.lazy.filter(predates(.max)).map(\.notes.requestedAt).filter { $0 > 0 }.min() ?? call.stamp
    let latest = answer.parts.lazy.map(\.notes.requestedAt).max() ?? 0
    var (revision, batch): (Revision, [RowChange]) = (answer, [])
    var inserted: Set<RowKey> = []
    for change in changes where change.stamp > earliest {
      guard var row = change.edit.row else { continue }
      if row.isInsertion && !fetch.intent.addsPage && change.effect == .repeated { inserted.insert(row.key) }
      guard answered[row.key] != nil || inserted.contains(row.key) else { continue }
      if case .undated(let since) = change.effect {
        let conflicts = (row.row as? any QueryEntity)?.conflicts(with: answered[row.key]) == true
        if conflicts && max(latest, call.stamp) > since { landing.needsRefetch = true }
        continue
      }
      guard change.effect == .repeated else {
        landing.doubt = max(landing.doubt ?? .edited, change.effect == .mutated ? .mutated : .edited)
        continue
      }
      if let logged = row.row, let copy = answered[row.key] {
        // The answer was asked for while the mutation was with the server, so its copy may be older or newer than the reply.
        let isUndecided = (copy as? any QueryEntity)?.isNewerByVersion(than: logged) == nil
        if change.isReply && context.wasHeld && isUndecided && HiddenChange.between(copy, logged) != .none {
          landing.needsRefetch = true
        }
        // Entities are compared by their stamps, so only an insertion has to be made again.
        let kept = row.isOfEntity ? sendable(copy) : logged
        row = inserted.contains(row.key) ? row.bringing(kept) : RowChange(row.key, .replace(kept))
        if row.isOfEntity && !row.isInsertion { continue }
      }
      // Only a reload of several pages has parts on both sides of a change.
      if change.stamp > latest || row.isInsertion {
        batch.append(row)
      } else {
        revision = revision.applying(batch, in: predates(.max)).applying([row], in: predates(change.stamp))
        batch = []
      }
    }
    return revision.applying(batch, in: predates(.max))
  }

  // MARK: Under it

  /// Gives the entry the pending edits that concern the answer, so that the cache holds it while one is in flight.
  private func waitForEdits(of draft: ChangeDraft, in components: Components) {
    draft.attachPendingEdits(in: components, only: fetch.entry)
    // A closure on another entry may change the very entity that this answer would give that entry.
    for follower in draft.changed where follower !== fetch.entry {
      for layer in follower.layers where layer.edit.row == nil && layer.set.state == .inFlight {
        components.cache.layers.add(Layer(edit: .none, set: layer.set), to: fetch.entry)
      }
    }
  }

  /// Whether all of the entry's edits are of rows that the answer lacks, so that it need not wait for their mutations.
  /// A new page still waits for a removal, which shifts its offset.
  private func isUnedited(by draft: ChangeDraft) -> Bool {
    let layers = fetch.entry.layers
    return !layers.isEmpty
      && layers.allSatisfy { layer in
        guard let row = layer.edit.heldRow, !draft.arrivedRows.contains(row.hash) else { return false }
        return !(fetch.intent.addsPage && layer.edit.row?.isRemoval == true)
      }
  }
}

extension Revision {
  /// This revision with the equal value and the page versions of `old`, so that its pages count as unchanged.
  fileprivate func keepingPages(of old: Revision) -> Revision {
    var kept = Revision(value: old.value, parts: parts)
    for index in parts.indices where old.part(at: index).notes.version != 0 {
      kept.parts[index].notes.version = old.parts[index].notes.version
    }
    return kept
  }
}
