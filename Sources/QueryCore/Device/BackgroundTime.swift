import Dispatch
import Foundation

/// Asks the system not to suspend the process while some work is under way.
///
/// A request that spans a suspension ends as a timeout, which leaves a mutation in doubt. The system grants time to a
/// block for as long as that keeps its thread, so all holds share one block.
package final class BackgroundTime: Sendable {
  /// Runs a block on another thread with false if time is granted, and with true if it is refused or has run out.
  package typealias Request = @Sendable (@escaping @Sendable (_ isExpired: Bool) -> Void) -> Void

  /// One piece of work's share of the time. End it once.
  package struct Hold: Sendable {
    fileprivate let time: BackgroundTime

    package func end() { time.release() }
  }

  private struct State {
    var holdCount: Int = 0
    /// What the block that has the time waits for.
    var activity: DispatchSemaphore?
  }

  /// Macs and Linux suspend no process.
  package static let system: BackgroundTime = BackgroundTime { block in
    #if os(iOS) || os(tvOS) || os(watchOS) || os(visionOS)
      ProcessInfo.processInfo.performExpiringActivity(withReason: "Sending and saving changes", using: block)
    #endif
  }

  private let request: Request
  private let state: Locked<State> = Locked(State())

  package init(request: @escaping Request) { self.request = request }

  package func hold() -> Hold {
    let new: DispatchSemaphore? = state.withLock { state in
      state.holdCount += 1
      guard state.activity == nil else { return nil }
      state.activity = DispatchSemaphore(value: 0)
      return state.activity
    }
    if let new {
      request { [self] isExpired in
        if isExpired { expire(new) } else { new.wait() }
      }
    }
    return Hold(time: self)
  }

  private func release() {
    let finished = state.withLock { state in
      state.holdCount -= 1
      return state.holdCount == 0 ? state.activity.take() : nil
    }
    finished?.signal()
  }

  /// The system ends a process whose block outstays its time. The next hold asks again.
  private func expire(_ activity: DispatchSemaphore) {
    state.withLock { if $0.activity === activity { $0.activity = nil } }
    activity.signal()
  }
}
