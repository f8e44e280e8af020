import Foundation

extension Engine {
  var idResolver: IDResolver { IDResolver(engine: self) }
}

/// Makes the cache and the waiting mutations follow when a local id is resolved.
///
/// The id enters the table first. Whatever comes later translates itself, so only what holds the id at that moment has to
/// be changed, and one transition changes it all. Nothing is sent yet: that is left to the transition which saves the id.
struct IDResolver {
  /// A waiting mutation, worked out again.
  private struct Replanned {
    let mutation: Mutation
    let plan: MutationPlan
    let edits: EditSet
  }

  let engine: Engine

  /// Resolves the id of a create that has succeeded, and is about to settle.
  func resolve(_ create: Mutation, to result: AnyValue) {
    guard let id = create.plan.localIDs?.created, let key = create.plan.key as? any CreatingMutationKey,
      let serverID = key.id(ofResult: result), let json = serverID.serverJSON
    else { return }
    let isNew = engine.transition { create.phase == .concluding && $0.cache.localIDs.resolve(id, to: json) }
    guard isNew else { return }
    let renames = renames(of: id, to: serverID, result: result, by: create)
    follow([id]) { components in
      guard create.phase == .concluding else { return }
      create.renames = renames.map { Layer(edit: $0, set: create.edits) }
      components.mutations.showRenames(of: create)
    }
  }

  /// Takes in the ids that an earlier launch or another process has resolved, and returns whether any was new.
  func resolve(saved: [LocalID: Data], if isWanted: (Components) -> Bool) -> Bool {
    let new = engine.transition { components in
      isWanted(components) ? saved.filter { components.cache.localIDs.resolve($0.key, to: $0.value) }.map(\.key) : []
    }
    guard !new.isEmpty else { return false }
    follow(new) { _ in }
    engine.transition { new.forEach($0.mutations.didResolve) }
    return true
  }

  private func follow(_ ids: [LocalID], andThen finish: (Components) -> Void) {
    var (entries, waiters) = engine.read { components in
      (
        Set(ids.flatMap(components.cache.localIDs.entries(holding:))),
        Set(ids.flatMap(components.mutations.dependencies.waiters(for:))).map { ($0, $0.plan) }
      )
    }
    while true {
      let successors = Dictionary(
        uniqueKeysWithValues: entries.compactMap { old in successor(of: old).map { (old, $0) } })
      let replanned = waiters.sorted { $0.0.createdAt < $1.0.createdAt }.map { mutation, old in
        let plan = old.translated(by: engine.ids)
        return Replanned(mutation: mutation, plan: plan, edits: EditSet(plan.edits, order: mutation.createdAt))
      }
      let matches = replanned.map { engine.matcher.matches(of: $0.edits) }
      entries = engine.transition { components in
        var unmoved: Set<Entry> = []
        for (old, new) in successors where old.isCached {
          // Another id in its key may have been resolved meanwhile.
          if new.isCached { move(old, into: new, in: components) } else { unmoved.insert(old) }
        }
        for new in successors.values { components.cache.publisher.restartTimers(of: new) }
        finish(components)
        for (item, matches) in zip(replanned, matches) {
          let moved = matches.map { ($0.layer, $0.entries.map { successors[$0] ?? $0 }) }
          components.mutations.replan(item.mutation, as: item.plan, edits: item.edits, editing: moved)
        }
        // An entry that is being made has been checked against the edits that were just replaced.
        components.journal.restartReads()
        return unmoved
      }
      // An entry that was made between the matching and that transition lacks the new edits.
      for item in replanned where !item.plan.edits.isEmpty {
        let matches = engine.matcher.matches(of: item.edits)
        engine.transition { if item.mutation.edits === item.edits { $0.cache.layers.add(matches) } }
      }
      guard !entries.isEmpty else { return }
      waiters = []
    }
  }

  // MARK: Entries

  /// The entry that a key with a resolved id names from now on. It is not collected until its timers are restarted.
  private func successor(of old: Entry) -> Entry? {
    engine.rowKeeper.loadRemainingPages(of: old)
    let new = engine.loader.withEntry(old.key, kind: old.kind, caller: engine.currentCall, isSuccessor: true) {
      if $1 !== old { $0.timers.cancel($1) }
      return $1
    }
    return new === old ? nil : new
  }

  /// Hands an entry's screens, edits, data and fetch to the one that takes its place.
  private func move(_ old: Entry, into new: Entry, in components: Components) {
    let (cache, fetches) = (components.cache, components.fetches)
    let takesData = new.value == nil
    cache.localIDs.add(old.details.localIDs, to: new)
    cache.index.add(old.tags, to: new)
    if let source = old.details.source { cache.adopt(source, for: new, mayFetch: new.details.source == nil) }
    for var layer in old.layers {
      layer.isInValue = layer.isInValue && takesData
      cache.layers.add(layer, to: new)
    }
    if takesData, let revision = old.revision {
      cache.receive(Arrival(.saved(old.mark), revision, date: old.updatedOn), in: new)
      cache.publisher.save(new)
    } else if takesData && !new.hasFetch && new.details.failure == nil {
      new.details.failure = old.details.failure
    }
    if let fetch = fetches.fetch(of: old) {
      let order = FetchOrder(source: fetch.source, cause: fetch.cause, intent: fetch.intent)
      if let callers = fetch.waiters.untilEnd.take() {
        let wait = fetches.wait(for: order, of: new, .untilEnd, caller: nil)
        components.transition.afterUnlock { [engine] in
          engine.spawn { callers.resolve(await wait.promise.outcomeIgnoringCancellation()) }
        }
      } else {
        fetches.request(order, of: new)
      }
    }
    for subscription in old.subscriptions { components.subscriptions.move(subscription, to: new) }
    cache.layers.reapply(to: new)
    cache.publisher.publish(new)
    components.remove(old)
  }

  // MARK: Rows

  /// The edits that give the created row its id wherever it is shown under the local one.
  private func renames(of id: LocalID, to serverID: some ResolvableID, result: AnyValue, by create: Mutation) -> [Edit]
  {
    let localID = type(of: serverID).init(local: id)
    var rows: [(type: Any.Type, row: any Sendable)] = [(type(of: result).valueType, result.base)]
    // A list may show it as another type, such as a summary.
    for case let change? in create.plan.edits.map(\.row) where change.key == RowKey(type: change.key.type, id: localID)
    {
      guard let row = change.row, !rows.contains(where: { $0.type == change.key.type }) else { continue }
      rows.append((change.key.type, engine.ids.translated(row)))
    }
    return rows.map { type, row in
      engine.rowKeeper.track(type)
      let key = RowKey(type: type, id: serverID)
      // A copy already held under the server's id may be newer than the reply, whose row would spread over it.
      let held = engine.read { $0.cache.rows.reading(of: key.hash)?.someHolder.revision }?.rows(for: [key])[key]
      return Edit(.all, row: RowChange(RowKey(type: type, id: localID), .rename(held.map(sendable) ?? row, to: key)))
    }
  }
}
