import Foundation

/// What an archive asks of its client, which it does not keep alive. None of it may be called from `Archive.record`.
package final class ArchiveLink: Sendable {
  /// The time between one `clear` and the next.
  package typealias Era = UInt64

  private struct State {
    weak var engine: Engine?
    weak var archive: (any Archive)?
    var monitorTokens: [ListenerToken] = []
  }

  private let state: Locked<State>

  package init(to client: QueryClient) { state = Locked(State(engine: client.engine)) }

  var engine: Engine? { state.withLock { $0.engine } }

  /// Nil unless the archive is attached.
  package var era: Era? { ifAttached { $0.clearedAt } }

  /// Saves the client's entries and durable mutations from now on. An earlier archive is detached first.
  package func attach(_ archive: any Archive) {
    guard let engine else { return }
    state.withLock { $0.archive = archive }
    let caller: Job? = engine.currentJob
    let entries: [Entry] = engine.transition { state in
      if state.archive != nil { state.detachArchive(by: caller) }
      state.archive = archive
      state.admissionEpoch += 1
      return state.store.all
    }
    for entry in entries { adopt(entry, into: archive) }
  }

  /// Clears the client's memory, and leaves the disk as it is.
  package func detach() {
    let caller: Job? = engine?.currentJob
    ifAttached { $0.detachArchive(by: caller) }
  }

  /// Clears the client, the archive included. Returns false, and does nothing, unless that is attached.
  package func clear() -> Bool {
    let caller: Job? = engine?.currentJob
    return ifAttached { $0.clear(by: $0.isDisowned(caller) ? nil : caller) } != nil
  }

  package var isAppActive: Bool { engine?.environment.lifecycle.signal.untrackedValue ?? false }

  /// Calls `didChange` with ``isAppActive`` whenever that or connectivity changes.
  package func followDevice(_ didChange: @escaping @Sendable (Bool) -> Void) {
    guard let environment: ClientEnvironment = engine?.environment else { return }
    let tokens: [ListenerToken] = [environment.lifecycle.signal, environment.network.signal].map { signal in
      let isFirstCall: Locked<Bool> = Locked(true)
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
  func ifAttached<Value>(_ body: (inout EngineState) -> Value) -> Value? {
    guard let archive: any Archive = state.withLock({ $0.archive }) else { return nil }
    return engine?.transition { $0.archive === archive ? body(&$0) : nil }
  }

  /// Treats an entry that was made before the archive as one made after, without replacing any data that it has.
  private func adopt(_ entry: Entry, into archive: any Archive) {
    let isKept: Bool = archive.keeps(key: entry.key, kind: entry.kind)
    while let epoch: Int = ifAttached({ $0.admissionEpoch }) {
      let saved: SavedValue? = isKept ? archive.load(key: entry.key, kind: entry.kind) : nil
      let isDone: Bool? = ifAttached { state in
        guard state.admissionEpoch == epoch else { return false }
        entry.isArchived = isKept
        guard entry.isStored, entry.value == nil, let saved else { return true }
        state.store.add(saved.tags, to: entry)
        let dated: DatedValue = state.dated(saved.value, from: saved.date)
        state.store(dated, in: entry, validators: saved.validators, isInvalidated: saved.isInvalidated, saves: false)
        return true
      }
      if isDone != false { return }
    }
  }
}

extension QueryClient {
  package var archive: (any Archive)? { engine.read { $0.archive } }
}

extension EngineState {
  /// One account's data must not outlast its archive, or it would be shown to the next, and saved with theirs.
  fileprivate mutating func detachArchive(by caller: Job?) {
    record(.closed)
    effects.retire(archive)
    archive = nil
    clear(by: isDisowned(caller) ? nil : caller)
  }
}
