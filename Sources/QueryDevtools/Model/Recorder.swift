import QueryCore

/// One line of the timeline.
package struct TimelineRow: Identifiable, Sendable {
  package let id: Int
  package let activity: Activity
}

/// Keeps a client's latest events. It leaves the main actor alone unless asked to announce the next one.
final class Recorder: Sendable {
  private struct State {
    /// A ring: the row with id `n` is at `n % capacity`.
    var rows: [TimelineRow] = []
    var nextID: Int = 0
    var announce: (@Sendable () -> Void)?
  }

  static let capacity: Int = 1000

  private let state: Locked<State> = Locked(State())

  var newestFirst: [TimelineRow] {
    let (rows, oldest) = state.withLock { ($0.rows, $0.nextID % Self.capacity) }
    return (rows[oldest...] + rows[..<oldest]).reversed()
  }

  func record(_ activity: Activity) {
    let announce = state.withLock { state in
      let row = TimelineRow(id: state.nextID, activity: activity)
      if state.rows.count < Self.capacity { state.rows.append(row) } else { state.rows[row.id % Self.capacity] = row }
      state.nextID += 1
      defer { state.announce = nil }
      return state.announce
    }
    announce?()
  }

  /// Calls `announce` once, at the next event, so that a burst costs one redraw.
  func onNextEvent(_ announce: (@Sendable () -> Void)?) { state.exchange(\.announce, with: announce) }

  func clear() { state.withLock { ($0.rows, $0.nextID) = ([], 0) } }
}
