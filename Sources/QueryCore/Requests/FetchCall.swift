/// One try of a fetch: what its loader needs to know, read under the lock as the try fell due.
final class FetchCall: Call, @unchecked Sendable {  // As `Call`; `revalidation` has its own lock.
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
  /// What the entry held.
  let current: Revision?
  /// The pages that the fetch's earlier tries had reloaded. Nil for a query without pages.
  let progress: Locked<Revision?>?
  let revalidation: Locked<Revalidation> = Locked(Revalidation())

  init(
    of job: Job, session: Session, key: any QueryIdentity, source: FetchSource, intent: FetchIntent, current: Revision?,
    progress: Locked<Revision?>?
  ) {
    self.key = key
    self.source = source
    self.intent = intent
    self.current = current
    self.progress = progress
    super.init(of: job, meta: source.settings.meta, session: session)
  }

  func offer(cached value: any Sendable, validator: String) {
    revalidation.exchange(\.cached, with: (value, validator))
  }

  /// What the key recorded. It leaves nothing behind for the next page.
  func takeRevalidation() -> Revalidation { revalidation.exchange(\.self, with: Revalidation()) }

  /// The answer for a whole value. `isUnchanged` if the server has said that it is the cached one.
  func answer(_ revision: Revision, isUnchanged: Bool, in environment: ClientEnvironment) -> Answer {
    guard let cached = current?.value else { return .whole(revision, sameAs: nil) }
    guard !isUnchanged else { return .whole(revision, sameAs: cached) }
    guard source.settings.keepsEqualData, type(of: cached).comparator?.isEqual(cached, revision.value) == true else {
      return .whole(revision, sameAs: nil)
    }
    #if DEBUG
      if case .field(let path) = HiddenChange.between(cached, revision.value) {
        environment.warn(
          "A refetch of \(key) changed data\(path), but == calls the new data equal, so the old data stays. "
            + "Compare that field in ==, or give the query the option keepingEqualData(false).")
      }
    #endif
    return .whole(revision, sameAs: cached)
  }
}
