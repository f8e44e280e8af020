/// An entry that an inspector holds in its loading or error state, with its data set aside. The disk is not told.
///
/// It lasts until it is lifted, or until the entry is fetched for real, written, reset or removed.
package struct ForcedState: Sendable {
  /// A fetch that never calls anything.
  fileprivate let fetch: Fetch
  fileprivate let failure: Failure?
  fileprivate let hiddenValue: AnyValue?

  package var isError: Bool { failure != nil }

  /// Read under the engine's lock.
  fileprivate var isInEffect: Bool {
    let entry: Entry = fetch.entry
    guard let failure else { return entry.fetch === fetch }
    return entry.isStored && entry.existingDetails?.failure === failure
  }
}

extension QueryFilter {
  /// Exactly one entry, even if its key is used with other types of data too.
  package static func entry(_ query: CachedQuery) -> Self {
    key(query.key, exact: true).where { [kind = query.kind] in $0.kind == kind }
  }
}

extension QueryClient {
  /// Makes an entry load for ever or, given an error, fail. Nil if the entry has gone.
  package func force(_ query: CachedQuery, toFailWith error: (any Error)?, replacing earlier: ForcedState?)
    -> ForcedState?
  {
    engine.withMatches(of: .entry(query)) { state, entries in
      entries.first.map { entry in
        let hidden: AnyValue? = entry.value ?? (earlier?.isInEffect == true ? earlier?.hiddenValue : nil)
        let fetch: Fetch = state.stall(entry)
        if let error {
          state.countFailure(of: fetch, error: error)
          state.fail(fetch, with: error)
        }
        return ForcedState(fetch: fetch, failure: entry.details.failure, hiddenValue: hidden)
      }
    }
  }

  package func isInEffect(_ forced: ForcedState) -> Bool { engine.read { _ in forced.isInEffect } }

  /// Gives the entry its data back, and fetches if someone still waits for any.
  package func lift(_ forced: ForcedState) {
    engine.transition(.deferred) { state in
      guard forced.isInEffect else { return }
      let entry: Entry = forced.fetch.entry
      entry.details.failure = nil
      if entry.value == nil { state.setValue(forced.hiddenValue, of: entry) }
      let audience: Audience? = entry.fetch?.audience
      let isAwaited: Bool = audience?.ending != nil || audience?.endingOrPause != nil
      if let source: FetchSource = entry.details.source, isAwaited || (entry.value == nil && entry.isActive) {
        state.fetch(entry, FetchOrder(source: source, cause: .refetch, rule: .restart))
      } else {
        state.cancelFetch(of: entry)
      }
      state.publish(entry)
    }
  }
}

extension EngineState {
  /// Empties an entry, and gives it a fetch that never ends. Whoever awaits its real fetch waits on.
  fileprivate mutating func stall(_ entry: Entry) -> Fetch {
    let running: Fetch? = entry.fetch
    if let running {
      stop(running)
      report(.fetchCancelled, entry)
    }
    let source: FetchSource =
      entry.details.source
      ?? FetchSource(
        loader: ClosureLoader<Never> { throw QueryError.cancelled }, settings: defaults,
        retriesByDefault: false)
    let fetch: Fetch = Fetch(
      of: entry, intent: .refresh, cause: .refetch, source: source, audience: running?.audience ?? Audience(),
      at: tick())
    fetch.phase = .calling
    entry.details.fetch = fetch
    effects.retire(entry.details.failure)
    entry.details.failure = nil
    fetching.insert(entry)
    setValue(nil, of: entry)
    publish(entry)
    publishActivity()
    return fetch
  }
}
