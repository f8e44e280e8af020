import Foundation

/// A mutation from the outbox, ready to be submitted again.
package struct RestoredMutation: Sendable {
  let origin: MutationOrigin
  let plan: @Sendable () -> MutationPlan

  package let scope: MutationScope
  /// Nil if it holds no local id.
  package let localIDs: LocalIDUse?

  package var id: UUID { origin.id }

  /// `isInDoubt` if an earlier try may have reached the server.
  package init<Key: MutationKey>(
    _ key: Key, parameter: Key.Parameter, id: UUID, submittedAt: Date, isInDoubt: Bool = false, payload: Data? = nil
  ) {
    origin = MutationOrigin(id: id, submittedAt: submittedAt, isInDoubt: isInDoubt, payload: payload)
    scope = key.scope(for: parameter)
    localIDs = LocalIDUse(key: key, parameter: parameter)
    plan = { MutationRequest(key).plan(for: parameter, callbacks: nil) }
  }
}

/// What an archive asks of its client, which it does not keep alive. None of it may be called from `Archive.record`.
package final class ArchiveLink: Sendable {
  /// The time between one `clear` and the next.
  package typealias Era = Stamp

  private struct State {
    weak var engine: Engine?
    weak var archive: (any Archive)?
    var monitorTokens: [ListenerToken] = []
  }

  private let state: Locked<State>

  package init(to client: QueryClient) { state = Locked(State(engine: client.engine)) }

  private var engine: Engine? { state.withLock { $0.engine } }

  /// Nil unless the archive is attached.
  package var era: Era? { ifAttached { $0.jobs.clearedAt } }

  // MARK: Opening and closing

  /// Saves the client's entries and durable mutations from now on. An earlier archive is detached first.
  package func attach(_ archive: any Archive) {
    guard let engine else { return }
    state.withLock { $0.archive = archive }
    let (caller, account, latestStamp) = (engine.currentCall, archive.account, archive.latestStamp)
    let entries = engine.transition { components in
      if components.journal.archive != nil { components.closeArchive(by: components.ifMayWrite(caller)) }
      // A connection from before has neither this account's credentials, nor caught up its saved rows.
      components.live.didClear()
      components.journal.setArchive(archive)
      components.transition.advanceStamps(past: latestStamp)
      components.jobs.session.setAccount(account)
      let entries = components.cache.index.all
      for entry in entries { entry.isArchived = false }
      return entries
    }
    entries.forEach(engine.loader.attachToArchive)
    // Screens that the last account left empty load for this one. In a later turn, by when the app has set its token.
    engine.transition(.deferred) { components in
      components.subscriptions.trigger(\.refetchOnAppear, cause: .appear) { $0.details.removedAt > 0 }
      guard !components.live.all.isEmpty else { return }
      components.mailbox.post { [weak self] in self?.ifAttached { $0.live.accountDidOpen() } }
    }
  }

  /// Clears the client's memory, and leaves the disk as it is.
  package func detach() {
    let caller = engine?.currentCall
    ifAttached { $0.closeArchive(by: $0.ifMayWrite(caller)) }
  }

  /// Clears the client, the archive included, and starts a new session. False unless attached.
  package func clear() -> Bool {
    let caller = engine?.currentCall
    let isAttached = ifAttached { components in
      components.jobs.startSession(account: components.jobs.session.account, wiping: true)
      components.forgetResolvedIDs()
      components.clear(by: components.ifMayWrite(caller))
      return true
    }
    if isAttached == nil, let archive = state.withLock({ $0.archive }) {
      engine?.read { $0.jobs.session }.didWipeClosedStore(of: archive.account)
    }
    return isAttached ?? false
  }

  // MARK: Other processes' rows

  /// Replaces data in memory with the archive's where that is later, as when a widget has saved it.
  /// - Parameter savedDate: The date of a key's row, so that only the later rows are decoded.
  package func takeInLaterRows(savedDate: (any QueryIdentity) -> Date?) {
    guard let engine, let latestStamp = state.withLock({ $0.archive })?.latestStamp else { return }
    let entries = ifAttached { components in
      components.transition.advanceStamps(past: latestStamp)
      return components.cache.index.all.filter(\.isArchived).map { (entry: $0, date: $0.knownDate) }
    }
    for (entry, date) in entries ?? [] where savedDate(entry.key).map({ WallTime($0) > date }) == true {
      guard let read = ifAttached({ $0.journal.beginRead(of: entry.key) }) else { return }
      let row = read.archive?.load(key: entry.key, kind: entry.kind).flatMap { saved in
        saved.resolveWhole().map { (saved: saved, revision: $0) }
      }
      engine.transition { components in
        components.journal.endRead(read)
        // The row may or may not hold a change that is with the server, or that the server has confirmed.
        let hasSentEdits = entry.layers.contains { $0.isConfirmed || $0.set.state == .inFlight }
        guard let row, entry.isCached, !read.isObsolete, read.missedChanges.isEmpty, !hasSentEdits,
          WallTime(row.saved.date) > entry.knownDate
        else { return }
        components.cache.unload(entry)
        components.cache.index.add(row.saved.tags, to: entry)
        components.cache.receive(Arrival(row.saved, revision: row.revision), in: entry)
      }
    }
  }

  // MARK: Local ids

  /// Takes in the server's ids, as JSON, that were saved for local ones. Returns whether any was new to the client.
  package func resolve(_ saved: [LocalID: Data], in era: Era) -> Bool {
    let archive = state.withLock { $0.archive }
    return engine?.idResolver.resolve(saved: saved) { $0.journal.archive === archive && $0.jobs.clearedAt == era }
      ?? false
  }

  /// Runs `body` with each resolved id spelled as the server's.
  package func withResolvedIDs<Value>(_ body: () throws -> Value) rethrows -> Value {
    guard let ids = engine?.ids, !ids.isEmpty else { return try body() }
    return try ids.resolving(.spelling, body)
  }

  /// Tells the client of the creates in the outbox that it has not been given, and of those that have left it.
  package func describe(creates: [LocalID: CreateStatus], gone: [LocalID: CreateStatus], in era: Era) {
    ifAttached { components in
      guard components.jobs.clearedAt == era else { return }
      for (id, new) in creates { components.mutations.didLearn(of: id, status: new, mutationID: new.mutationID) }
      for (id, old) in gone { components.mutations.didLearn(of: id, status: nil, mutationID: old.mutationID) }
    }
  }

  // MARK: The outbox

  /// Submits mutations in order, with their optimistic edits, ahead of the newer ones that are not yet on disk.
  ///
  /// If the client has been cleared since `era`, they are somebody else's, and none is sent.
  package func restore(_ restored: [RestoredMutation], in era: Era) {
    guard let engine, self.era == era else { return }
    var submitted: [Mutation] = []
    for mutation in restored {
      if let earlier = engine.read({ $0.mutations.queue[mutation.id] }) {
        // It was retried while the callbacks of its failure are still running.
        engine.spawn { [self] in
          _ = await earlier.ending.outcomeIgnoringCancellation()
          restore([mutation], in: era)
        }
      } else {
        submitted.append(engine.mutationRunner.submit(mutation.plan(), restoring: mutation.origin))
      }
    }
    engine.transition { components in
      guard components.jobs.clearedAt != era else { return components.mutations.release(restored: submitted) }
      for mutation in submitted where mutation.phase == .queued { components.mutations.cancel(mutation) }
    }
  }

  /// Lets mutations that are now on disk be sent, when their scopes and the network allow.
  package func release(_ ids: [UUID]) {
    ifAttached { components in ids.compactMap { components.mutations.queue[$0] }.forEach(components.mutations.release) }
  }

  /// Fails a mutation that waits for the archive, without sending it.
  /// - Parameter keepingEdits: Another process will send it, so its edits stay until ``hideEdits(of:)``.
  package func reject(_ id: UUID, error: any Error, keepingEdits: Bool = false) {
    let call = ifAttached { components in
      components.mutations.queue[id].flatMap { components.mutations.reject($0, keepingEdits: keepingEdits) }
    }
    guard let engine, let call = call ?? nil else { return }
    engine.spawn { await engine.mutationRunner.conclude(call, with: .failure(error)) }
  }

  /// Shows the edits of mutations that another process is to send, unless the client has been cleared since `era`.
  package func showEdits(of mutations: [RestoredMutation], in era: Era) {
    guard let engine else { return }
    for mutation in mutations {
      let edits = mutation.plan().translated(by: engine.ids).edits
      let set = ifAttached {
        $0.jobs.clearedAt == era ? $0.mutations.queuedEdits.register(edits, of: mutation.id) : nil
      }
      guard let set = set ?? nil else { continue }
      let matches = engine.matcher.matches(of: set)
      engine.transition { $0.cache.layers.add(matches) }
    }
  }

  /// Stops showing the edits of mutations that no longer wait for another process.
  package func hideEdits(of ids: Set<UUID>) {
    ifAttached { ids.forEach($0.mutations.queuedEdits.didEnd) }
  }

  /// Cancels a mutation. A try that is running is stopped, and leaves it in doubt.
  package func cancel(_ id: UUID) {
    ifAttached { components in
      guard let mutation = components.mutations.queue[id], mutation.phase != .concluding else { return }
      components.mutations.cancel(mutation)
    }
  }

  // MARK: The device

  package var isAppActive: Bool { engine?.environment.lifecycle.signal.untrackedValue ?? false }

  /// Calls `didChange` with ``isAppActive`` whenever that or connectivity changes.
  package func followDevice(_ didChange: @escaping @Sendable (Bool) -> Void) {
    guard let environment = engine?.environment else { return }
    let tokens = [environment.lifecycle.signal, environment.network.signal].map { signal in
      let isFirstCall = Locked(true)
      return signal.follow { [weak self] _ in
        if !isFirstCall.exchange(\.self, with: false), let self { didChange(isAppActive) }
      }
    }
    state.withLock { $0.monitorTokens += tokens }
  }

  package func stopFollowingDevice() {
    for token in state.exchange(\.monitorTokens, with: []) { token.cancel() }
  }

  @discardableResult
  private func ifAttached<Value>(_ body: (Components) -> Value) -> Value? {
    guard let archive = state.withLock({ $0.archive }) else { return nil }
    return engine?.transition { $0.journal.archive === archive ? body($0) : nil }
  }
}

extension Entry {
  /// What a row's date must exceed to be news. One that was passed over looks later if the date has been set back since.
  fileprivate var knownDate: WallTime {
    value == nil ? .distantPast : max(updatedOn, existingDetails?.passedRowDate ?? .distantPast)
  }
}

extension Components {
  /// An archive is closed or wiped whoever asks, but only a caller that may still write outlives that.
  fileprivate func ifMayWrite(_ caller: Call?) -> Call? { jobs.mayWrite(caller) ? caller : nil }
}
