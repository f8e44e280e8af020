/// News that waits for the main actor. It names what changed, and the state is read on delivery, so a burst of
/// changes costs one hop.
struct Mailbox {
  var entries: [Entry] = []
  var mutations: [Mutation] = []
  var errands: [@MainActor () -> Void] = []
  /// Those who count running fetches and mutations.
  var activityListeners: [Tick: @MainActor () -> Void] = [:]
  var hasActivityChanged: Bool = false
  var isHopScheduled: Bool = false
}

extension EngineState {
  /// Tells an entry's observers that it has changed.
  @inline(__always)
  mutating func publish(_ entry: Entry) {
    guard entry.isObserved else { return }
    effects.needsDelivery = true
    if !entry.awaitsDelivery { mailbox.entries.append(entry) }
    entry.awaitsDelivery = true
  }

  mutating func publish(_ mutation: Mutation) {
    guard mutation.receiver != nil else { return }
    effects.needsDelivery = true
    if !mutation.awaitsDelivery { mailbox.mutations.append(mutation) }
    mutation.awaitsDelivery = true
  }

  mutating func publishActivity() {
    guard !mailbox.activityListeners.isEmpty else { return }
    effects.needsDelivery = true
    mailbox.hasActivityChanged = true
  }

  /// Runs `errand` with the next delivery, after the observers have their state.
  mutating func post(_ errand: @escaping @MainActor () -> Void) {
    effects.needsDelivery = true
    mailbox.errands.append(errand)
  }

  mutating func snapshot(of entry: Entry?) -> EntryState {
    EntryState(entry, tick: tick(), clearedAt: clearedAt, now: now)
  }

  fileprivate mutating func takeMail() -> Mail {
    var mail: Mail = Mail(errands: mailbox.errands)
    for entry in mailbox.entries {
      entry.awaitsDelivery = false
      mail.entries.append((entry, snapshot(of: entry), entry.subscriptions.map(\.receiver)))
    }
    for mutation in mailbox.mutations {
      mutation.awaitsDelivery = false
      mail.mutations.append((mutation, MutationState(mutation, tick: tick())))
    }
    if mailbox.hasActivityChanged { mail.errands += mailbox.activityListeners.values }
    mailbox.entries.removeAll(keepingCapacity: mailbox.entries.count < 64)
    mailbox.mutations = []
    mailbox.errands = []
    mailbox.hasActivityChanged = false
    return mail
  }
}

private struct Mail {
  // The entry comes along so that it is not released under the lock.
  var entries: [(entry: Entry, state: EntryState, receivers: [ObserverCore?])] = []
  var mutations: [(mutation: Mutation, state: MutationState)] = []
  var errands: [@MainActor () -> Void]
}

extension Engine {
  /// Empties the mailbox. A listener may write, and so deliver again from within; observers ignore older states.
  @MainActor func deliver(isHop: Bool) {
    let mail: Mail = read { state in
      if isHop { state.mailbox.isHopScheduled = false }
      return state.takeMail()
    }
    for (_, state, receivers) in mail.entries {
      for receiver in receivers { receiver?.receive(state, from: self) }
    }
    for (mutation, state) in mail.mutations { mutation.receiver?(state) }
    for errand in mail.errands { errand() }
  }
}
