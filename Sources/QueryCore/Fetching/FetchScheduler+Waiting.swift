// The tasks that await a fetch, and what becomes of one that nobody wants any more.
extension FetchScheduler {
  /// Places an order, and enrols a task that will await it.
  func wait(for order: FetchOrder, of entry: Entry, _ kind: Wait.Kind, caller: Call?) -> Wait {
    let fetch = request(order, of: entry)
    if let held = fetch.heldAnswer, !fetch.intent.addsPage || kind == .untilEnd || caller != nil {
      return Wait(endedWith: .success(held.value))
    }
    let waiters = fetch.waiters
    if caller != nil { waiters.includesJob = true }
    // After reconnecting, refetches stay paused until queued mutations are sent. An awaited one cannot, as the caller may
    // be one of those mutations.
    if device.isOnline, let running = self.fetch(of: entry), running.phase == .paused { attempt(running) }
    // It has failed without a try.
    if fetch.phase == .finished { return Wait(endedWith: .failure(fetch.failureReason ?? QueryError.cancelled)) }
    let promise: Promise<AnyValue?>
    if kind == .untilEnd {
      promise = waiters.untilEnd ?? Promise()
      waiters.untilEnd = promise
    } else if entry.details.fetch?.status == .paused {
      return Wait(failingWith: .offline)
    } else {
      promise = waiters.untilEndOrPause ?? Promise()
      waiters.untilEndOrPause = promise
    }
    if kind == .untilEnd { waiters.callerCount += 1 }
    return Wait(for: promise, kind: kind, target: (entry, waiters), caller: caller)
  }

  /// Notes that a task has stopped waiting.
  func withdraw(_ wait: Wait) {
    guard wait.kind == .untilEnd, let (entry, waiters) = wait.target else { return }
    waiters.callerCount -= 1
    guard let fetch = fetch(of: entry), fetch.waiters === waiters, isAbandoned(fetch) else { return }
    if fetch.phase == .paused || fetch.source.settings.cancelsWhenUnobserved { cancel(entry) }
  }

  /// Winds down the fetch of an entry whose last observer has left, unless somebody awaits it.
  func didLoseObservers(of entry: Entry) {
    guard let fetch = fetch(of: entry), isAbandoned(fetch) else { return }
    let isIdle = fetch.phase == .debouncing || (fetch.phase == .paused && entry.value == nil)
    if isIdle || fetch.source.settings.cancelsWhenUnobserved { cancel(entry) } else { fetch.mayRetry = false }
  }

  func isAbandoned(_ fetch: Fetch) -> Bool { fetch.waiters.callerCount == 0 && !fetch.entry.isObserved }
}
