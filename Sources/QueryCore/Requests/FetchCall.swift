/// One try of a fetch: what its loader needs to know, read under the lock as the try fell due.
final class FetchCall: Call, @unchecked Sendable {  // Guarded by the engine's lock; `state` has its own.
  /// What a loader and a key's `run()` tell each other about one value or page, for a conditional request.
  struct Revalidation {
    /// What the key is run to replace, with the validator that was recorded for it.
    var cached: (value: any Sendable, validator: String)?
    /// The validator of what the key returns.
    var validator: String?
    /// Whether the key returns the cached value itself.
    var isUnchanged: Bool = false
  }

  let key: any QueryIdentity
  let source: FetchSource
  let intent: FetchIntent
  /// When its request began.
  let stamp: Stamp
  /// The entry is invalidated, so every page has to be reloaded.
  let isInvalidated: Bool
  let keepsEqualData: Bool
  /// The entry's later pages are still on disk, and are to be read before the loader runs.
  let needsRemainingPages: Bool
  /// The pages that the fetch's earlier tries had reloaded. Nil for a query without pages.
  let progress: Locked<Revision?>?
  /// For a batched key: resolves once the try has joined a batch, or no batch should wait for it.
  let batchArrival: Promise<Void>?

  private let state: Locked<(current: Revision?, revalidation: Revalidation)>

  init(
    of job: Job, session: Session, key: any QueryIdentity, source: FetchSource, intent: FetchIntent, stamp: Stamp,
    current: Revision?, isInvalidated: Bool, keepsEqualData: Bool, needsRemainingPages: Bool,
    progress: Locked<Revision?>?, isBatched: Bool
  ) {
    self.key = key
    self.source = source
    self.intent = intent
    self.stamp = stamp
    self.isInvalidated = isInvalidated
    self.keepsEqualData = keepsEqualData
    self.needsRemainingPages = needsRemainingPages
    self.progress = progress
    batchArrival = isBatched ? Promise() : nil
    self.state = Locked((current, Revalidation()))
    super.init(of: job, meta: source.settings.meta, session: session)
  }

  /// What the entry held.
  var current: Revision? {
    get { state.withLock { $0.current } }
    set { state.exchange(\.current, with: newValue) }
  }

  var cached: (value: any Sendable, validator: String)? { state.withLock { $0.revalidation.cached } }

  func record(validator: String?, isUnchanged: Bool) {
    state.withLock { ($0.revalidation.validator, $0.revalidation.isUnchanged) = (validator, isUnchanged) }
  }

  func offer(cached value: any Sendable, validator: String) {
    state.exchange(\.revalidation.cached, with: (value, validator))
  }

  /// What the key recorded. It leaves nothing behind for the next page.
  func takeRevalidation() -> Revalidation {
    state.withLock { state in
      defer { state.revalidation = Revalidation() }
      return state.revalidation
    }
  }

  /// The answer for a whole value. `isUnchanged` if the server has said that it is the cached one.
  func answer(_ revision: Revision, isUnchanged: Bool, in environment: ClientEnvironment) -> Answer {
    guard let cached = current?.value else { return .whole(revision, sameAs: nil) }
    guard !isUnchanged else { return .whole(revision, sameAs: cached) }
    guard keepsEqualData, type(of: cached).comparator?.isEqual(cached, revision.value) == true else {
      return .whole(revision, sameAs: nil)
    }
    #if DEBUG
      if case .field(let path) = HiddenChange.between(cached.base, revision.value.base) {
        environment.warn(
          "A refetch of \(key) changed data\(path), but == calls the new data equal, so the old data stays. "
            + "Compare that field in ==, or give the query the option keepingEqualData(false).")
      }
    #endif
    return .whole(revision, sameAs: cached)
  }
}
