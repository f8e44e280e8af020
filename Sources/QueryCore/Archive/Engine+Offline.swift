import Foundation

extension Engine {
  /// How long a durable mutation waits when it finds no network although the monitor reports one.
  private static let offlineDelay: Interval = Interval(.seconds(5))

  /// Puts a durable mutation back to wait, without counting its try, if that failed for want of a network.
  ///
  /// The monitor alone would not do: it starts online at each launch, and on a watch it stays so.
  func waitsForNetwork(_ mutation: Mutation, after error: any Error) -> Bool {
    guard mutation.isDurable, !error.advice.isPermanent else { return false }
    let saysOffline: Bool = error.saysOffline
    return transition { state in
      let pauses: Bool = !state.isOnline && mutation.networkMode.needsNetwork(afterFailures: mutation.failureCount)
      guard mutation.phase == .calling, pauses || saysOffline else { return false }
      mutation.openCallCount -= 1
      mutation.call = nil
      mutation.phase = .paused
      if !pauses { state.timers.schedule(mutation, at: state.time.now + Self.offlineDelay) }
      state.didChangePhase(of: mutation)
      return true
    }
  }
}

/// An error that stands for another.
package protocol WrappingError: Error {
  var underlyingError: (any Error)? { get }
}

extension Error {
  fileprivate var saysOffline: Bool {
    let cause: any Error = (self as? any WrappingError)?.underlyingError ?? self
    return QueryError.offline ~= cause || (cause as? URLError)?.code == .notConnectedToInternet
  }
}
