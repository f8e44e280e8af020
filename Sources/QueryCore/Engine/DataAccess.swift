import Foundation

extension Engine {
  var data: DataAccess { DataAccess(engine: self) }
}

/// Reads and writes one entry's data for the app. These are the hot paths: a list calls them for every row.
///
/// An updater is app code, so it runs outside the lock, and its result is taken only if the entry has not changed
/// meanwhile. Otherwise it runs again, so that no update is lost.
struct DataAccess {
  /// An updater that is running. One that writes to its own key would lose every race, against itself.
  private final class Update: @unchecked Sendable {  // Guarded by the engine's lock.
    @TaskLocal static var current: Update?

    let entry: Entry
    var hasWrittenEntry: Bool = false

    init(of entry: Entry) { self.entry = entry }

    func noteWrite(to written: Entry) {
      if written === entry { hasWrittenEntry = true }
    }
  }

  let engine: Engine

  // MARK: Reading

  /// The data that observers see, from memory or else from disk.
  func value(of key: some QueryIdentity, kind: AnyValue.Type) -> AnyValue? {
    let inMemory = engine.read { $0.cache.index.entry(for: key, kind: kind)?.editedValue }
    return (inMemory ?? savedValue(of: key, kind: kind))?.resolve()
  }

  /// The entry's state, from memory or else from disk.
  func snapshot(of key: some QueryIdentity, kind: AnyValue.Type, settings: Settings) -> EntrySnapshot {
    engine.loader.withEntry(key, kind: kind, settings: settings, caller: nil, onlyIfSaved: true, delivery: .deferred) {
      $0.cache.publisher.snapshot(of: $1)
    } ?? engine.transition { $0.cache.publisher.snapshot(of: nil) }
  }

  private func savedValue(of key: some QueryIdentity, kind: AnyValue.Type) -> EditedValue? {
    let saved = engine.loader.withEntry(
      key, kind: kind, caller: engine.currentCall, onlyIfSaved: true, delivery: .deferred
    ) { $1.editedValue }
    #if DEBUG
      if saved == nil, let other = engine.read({ $0.cache.index.entries(for: key).first }), other.kind != kind {
        engine.environment.warn("The key \(key) is read as \(kind.valueType), but holds \(other.kind.valueType).")
      }
    #endif
    return saved
  }

  // MARK: Writing

  func write(_ value: AnyValue, for key: some QueryIdentity, updatedAt: Date?) {
    let update = Update.current
    _ = engine.loader.withEntry(key, kind: type(of: value), caller: engine.currentCall) { components, entry in
      components.cache.receive(Arrival(.write, Revision(value: value), date: updatedAt), in: entry)
      update?.noteWrite(to: entry)
    }
    withExtendedLifetime(value) {}
  }

  /// Replaces a key's data by what `updater` makes of it, unless that is nil.
  func update(_ key: some QueryIdentity, kind: AnyValue.Type, _ updater: (AnyValue?) -> AnyValue?) {
    let caller = engine.currentCall
    while true {
      let (existing, clearedAt) = engine.read { ($0.cache.index.entry(for: key, kind: kind), $0.jobs.clearedAt) }
      if let entry = existing ?? engine.loader.withEntry(key, kind: kind, caller: caller, onlyIfSaved: true, { $1 }) {
        if update(entry, updater) { return }
        continue
      }
      // An updater that declines must leave no entry behind.
      guard let value = updater(nil) else { return }
      let isDone = engine.loader.withEntry(key, kind: kind, caller: caller) { components, entry in
        guard entry.value == nil && components.jobs.clearedAt == clearedAt else { return false }
        return components.cache.receive(Arrival(.write, Revision(value: value)), in: entry) == .commit
      }
      if isDone != false { return }
    }
  }

  /// Returns false if the entry left the cache first.
  ///
  /// The updater sees the edits that the server has confirmed, which so become part of the value, and no others.
  @discardableResult
  func update(_ entry: Entry, _ updater: (AnyValue?) -> AnyValue?) -> Bool {
    let (caller, outer) = (engine.currentCall, Update.current)
    var hasLostRace = false
    while true {
      defer { hasLostRace = true }
      let (basis, removedAt) = engine.read { _ in (Arrival.Basis(of: entry), entry.existingDetails?.removedAt ?? 0) }
      let update = Update(of: entry)
      guard let value = Update.$current.withValue(update, operation: { updater(basis.resolve()) }) else { return true }
      let isDone: Bool? = engine.transition { components in
        guard components.jobs.mayWrite(caller) else { return true }
        guard entry.isCached else { return false }
        var basis = basis
        if hasLostRace && update.hasWrittenEntry && entry.value != nil
          && entry.existingDetails?.removedAt ?? 0 == removedAt
        {
          basis = Arrival.Basis(of: entry)
          components.transition.afterUnlock { [engine] in
            engine.environment.warn("An updater of \(entry.key) writes to that same key.")
          }
        }
        guard components.cache.receive(Arrival(.update(basis), Revision(value: value)), in: entry) == .commit else {
          return nil
        }
        outer?.noteWrite(to: entry)
        return true
      }
      if let isDone { return isDone }
    }
  }

  /// Makes an entry's confirmed edits part of its value, so that they do not pile up. Observers see no change.
  func mergeConfirmedEdits(of entry: Entry) {
    while true {
      let basis = engine.read { _ in Arrival.Basis(of: entry) }
      guard !basis.confirmedLayers.isEmpty, let value = basis.resolve() else { return }
      let isDone = engine.transition { components in
        !entry.isCached
          || components.cache.receive(Arrival(.merge(basis), Revision(value: value)), in: entry) == .commit
      }
      if isDone { return }
    }
  }
}
