/// What a mutation's outcome means for the cache. Finding that out takes app code, so it is prepared outside the lock,
/// and then applied as one change.
struct Settlement {
  /// Whole values from the reply.
  var values: [(entry: Entry, value: AnyValue)] = []
  /// Changes to parts of values, from the reply.
  var writes: [(entry: Entry, edit: Edit)] = []
  var invalidations: [(entry: Entry, filter: QueryFilter)] = []
  /// Entries that the mutation's edits matched but left as they were, such as lists without its row.
  var untouched: Set<Entry> = []
  /// Entries that the reply says nothing of now, but might once their running fetch has answered.
  var uncertain: Set<Entry> = []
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
    let affected = edited.union(replied).union(settlement.uncertain).filter(\.isCached)
    let written = writeReply(of: mutation, settlement)

    let now = transition.stamp()
    for entry in affected {
      if settlement.untouched.contains(entry) && !replied.contains(entry) && !entry.hasFetch {
        cache.layers.drop(from: entry) { $0.set === mutation.edits }
      } else if written.contains(entry) {
        (entry.details.mutatedAt, entry.details.repliedAt) = (now, now)
      } else {
        cache.invalidateAfterMutation(entry)
        cache.publisher.save(entry)
      }
    }
    // After a change to part of the value, what a running fetch was after is still wanted, but its answer may predate
    // the reply.
    for (entry, _) in settlement.writes where written.contains(entry) && entry.hasFetch {
      cache.invalidateAfterMutation(entry)
    }
    invalidate(settlement.invalidations, andReconsider: affected)
  }

  /// Removes a mutation's edits. `isInDoubt` if the server may have applied it all the same.
  func withdraw(_ mutation: Mutation, isInDoubt: Bool, with settlement: Settlement = Settlement()) {
    let edited = cache.layers.settle(mutation.edits, as: .withdrawn).filter(\.isCached)
    previousData.didWithdraw(mutation.edits)
    if isInDoubt { edited.forEach(cache.invalidateAfterMutation) }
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

    for (entry, value) in settlement.values { _ = offer(.value(Revision(value: value)), to: entry) }
    let reply = EditSet([], order: mutation.edits.order, state: .confirmed)
    for (entry, edit) in settlement.writes where offer(.edit(Layer(edit: edit, set: reply)), to: entry) {
      // A row of the reply goes over the mutation's own edits, which may have inserted it. Anything else replaces them.
      guard !edit.isOfRow else { continue }
      cache.layers.drop(from: entry) { $0.set === mutation.edits }
      cache.publisher.save(entry)
    }
    return written
  }

  private func invalidate(_ invalidations: [(entry: Entry, filter: QueryFilter)], andReconsider others: Set<Entry>) {
    var causes: [Entry: FetchCause] = [:]
    for (entry, filter) in invalidations where entry.isCached {
      cache.invalidate(entry)
      if entry.isObserved { entry.details.needsRefetch = true }
      causes[entry] = FetchCause.mutation.by(filter)
    }
    for entry in others.union(causes.keys) { fetches.reconsider(entry, cause: causes[entry] ?? .mutation) }
  }
}
