import QueryCore

/// Limits a client's requests in flight to each origin, and gives a free slot to the one that is wanted most.
///
/// Who wants a request changes while it waits, as rows scroll in and out of view, so its priority is read when a
/// slot frees. Equals go in the order of their arrival.
final class RequestQueue: Sendable {
  enum Priority: Comparable { case background, wanted, mutation }

  /// A request that has been out this long is taken for a long poll or a large transfer, and gives up its slot.
  private static let longestHold: Interval = Interval(.seconds(10))

  private struct Waiter {
    let caller: Caller
    let turn: Promise<Void> = Promise()
  }

  /// One origin's requests, by their tickets.
  private struct Lane {
    var limit: Int = 1
    /// When each must give up its slot.
    var holders: [Int: Instant] = [:]
    var waiters: [Int: Waiter] = [:]
    var alarm: (any Alarm)?

    mutating func takeMostWanted() -> (ticket: Int, waiter: Waiter)? {
      let ranked = waiters.lazy.map { (priority: $0.value.caller.priority, ticket: $0.key) }
      guard let best = ranked.max(by: { ($0.priority, $1.ticket) < ($1.priority, $0.ticket) }) else { return nil }
      return waiters.removeValue(forKey: best.ticket).map { (best.ticket, $0) }
    }
  }

  private let time: any TimeSource
  private let lastTicket: Locked<Int> = Locked(0)
  private let lanes: Locked<[Origin: Lane]> = Locked([:])

  init(time: any TimeSource) { self.time = time }

  /// Waits for one of the `limit` slots of `origin`, and holds it while `send` runs.
  func withSlot<Value>(
    at origin: Origin, limit: Int, for caller: Caller, _ send: () async throws -> Value
  ) async throws -> Value {
    let ticket = lastTicket.withLock { last in
      last &+= 1
      return last
    }
    let waiter = Waiter(caller: caller)
    update(origin) { lane in
      lane.limit = max(limit, 1)
      lane.waiters[ticket] = waiter
    }
    defer {
      update(origin) { lane in
        lane.waiters[ticket] = nil
        lane.holders[ticket] = nil
      }
    }
    try await waiter.turn.value()
    return try await send()
  }

  /// Changes a lane, and then fills its free slots.
  private func update(_ origin: Origin, _ change: (inout Lane) -> Void) {
    let admitted = lanes.withLock { lanes in
      var lane = lanes.removeValue(forKey: origin) ?? Lane()
      defer { if !lane.holders.isEmpty { lanes[origin] = lane } }
      change(&lane)
      let now = time.now
      if lane.holders.count >= lane.limit { lane.holders = lane.holders.filter { $0.value > now } }
      var admitted: [Waiter] = []
      while lane.holders.count < lane.limit, let (ticket, waiter) = lane.takeMostWanted() {
        lane.holders[ticket] = now + Self.longestHold
        admitted.append(waiter)
      }
      if lane.waiters.isEmpty {
        lane.alarm = nil
      } else {
        lane.alarm = lane.alarm ?? time.makeAlarm { [weak self] in self?.update(origin) { _ in } }
        lane.alarm?.set(to: lane.holders.values.min() ?? .never)
      }
      return admitted
    }
    for waiter in admitted { waiter.turn.resolve(.success(())) }
  }
}
