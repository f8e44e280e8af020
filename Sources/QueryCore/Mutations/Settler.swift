/// What a mutation's outcome means for the cache. Finding that out takes app code, so it is prepared outside the lock,
/// and then applied as one change.
struct Settlement {
  /// Why a create failed, for what waits for its id.
  var reason: String?
  /// Whole values from the reply.
  var values: [(entry: Entry, value: AnyValue)] = []
  /// Changes to parts of values, from the reply.
  var writes: [(entry: Entry, edit: Edit)] = []
  var invalidations: [(entry: Entry, filter: QueryFilter)] = []
  /// Entries that the mutation's edits matched but left as they were, such as lists without its row.
  var untouched: Set<Entry> = []
  /// Entries without data that a closure of the reply is for. An answer that is on its way there may predate it.
  var uncertain: [Entry] = []
  /// The reply's changes to plain rows, for the answers that are on their way.
  var rowWrites: [Edit] = []
  /// Its changes to entities, each with the entries that it concerns.
  var entityWrites: [(edit: Edit, entries: [Entry])] = []
  /// Merges confirmed edits into `entries`, writes `entityWrites` as of the stamp, and then saves `unsaved`.
  /// That runs app code, so it follows the transition.
  var finish: (_ entries: [Entry], _ entityWrites: [Edit], Stamp, _ unsaved: [Entry]) -> Void = { _, _, _, _ in }
}

/// Brings the outcome of a mutation into the cache.
///
/// After it, every entry that the mutation touched either holds the server's word, or is invalidated and shows the
/// confirmed edit until its refetch lands. That refetch waits for the entry's other pending edits, so a burst ends in one.
struct Settler {
  let transition: Transition
  let cache: Cache
  let fetches: FetchScheduler
  let previousData: PreviousDataRegistry

  func confirm(_ mutation: Mutation, with settlement: Settlement) {
    let edited = cache.layers.settle(mutation.edits, as: .confirmed)
    let replied = Set(settlement.values.map(\.entry) + settlement.writes.map(\.entry))
    let outrun = settlement.values.map(\.entry).filter { isOutrun($0, by: mutation) }
    let written = writeReply(of: mutation, settlement)
    let entityWrites = settlement.entityWrites.filter { !isOverlapped($0.edit, on: $0.entries, of: mutation) }
    let repliedRows = Set(entityWrites.compactMap(\.edit.row?.key.hash))
    let followers = Set(entityWrites.flatMap(\.entries))
    let concerned = Set(settlement.entityWrites.flatMap(\.entries))
    let affected = edited.union(replied).union(concerned).union(settlement.uncertain.filter(\.hasFetch)).filter(
      \.isCached)

    let now = transition.stamp()
    for entry in affected {
      let isWritten = written.contains(entry) || (followers.contains(entry) && !replied.contains(entry))
      if isWritten {
        entry.details.confirmedAt = now
        // A running fetch may predate the reply. The row log can mend its answer only if the reply has every edited row.
        let isCovered =
          !replied.contains(entry)
          && entry.layers.allSatisfy {
            $0.set !== mutation.edits || $0.edit.row.map { repliedRows.contains($0.key.hash) } == true
          }
        if !isCovered { (entry.details.mutatedAt, entry.details.repliedAt) = (now, now) }
        if !isCovered && entry.hasFetch && !settlement.values.contains(where: { $0.entry === entry }) {
          cache.invalidateAfterMutation(entry)
        }
      } else if settlement.untouched.contains(entry) && !replied.contains(entry) && !concerned.contains(entry)
        && !entry.hasFetch
      {
        cache.layers.drop(from: entry) { $0.set === mutation.edits }
        continue
      } else {
        cache.invalidateAfterMutation(entry)
      }
      if !written.contains(entry) { cache.publisher.save(entry) }
    }

    // After a doubt, the reply may be the server's record of a much earlier try.
    for entry in mutation.isInDoubt ? Array(written.union(followers)) : outrun where entry.isCached {
      invalidate(entry)
    }

    let allRepliedRows = repliedRows.union(settlement.rowWrites.compactMap(\.row?.key.hash))
    for edit in mutation.edits.edits where edit.heldRow.map({ !allRepliedRows.contains($0.hash) }) == true {
      fetches.log(RowLog.Change(edit: edit, effect: edit.row?.isEdit == true ? .mutated : .repeated, stamp: now))
    }
    for edit in settlement.rowWrites {
      let mayUndo = edit.row?.isEdit == true || (mutation.isInDoubt && edit.row?.row != nil)
      fetches.log(RowLog.Change(edit: edit, effect: mayUndo ? .mutated : .repeated, stamp: now))
    }
    // Entities cannot wait for a refetch to end their confirmed edits, as any other entry may bring a later copy first.
    let merged = affected.filter { $0.kind.shape.holdsEntities }.union(settlement.writes.map(\.entry))
    if !merged.isEmpty || !entityWrites.isEmpty {
      // The mutation leaves the outbox now. If the app dies before its reply is saved too, these must not look fresh.
      let unsaved = followers.filter { mutation.isDurable && $0.isCached }
      for entry in unsaved { cache.publisher.save(.stale, of: entry) }
      transition.afterUnlock { settlement.finish(Array(merged), entityWrites.map(\.edit), now, Array(unsaved)) }
    }
    invalidate(settlement.invalidations, andReconsider: affected)
  }

  /// Whether the entry was invalidated, or a live source caught up, since sending, so that the reply is not fresh.
  ///
  /// An entry that is empty, or has no stamp for its invalidation, goes by the client's last invalidation of anything.
  private func isOutrun(_ entry: Entry, by mutation: Mutation) -> Bool {
    let canTell = entry.value != nil && (entry.mark != .invalidated || entry.existingDetails?.invalidatedAt ?? 0 > 0)
    let own = entry.existingDetails.map { max($0.invalidatedAt, $0.missesPushesUntil) } ?? 0
    return (canTell ? own : cache.lastInvalidationAt) > mutation.sentAt ?? .max
  }

  /// Whether another mutation of the same entity was with the server too, so that neither reply is known to be the later.
  private func isOverlapped(_ edit: Edit, on entries: [Entry], of mutation: Mutation) -> Bool {
    guard let row = edit.row, !row.isRemoval else { return false }
    let hasChangedSince = cache.rows.reading(of: row.key.hash)?.stamp ?? 0 > mutation.sentAt ?? .max
    return entries.contains { entry in
      if hasChangedSince && entry.details.confirmedAt > mutation.sentAt ?? .max { return true }
      return entry.layers.contains { layer in
        [.inFlight, .paused].contains(layer.set.state) && layer.edit.row.map { $0.key.hash == row.key.hash } != false
      }
    }
  }

  /// Removes a mutation's edits. `isInDoubt` if the server may have applied it all the same.
  func withdraw(_ mutation: Mutation, isInDoubt: Bool, with settlement: Settlement = Settlement()) {
    let edited = cache.layers.settle(mutation.edits, as: .withdrawn).filter(\.isCached)
    previousData.didWithdraw(mutation.edits)
    if isInDoubt {
      edited.forEach(cache.invalidateAfterMutation)
      for edit in mutation.edits.edits where edit.heldRow != nil {
        fetches.log(RowLog.Change(edit: edit, effect: .mutated, stamp: transition.stamp()))
      }
    }
    invalidate(settlement.invalidations, andReconsider: edited)
  }

  /// Returns the entries that took it.
  private func writeReply(of mutation: Mutation, _ settlement: Settlement) -> Set<Entry> {
    var written: Set<Entry> = []
    func offer(_ content: Arrival.Content, to entry: Entry) -> Bool {
      let arrival = Arrival(.reply(to: mutation.edits), content: content, stamp: mutation.sentAt)
      guard entry.isCached, cache.receive(arrival, in: entry) == .commit else { return false }
      written.insert(entry)
      return true
    }

    for (entry, value) in settlement.values {
      guard offer(.value(Revision(value: value)), to: entry), entry.isRowIndexed else { continue }
      cache.rows.setDebt(.reply(mutation.earliestReplyAt..<transition.stamp()), of: entry)
    }
    let reply = EditSet([], order: mutation.edits.order, state: .confirmed)
    reply.settledAt = transition.stamp()
    for (entry, edit) in settlement.writes where offer(.edit(Layer(edit: edit, set: reply)), to: entry) {
      // A row of the reply goes over the mutation's own edits, which may have inserted it. Anything else replaces them.
      guard edit.row == nil else { continue }
      cache.layers.drop(from: entry) { $0.set === mutation.edits }
      cache.publisher.save(entry)
    }
    return written
  }

  /// Its refetch starts when it is next reconsidered.
  private func invalidate(_ entry: Entry) {
    cache.invalidate(entry)
    if entry.isObserved { entry.details.needsRefetch = true }
  }

  private func invalidate(_ invalidations: [(entry: Entry, filter: QueryFilter)], andReconsider others: Set<Entry>) {
    var causes: [Entry: FetchCause] = [:]
    for (entry, filter) in invalidations where entry.isCached {
      invalidate(entry)
      causes[entry] = FetchCause.mutation.by(filter)
    }
    for entry in others.union(causes.keys) { fetches.reconsider(entry, cause: causes[entry] ?? .mutation) }
  }
}
