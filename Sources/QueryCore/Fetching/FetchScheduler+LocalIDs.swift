// Fetches whose keys hold a local id.
extension FetchScheduler {
  /// Pauses or fails a fetch whose key holds a local id that has not been resolved.
  func isStoppedByLocalIDs(_ fetch: Fetch) -> Bool {
    switch cache.localIDs.verdict(on: fetch.entry.details.localIDs) {
    case .proceed:
      return false
    case .wait:
      pause(fetch)
    case .fail(let error):
      jobs.countFailure(of: fetch, error: error)
      fail(fetch, with: error)
    }
    return true
  }

  /// Goes on with an entry's fetch, now that the create of an id in its key has come, ended or gone.
  func localIDDidChange(in entry: Entry) {
    if let fetch = fetch(of: entry) {
      guard fetch.phase == .paused else { return }
      // The create's reply has brought the data.
      if entry.value != nil && fetch.history == .overwritten && !fetch.intent.addsPage {
        return end(fetch, with: .success(entry.value), as: .fetchCancelled)
      }
      fetch.startedAt = transition.stamp()
      return attempt(fetch)
    }
    guard let failure = entry.details.failure, QueryError.unresolvedID ~= failure.error else { return }
    if case .fail = cache.localIDs.verdict(on: entry.details.localIDs) { return }
    transition.retire(entry.details.failure.take())
    cache.publisher.publish(entry)
    if let source = entry.activeSource { request(FetchOrder(source: source, cause: .mutation), of: entry) }
  }
}
