// Answers at the cache's door, and the refetches that wait for an entry's mutations.
extension FetchScheduler {
  /// Offers an answer to the cache. `commitOthers` makes the changes to other entries that go with it, if it enters.
  func land(_ landing: Landing, of fetch: Fetch, commitOthers: () -> Void = {}) {
    let entry = fetch.entry
    fetch.phase = .concluding
    if let held = fetch.heldAnswer { transition.retire(value: held) }
    if landing.isOutdated {
      _ = restart(fetch, FetchOrder(source: fetch.source, cause: fetch.cause, intent: fetch.intent))
      return
    }
    if landing.doubt == .edited { cache.noteEdit(of: entry) }
    if landing.doubt == .mutated { cache.invalidateAfterMutation(entry) }
    guard let arrival = arrival(of: landing, for: fetch) else {
      return end(fetch, with: .success(entry.value), as: .fetchCancelled)
    }

    // A page ends its entry's error, which may be all that shows that the other pages are out of date.
    let hidesFailure = fetch.intent.addsPage && entry.mark != .none && entry.details.failure != nil
    switch cache.receive(arrival, in: entry) {
    case .commit:
      commitOthers()
      (entry.details.quietUntil, entry.details.answeredAt) = (.start, landing.call.stamp)
      if landing.needsRefetch {
        cache.markStale(entry)
        entry.details.needsRefetch = true
      }
      if fetch.owesRefresh || hidesFailure { entry.details.needsRefetch = true }
      end(fetch, with: .success(entry.value), as: .fetchSucceeded)
      if !entry.hasFetch { refetchIfDue(entry, cause: .invalidation) }
    case .hold:
      fetch.heldAnswer = landing
      transition.resolve(fetch.waiters.untilEnd.take(), with: .success(landing.value))
      // Those who asked for a page wait on, or they would ask for the same one again and again.
      if !fetch.intent.addsPage { resume(fetch.waiters, with: .success(landing.value)) }
    case .drop where entry.isActive && (entry.value == nil || entry.details.needsRefetch && !entry.hasPendingEdits):
      entry.details.needsRefetch = entry.details.needsRefetch && entry.hasPendingEdits
      // Changes may outrun every answer, so callers wait for one more at most.
      if fetch.isRestart && entry.value != nil && !fetch.intent.addsPage {
        transition.resolve(fetch.waiters.untilEnd.take(), with: .success(landing.value))
        transition.resolve(fetch.waiters.untilEndOrPause.take(), with: .success(landing.value))
      }
      _ = restart(fetch, FetchOrder(source: fetch.source, cause: .mutation), keepingPage: true)
    case .drop:
      end(fetch, with: .success(fetch.intent.addsPage ? entry.value : landing.value), as: .fetchCancelled)
    }
  }

  private func arrival(of landing: Landing, for fetch: Fetch) -> Arrival? {
    var arrival = landing.arrival
    let isPage = if case .patch(let isRefresh, _) = landing.answer { !isRefresh } else { false }
    arrival?.origin = isPage ? .page(isUnedited: landing.isUnedited) : .answer(isUnedited: landing.isUnedited)
    arrival?.stamp = fetch.startedAt
    return arrival
  }

  /// Offers a held answer again. One that took app code to prepare has to be prepared anew before it can enter.
  private func landHeldAnswer(of entry: Entry) {
    guard let fetch = fetch(of: entry), var held = fetch.heldAnswer else { return }
    if let plain = Landing(plain: held.answer, of: held.call, in: entry) { return land(plain, of: fetch) }
    held.doubt = nil
    guard let arrival = arrival(of: held, for: fetch), cache.decide(arrival, in: entry) == .commit else {
      return land(held, of: fetch)
    }
    transition.afterUnlock(.landHeldAnswer(fetch))
  }

  /// Does what was put off for an entry's mutations, now that one has settled or paused.
  func reconsider(_ entry: Entry, cause: FetchCause = .mutation) {
    guard entry.isCached, entry.existingDetails != nil else { return }
    // An answer that is still good lands first, so that its data shows while any refetch runs.
    let landsFirst = fetch(of: entry).map { $0.history < .edited } ?? false
    if landsFirst { landHeldAnswer(of: entry) }
    refetchIfDue(entry, cause: cause)
    if !landsFirst { landHeldAnswer(of: entry) }
    if fetch(of: entry)?.phase != .calling { cache.dropFailedInitialData(of: entry) }
    // Its collection may have fallen due while an edit kept it.
    if entry.deadline == .never && !entry.isInUse { cache.publisher.restartTimers(of: entry) }
  }

  /// Invalidates an entry for a push. A fetch that is running lands, still stale, and one more follows.
  func invalidateWithoutRestart(_ entry: Entry, cause: FetchCause) {
    cache.invalidate(entry)
    guard entry.isObserved else { return }
    entry.details.needsRefetch = true
    if !entry.hasFetch { refetchIfDue(entry, cause: cause) }
  }

  func refetchIfDue(_ entry: Entry, cause: @autoclosure () -> FetchCause) {
    guard entry.details.needsRefetch, !entry.hasPendingEdits else { return }
    entry.details.needsRefetch = false
    guard let source = entry.activeSource else { return }
    let order = FetchOrder(source: source, cause: cause(), rule: .restart)
    if let running = fetch(of: entry), running.intent.addsPage, !entry.layers.isEmpty {
      _ = restart(running, order, keepingPage: true)
    } else {
      request(order, of: entry)
    }
  }
}
