/// One task's wait for a fetch. An object, which keeps that task's frames small.
final class Wait: Sendable {
  enum Manner {
    /// Until the fetch ends. The fetch goes on for it without observers.
    case caller
    /// Until the fetch ends or pauses.
    case bystander
    /// Likewise, but even if the task is cancelled, as SwiftUI cancels a `refreshable` task on a redraw.
    case refresher
  }

  let promise: Promise<AnyValue?>
  let manner: Manner
  let entry: Entry?
  let audience: Audience?
  /// The job whose call is waiting, if it is one.
  let caller: Job?

  init(promise: Promise<AnyValue?>, manner: Manner, entry: Entry?, audience: Audience?, caller: Job?) {
    self.promise = promise
    self.manner = manner
    self.entry = entry
    self.audience = audience
    self.caller = caller
  }

  convenience init(_ outcome: Result<AnyValue?, any Error>) {
    self.init(promise: Promise(), manner: .bystander, entry: nil, audience: nil, caller: nil)
    promise.resolve(outcome)
  }

  convenience init(failing error: QueryError) { self.init(.failure(error)) }
}

extension EngineState {
  /// Places an order and enrols its waiter, unless that waiter is what the fetch itself is waiting for.
  mutating func wait(for entry: Entry, _ order: FetchOrder, as manner: Wait.Manner, from caller: Job?) -> Wait {
    if let caller, caller.openCallCount > 0, isAwaiting(caller, from: entry) { return Wait(failing: .awaitsItself) }
    let fetch: Fetch = fetch(entry, order)
    if fetch.intent.direction == nil, case .whole(let held)? = fetch.heldAnswer { return Wait(.success(held.value)) }
    if manner == .caller, case .page(_, let add)? = fetch.heldAnswer {
      return Wait(.success(entry.revision.map(add)?.value))
    }
    let audience: Audience = fetch.audience
    if caller != nil { audience.includesJob = true }
    // Only automatic refetches wait for the queue of mutations, which may even be waiting for this caller.
    if isOnline, let running: Fetch = entry.fetch, running.phase == .paused { attempt(running) }
    let promise: Promise<AnyValue?>
    if manner == .caller {
      promise = audience.ending ?? Promise()
      audience.ending = promise
      audience.callerCount += 1
    } else if entry.fetch?.phase == .paused {
      return Wait(failing: .offline)
    } else {
      promise = audience.endingOrPause ?? Promise()
      audience.endingOrPause = promise
    }
    caller?.awaited.append(entry)
    return Wait(promise: promise, manner: manner, entry: entry, audience: audience, caller: caller)
  }

  mutating func withdraw(_ wait: Wait) {
    guard let entry: Entry = wait.entry, let audience: Audience = wait.audience else { return }
    if let index: Int = wait.caller?.awaited.lastIndex(of: entry) { wait.caller?.awaited.remove(at: index) }
    guard wait.manner == .caller, let fetch: Fetch = entry.fetch, fetch.audience === audience else { return }
    audience.callerCount -= 1
    if fetch.source.settings.cancelsWhenUnobserved { abandonFetch(of: entry) }
  }

  /// Whether the entry's fetch is `job`, or awaits it through any chain of fetches.
  private func isAwaiting(_ job: Job, from entry: Entry) -> Bool {
    var seen: Set<Entry> = []
    var frontier: [Entry] = [entry]
    while let next: Entry = frontier.popLast() {
      guard let fetch: Fetch = next.fetch, seen.insert(next).inserted else { continue }
      if fetch === job { return true }
      frontier += fetch.awaited
    }
    return false
  }
}
