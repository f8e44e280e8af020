import Foundation
import QueryCore

/// Nothing from before a `clear` is seen after it.
///
/// Clears are numbered as they begin. Work that the client had when the count was `n` is older than every clear above
/// `n`, so once one of those has returned, no read that starts later may see that work's values or edits.
enum ClearCheck {
  struct Ticket {
    let number: Int
    let reopenings: Int
  }

  private struct State {
    var begun: Int = 0
    var running: Int = 0
    var floor: Int = 0
    var screenFloor: Int = 0
    /// Odd while the store is being closed and opened again, when a clear may miss the disk.
    var reopenings: Int = 0
  }

  private static let state: Locked<State> = Locked(State())

  static var era: Int { state.withLock { $0.begun } }
  /// The highest clear that has returned.
  static var floor: Int { state.withLock { $0.floor } }
  /// The highest clear that has returned on the main actor, or before the main actor's current turn was queued.
  static var screenFloor: Int { state.withLock { $0.screenFloor } }
  static var reopenings: Int { state.withLock { $0.reopenings } }
  /// The era, unless a clear is under way.
  static var quietMark: Int? { state.withLock { $0.running == 0 ? $0.begun : nil } }

  static func verify(_ value: some Traceable, floor: Int, seenBy witness: String) {
    for item in value.items {
      if item.origin.era < floor { Report.fail("\(witness) saw a value from before clear \(floor)") }
      if item.editor?.era ?? .max < floor { Report.fail("\(witness) saw an edit from before clear \(floor)") }
    }
  }

  /// A mutation's clear does nothing if another has disowned it, so with `mark` it counts only where there was none.
  static func clear(_ client: QueryClient, unlessClearedSince mark: Int? = nil) {
    let ticket = begin()
    client.clear()
    end(ticket, isCertain: mark.map { era == $0 + 1 } ?? true)
  }

  static func begin() -> Ticket {
    state.withLock { state in
      state.begun += 1
      state.running += 1
      return Ticket(number: state.begun, reopenings: state.reopenings)
    }
  }

  static func end(_ ticket: Ticket, isCertain: Bool = true) {
    let counts = state.withLock { state in
      state.running -= 1
      guard isCertain, ticket.reopenings == state.reopenings, state.reopenings.isMultiple(of: 2) else { return false }
      state.floor = max(state.floor, ticket.number)
      return true
    }
    guard counts else { return }
    Report.add(.clears)
    let tellScreens: @Sendable () -> Void = { state.withLock { $0.screenFloor = max($0.screenFloor, ticket.number) } }
    if Thread.isMainThread { tellScreens() } else { DispatchQueue.main.async(execute: tellScreens) }
  }

  /// Returns false if another reopening is under way. Closing clears memory alone, so it raises no floor.
  static func beginReopening() -> Bool {
    state.withLock { state in
      guard state.reopenings.isMultiple(of: 2) else { return false }
      (state.reopenings, state.begun, state.running) = (state.reopenings + 1, state.begun + 1, state.running + 1)
      return true
    }
  }

  static func endReopening() { state.withLock { ($0.reopenings, $0.running) = ($0.reopenings + 1, $0.running - 1) } }
}
