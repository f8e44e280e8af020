extension Engine {
  var writeRunner: WriteRunner { WriteRunner(engine: self) }
}

/// Makes the changes of a push, or those of a reply's entities, as one change beneath the pending edits.
struct WriteRunner {
  /// What a write does besides giving entries new values.
  private struct Plan {
    var footprint: PushedWrite.Footprint = PushedWrite.Footprint()
    let hasWaited: Bool
    /// The rows that the closures of the mutations which it waited for may have changed.
    let rewrittenRows: Set<RowKey>
    var invalidates: Bool = false
    var invalidated: [(entry: Entry, cause: FetchCause)] = []
    /// Entries that a closure was meant for, whose running fetches may or may not have its change.
    var edited: Set<Entry> = []
    /// Entries whose data it sets.
    var replaced: [Entry] = []
    var logged: [RowLog.Change] = []
  }

  let engine: Engine

  /// Makes a write now, or as soon as the mutations that it may be the echo of have settled.
  func push(_ operations: [CacheWrites.Operation], caller: Call?) {
    guard !operations.isEmpty else { return }
    let (stamp, mayWrite) = engine.transition { ($0.transition.stamp(), $0.jobs.mayWrite(caller)) }
    guard mayWrite else { return }
    prepare(for: operations, caller: caller)
    _ = make(PushedWrite(operations, stamp: stamp), behind: nil)
  }

  /// Writes rows that a mutation's reply brought at `stamp`, having been on its way during `window`. They wait for nothing.
  func writeReply(_ edits: [Edit], stamp: Stamp, window: Range<Stamp>) {
    _ = make(PushedWrite(edits.map(CacheWrites.Operation.edit), stamp: stamp), behind: nil, replyWindow: window)
  }

  /// Tries the writes that have been waiting again, in order.
  func resume(_ writes: [PushedWrite]) {
    var stillWaiting = WaitingWrites.Claims()
    let states = engine.read { _ in
      writes.map { (footprint: $0.footprint, isBlocked: $0.awaited.contains { $0.state == .inFlight }) }
    }
    // This comes first, as a write makes its entries' confirmed edits part of their values.
    let rewritten = rowsRewritten(whileWaiting: zip(writes, states).filter { !$1.isBlocked }.map(\.0))
    for case (let write, (let footprint?, let isBlocked)) in zip(writes, states) {
      if isBlocked || stillWaiting.overlap(footprint) || !make(write, behind: stillWaiting, rewrittenRows: rewritten) {
        stillWaiting.add(footprint)
      }
    }
    engine.transition { $0.writes.endPass() }
  }

  /// Loads the saved entries and pages that the operations can change, and marks as stale those that stay on disk.
  private func prepare(for operations: [CacheWrites.Operation], caller: Call?) {
    for edit in operations.compactMap(\.edit) { engine.matcher.accountForSavedRows(editableBy: edit, marking: .stale) }
    engine.rowKeeper.loadRemainingPages()
  }

  /// False if it has to wait.
  private func make(
    _ write: PushedWrite, behind earlier: WaitingWrites.Claims?, rewrittenRows: Set<RowKey> = [],
    replyWindow: Range<Stamp>? = nil
  ) -> Bool {
    let isReply = replyWindow != nil
    return engine.withDraft(outlastsPushes: isReply) { draft in
      draft.replyWindow = replyWindow
      // The app has said that this has changed, so no `==` may hide it.
      draft.trustsEquality = false
      let confirmed = earlier == nil ? [] : confirmedEdits(awaitedBy: write)
      var plan = Plan(hasWaited: earlier != nil, rewrittenRows: rewrittenRows)
      // Only now, as the write may have waited for the create of its row.
      for operation in write.operations {
        add(operation.translated(by: engine.ids), of: write, after: confirmed, to: &plan, draft)
      }
      if !draft.doubtedRows.isEmpty { plan.invalidated += draft.holders(of: draft.doubtedRows).map { ($0, .mutation) } }
      plan.footprint.entries.formUnion(draft.changed)
      if write.operations.contains(where: { $0.edit != nil }) { plan.footprint.rows.formUnion(draft.stamps.keys) }
      return draft.ifCurrent { components in
        guard components.jobs.clearedAt < write.stamp else { return true }
        let isOnlySets = write.operations.allSatisfy { $0.edit == nil }
        if isReply || isOnlySets || components.writes.mayProceed(plan.footprint, of: write, behind: earlier) {
          components.writes.willMake(write)
          commit(plan, draft, isReply: isReply, in: components)
          // Dated by when the write came, or those that waited behind it would count as older than its data.
          for entry in plan.replaced { entry.existingDetails?.answeredAt = write.stamp }
        } else if components.writes.isFull && write.footprint == nil {
          for entry in plan.footprint.entries.union(plan.invalidated.map(\.entry)) where entry.isCached {
            components.fetches.invalidateWithoutRestart(entry, cause: .invalidation)
          }
        } else {
          components.writes.enqueue(write, touching: plan.footprint)
          return false
        }
        return true
      }
    }
  }

  private func commit(_ plan: Plan, _ draft: ChangeDraft, isReply: Bool, in components: Components) {
    draft.commit(in: components)
    if plan.invalidates { components.cache.lastInvalidationAt = components.transition.stamp() }
    for var change in plan.logged {
      change.isReply = isReply
      components.fetches.log(change)
    }
    for entry in plan.edited where components.fetches.fetch(of: entry)?.intent.addsPage == false {
      components.cache.noteEdit(of: entry)
    }
    for (entry, cause) in plan.invalidated where entry.isCached {
      components.fetches.invalidateWithoutRestart(entry, cause: cause)
    }
  }

  // MARK: Planning

  /// `confirmed` are the edits of the mutations that the write has waited for, and that have succeeded.
  private func add(
    _ operation: CacheWrites.Operation, of write: PushedWrite, after confirmed: [Edit], to plan: inout Plan,
    _ draft: ChangeDraft
  ) {
    switch operation {
    case .set(let key, let value):
      guard let entry = engine.loader.withEntry(key, kind: type(of: value), caller: nil, since: write.stamp, { $1 })
      else { return }
      if plan.hasWaited && engine.read({ _ in max(entry.details.answeredAt, entry.details.confirmedAt) > write.stamp })
      {
        // What the entry has been given meanwhile may be later.
        return plan.invalidated.append((entry, .invalidation))
      }
      plan.replaced.append(entry)
      let revision =
        draft.revision(of: entry)?.replacingValue(with: value, keepsCursors: false) ?? Revision(value: value)
      draft.put(revision, in: entry, by: .app(write.stamp, isWhole: true), origin: .write)
    case .invalidate(let filter):
      let entries = engine.matcher.withMatches(of: filter, diskChange: ArchiveChange.invalidatedAll) { $1 }
      plan.invalidates = true
      plan.invalidated += entries.map { ($0, FetchCause.invalidation.by(filter)) }
    case .edit(let edit):
      var targets = targets(of: edit, in: draft)
      if plan.hasWaited {
        let outrun = entries(among: targets, thatMayHave: edit, since: write.stamp)
        plan.invalidated += outrun.map { ($0, .invalidation) }
        targets.removeAll(where: outrun.contains)
      }
      plan.footprint.entries.formUnion(targets)
      if let row = edit.row {
        add(row, of: edit, to: targets, stamp: write.stamp, after: confirmed, to: &plan, draft)
      } else if confirmed.isEmpty {
        plan.footprint.rewritten.formUnion(targets)
        plan.edited.formUnion(targets)
        draft.read(targets)
        let changes = targets.compactMap { entry in
          draft.revision(of: entry).map { (entry, $0, $0.applying([edit.change])) }
        }
        draft.rewrite(changes, origin: nil, stamp: write.stamp)
      } else {
        // The closure may be that mutation's own change, which would then count twice.
        plan.invalidated += targets.map { ($0, .invalidation) }
      }
    }
  }

  private func add(
    _ row: RowChange, of edit: Edit, to targets: [Entry], stamp: Stamp, after confirmed: [Edit], to plan: inout Plan,
    _ draft: ChangeDraft
  ) {
    plan.footprint.rows.insert(row.key.hash)
    if row.isInsertion { plan.footprint.extended.formUnion(targets) }
    let followsOwnEdit = confirmed.contains { edit in
      if let edited = edit.row { return row.key.names.contains(edited.key) }
      return row.row == nil || plan.rewrittenRows.contains(row.key)
    }
    guard let arriving = row.row else {
      plan.logged.append(RowLog.Change(edit: edit, effect: row.isEdit ? .edited : .repeated, stamp: stamp))
      guard !(row.isEdit && followsOwnEdit) else {
        plan.invalidated += targets.map { ($0, .invalidation) }
        return
      }
      let before = targets.map(draft.revision)
      if row.isEdit && row.isOfEntity { draft.stamps[row.key.hash] = stamp }
      draft.apply([row], to: targets)
      guard row.isEdit else { return }
      for case (let entry, let old?) in zip(targets, before) {
        draft.spreadChanges(in: entry, since: old, stamp: stamp)
      }
      return
    }

    var stored = arriving
    if followsOwnEdit, let held = heldRow(row.key, in: draft) {
      // It came while the mutation was with the server, so it may be from before that or after.
      let isNewer = (arriving as? any QueryEntity)?.isNewerByVersion(than: held)
      if isNewer == nil && HiddenChange.between(arriving, held) != .none {
        plan.invalidated += draft.holders(of: [row.key.hash]).map { ($0, .invalidation) }
        // An answer that is on its way may yet bring the row to another entry.
        plan.logged.append(RowLog.Change(edit: edit, effect: .edited, stamp: stamp))
      }
      stored = isNewer == true ? draft.takeIn(arriving, stamp: stamp) : held
    } else {
      stored = draft.takeIn(arriving, stamp: stamp)
    }
    let change = row.bringing(stored)
    draft.arrivedRows.insert(row.key.hash)
    // An entity's holders have followed already, unless they have it under a local id.
    if row.isInsertion || !row.isOfEntity || !row.key.aliases.isEmpty { draft.apply([change], to: targets) }
    plan.logged.append(RowLog.Change(edit: Edit(edit.filter, row: change), effect: .repeated, stamp: stamp))
  }

  /// The entries whose data has come while an edit waited, and so may have it already, or something later.
  private func entries(among targets: [Entry], thatMayHave edit: Edit, since stamp: Stamp) -> Set<Entry> {
    // Copies of an entity are compared by their stamps.
    if edit.row?.isOfEntity == true && edit.row?.row != nil { return [] }
    let isClosure = edit.row?.isEdit != false
    let renewed = engine.read { _ in
      targets.filter { entry in
        guard let details = entry.existingDetails else { return false }
        // The server may have made an answer after the push, although it was asked before.
        return details.answeredAt > stamp || (isClosure && details.fetchEndedAt > stamp && details.failure == nil)
      }
    }
    // If one entry may have the closure's change to an entity, so may all, as their copies are kept the same.
    return Set(isClosure && edit.row?.isOfEntity == true && !renewed.isEmpty ? targets : renewed)
  }

  private func confirmedEdits(awaitedBy write: PushedWrite) -> [Edit] {
    engine.read { _ in write.awaited.filter { $0.state == .confirmed } }.flatMap(\.edits)
  }

  /// Those of the writes' rows that may have been changed by the closure of a mutation which they waited for.
  private func rowsRewritten(whileWaiting writes: [PushedWrite]) -> Set<RowKey> {
    let draft = ChangeDraft(engine: engine)
    var rewritten: Set<RowKey> = []
    for write in writes where confirmedEdits(awaitedBy: write).contains(where: { $0.row == nil }) {
      let keys = write.operations.compactMap { $0.translated(by: engine.ids).edit?.row?.key }
      rewritten.formUnion(keys.filter { mayHaveRewritten($0, since: write.stamp, in: draft) })
    }
    return rewritten
  }

  /// Whether the closure of a mutation that has succeeded since `stamp` changed a row, or it is too late to tell.
  private func mayHaveRewritten(_ key: RowKey, since stamp: Stamp, in draft: ChangeDraft) -> Bool {
    draft.holders(of: [key.hash]).contains { entry in
      guard let working = draft.entries[entry], working.absorbed.contains(where: { $0.edit.row == nil }) else {
        return engine.read { _ in entry.existingDetails?.confirmedAt ?? 0 > stamp }
      }
      guard let before = working.basis.revision?.rows(for: [key])[key],
        let after = working.revision?.rows(for: [key])[key]
      else { return true }
      return HiddenChange.between(before, after) != .none
    }
  }

  private func targets(of edit: Edit, in draft: ChangeDraft) -> [Entry] {
    guard let row = edit.heldRow else { return engine.matcher.entries(editableBy: edit) }
    engine.rowKeeper.track(row.type)
    let hashes = Set(row.names.map(\.hash))
    let holders = draft.holders(of: hashes).union(engine.read { $0.cache.layers.entries(confirmedToAdd: hashes) })
    return engine.matcher.entries(among: Array(holders), pickedBy: edit.filter)
  }

  private func heldRow(_ key: RowKey, in draft: ChangeDraft) -> (any Sendable)? {
    draft.holders(of: [key.hash]).lazy.compactMap { draft.revision(of: $0)?.rows(for: [key])[key] }.first.map(sendable)
  }
}
