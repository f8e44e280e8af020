import Foundation

// Reading and writing one entry's data. These are the hot paths: a list calls them for every row.
extension Engine {
  /// The data that observers see, from memory or else from disk.
  @inline(__always)
  func shownValue(of key: some QueryIdentity, kind: AnyValue.Type) -> AnyValue? {
    let shown: ShownValue? = read { $0.store.entry(for: key, kind: kind)?.shown }
    return (shown ?? restore(key, kind: kind))?.resolve()
  }

  private func restore(_ key: some QueryIdentity, kind: AnyValue.Type) -> ShownValue? {
    if let shown: ShownValue = withEntry(key, kind: kind, onlyIfSaved: true, delivery: .deferred, { $1.shown }) {
      return shown
    }
    #if DEBUG
      if let other: Entry = read({ $0.store.entries(for: key).first }), other.kind != kind {
        environment.warn("The key \(key) is read as \(kind.valueType), but holds \(other.kind.valueType).")
      }
    #endif
    return nil
  }

  func write(_ value: AnyValue, for key: some QueryIdentity, updatedAt: Date?) {
    _ = withEntry(key, kind: type(of: value)) { state, entry in
      state.dropConfirmedLayers(of: entry)
      state.write(state.dated(value, from: updatedAt), to: entry)
    }
    withExtendedLifetime(value) {}
  }

  /// Replaces a key's data by what `updater` makes of it. It runs outside the lock, and again if it lost a race.
  func update(_ key: some QueryIdentity, kind: AnyValue.Type, _ updater: (AnyValue?) -> AnyValue?) {
    while true {
      let (existing, clearedAt): (Entry?, Tick) = read { ($0.store.entry(for: key, kind: kind), $0.clearedAt) }
      if let entry: Entry = existing ?? withEntry(key, kind: kind, onlyIfSaved: true, { $1 }) {
        if update(entry, updater) { return }
        continue
      }
      // An updater that declines must leave no entry behind.
      guard let value: AnyValue = updater(nil) else { return }
      let isDone: Bool? = withEntry(key, kind: kind) { state, entry in
        guard entry.value == nil && state.clearedAt == clearedAt else { return false }
        state.write(state.dated(value), to: entry)
        return true
      }
      if isDone != false { return }
    }
  }

  /// Returns false if the entry left the cache first.
  ///
  /// The updater sees the edits that the server has confirmed, which so become part of the value, and no others.
  @discardableResult
  func update(_ entry: Entry, refreshes: Bool = true, _ updater: (AnyValue?) -> AnyValue?) -> Bool {
    let caller: Job? = currentJob
    while true {
      let (base, confirmed, removedAt): (AnyValue?, [Layer], Tick) = read { _ in
        // Only a write from here on can be the updater's own.
        if entry.existingDetails?.lastWriter != nil { entry.details.lastWriter = .some(nil) }
        return (entry.value, entry.leadingConfirmedLayers, entry.existingDetails?.removedAt ?? 0)
      }
      guard let value: AnyValue = updater(base.map { confirmed.applied(to: $0) }) else { return true }
      let isDone: Bool? = transition { state in
        if state.isShutDown || state.isDisowned(caller) { return true }
        guard entry.isStored else { return false }
        if entry.value !== base || entry.leadingConfirmedLayers.count != confirmed.count {
          // An updater that writes its own key would lose every race.
          let isOwnRival: Bool = entry.details.lastWriter == .some(ObjectIdentifier(Thread.current))
          entry.details.lastWriter = .some(nil)
          guard isOwnRival, entry.value != nil, entry.details.removedAt == removedAt else { return nil }
          state.effects.run { [environment] in environment.warn("An updater of \(entry.key) writes to that same key.") }
        }
        state.dropLayers(of: entry) { layer in confirmed.contains { $0.edit === layer.edit } }
        if refreshes {
          state.write(state.dated(value), to: entry)
        } else {
          entry.details.validators = []
          state.setValue(value, of: entry)
          state.save(entry)
        }
        return true
      }
      if let isDone { return isDone }
    }
  }
}
