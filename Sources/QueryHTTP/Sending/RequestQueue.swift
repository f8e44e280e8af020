import QueryCore

/// Limits a client's requests in flight to each origin, and gives a free slot to the one that is wanted most.
///
/// Who wants a request changes while it waits, as rows scroll in and out of view. Asking every waiter whenever a slot
/// frees would take quadratic time, so each stands in the line of its last known priority. It moves up when the client
/// says so, and down when it reaches the front and is found to be wanted less.
final class RequestQueue: Sendable {
  private typealias Priority = QueryContext.Priority

  /// A request that has been out this long is taken for a long poll or a large transfer, and gives up its slot.
  private static let longestHold: Interval = Interval(.seconds(10))

  private struct Waiter {
    let caller: Caller
    let turn: Promise<Void> = Promise()
    var line: Priority?

    var contextID: ObjectIdentifier? { caller.context.map(ObjectIdentifier.init) }
  }

  /// One origin's requests, by their tickets.
  private struct Lane {
    var limit: Int = 1
    /// When each must give up its slot.
    var holders: [Int: Instant] = [:]
    var alarm: (any Alarm)?
    private(set) var waiters: [Int: Waiter] = [:]
    /// A ticket stays behind when its waiter moves or leaves, and is skipped at the front.
    private var lines: [Priority: ArraySlice<Int>] = [:]
    private var ticketsByContext: [ObjectIdentifier?: Set<Int>] = [:]

    mutating func add(_ waiter: Waiter, as ticket: Int) {
      waiters[ticket] = waiter
      ticketsByContext[waiter.contextID, default: []].insert(ticket)
      place(ticket)
    }

    @discardableResult
    mutating func removeWaiter(_ ticket: Int) -> Waiter? {
      guard let waiter = waiters.removeValue(forKey: ticket) else { return nil }
      ticketsByContext[waiter.contextID]?.remove(ticket)
      if ticketsByContext[waiter.contextID]?.isEmpty == true { ticketsByContext[waiter.contextID] = nil }
      return waiter
    }

    mutating func reconsider(_ context: ObjectIdentifier) {
      for ticket in ticketsByContext[context]?.sorted() ?? [] { place(ticket) }
    }

    mutating func takeMostWanted() -> (ticket: Int, waiter: Waiter)? {
      while let line = lines.keys.max() {
        guard let ticket = lines[line]?.popFirst() else {
          lines[line] = nil
          continue
        }
        guard waiters[ticket]?.line == line else { continue }
        place(ticket)
        if waiters[ticket]?.line == line, let waiter = removeWaiter(ticket) { return (ticket, waiter) }
      }
      return nil
    }

    /// Puts a waiter at the end of the line for its priority, unless it stands in that one.
    private mutating func place(_ ticket: Int) {
      guard let priority = waiters[ticket]?.caller.priority, priority != waiters[ticket]?.line else { return }
      waiters[ticket]?.line = priority
      lines[priority, default: []].append(ticket)
    }
  }

  private let time: any TimeSource
  private let lastTicket: Locked<Int> = Locked(0)
  private let lanes: Locked<[Origin: Lane]> = Locked([:])

  init(time: any TimeSource) { self.time = time }

  /// Waits for one of the `limit` slots of `origin`, and holds it while `send` runs.
  func withSlot<Value>(at origin: Origin, limit: Int, for caller: Caller, _ send: () async throws -> Value) async throws
    -> Value
  {
    let ticket = lastTicket.withLock { last in
      last &+= 1
      return last
    }
    let waiter = Waiter(caller: caller)
    if let id = waiter.contextID { caller.context?.onPriorityRise = { [weak self] in self?.reconsider(id) } }
    update(origin) { lane in
      lane.limit = max(limit, 1)
      lane.add(waiter, as: ticket)
    }
    defer {
      update(origin) { lane in
        lane.removeWaiter(ticket)
        lane.holders[ticket] = nil
      }
    }
    try await waiter.turn.value()
    return try await send()
  }

  private func reconsider(_ context: ObjectIdentifier) {
    lanes.withLock { lanes in
      for origin in Array(lanes.keys) { lanes[origin]?.reconsider(context) }
    }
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
