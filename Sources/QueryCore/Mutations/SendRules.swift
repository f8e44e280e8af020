/// The table that says whether a mutation's failed try uses up a retry.
///
/// Retries are for a server that says no. A write must not be lost because the network was bad for longer than they last.
enum SendRules {
  enum Step {
    /// It waits in its place until the network returns, and at most this long.
    case pause(Interval)
    /// It tries again after this long.
    case retry(Interval)
    /// The failure counts, and the mutation's retry policy decides.
    case count
  }

  /// What is known as a try fails.
  struct Situation {
    let outcome: SendOutcome
    let advice: RetryAdvice
    let isDurable: Bool
    let followsDoubt: Bool
    /// The monitor says that there is no network.
    let isOffline: Bool
    /// The network or the foreground changed while the try was running.
    let wasInterrupted: Bool
    /// How many tries in a row have not counted.
    let uncountedFailures: Int
  }

  /// About two minutes' worth. A conflict that lasts longer is a real one.
  private static let conflictLimit: Int = 8

  static func step(after situation: Situation) -> Step {
    func backoff(from first: Int, upTo limit: Int, steadyFor steadyCount: Int = 0) -> Interval {
      let seconds = min(first << min(max(situation.uncountedFailures - steadyCount, 0), 16), limit)
      return max(Interval(.seconds(seconds)), Interval(situation.advice.delay ?? .zero))
    }

    switch situation.outcome {
    // The first try is still running on the server.
    case .conflict where situation.followsDoubt && situation.uncountedFailures < conflictLimit:
      return .retry(backoff(from: 1, upTo: 30))
    case _ where !situation.isDurable:
      return .count
    // The monitor alone would not do: it starts online at each launch, and on a watch it stays so.
    // Most gaps are short, so the waits grow only after the first minute.
    case .notSent:
      return .pause(situation.isOffline ? .forever : backoff(from: 5, upTo: 60, steadyFor: 12))
    case .unknown where situation.wasInterrupted && !situation.isOffline:
      return .retry(Interval(situation.advice.delay ?? .zero))
    case .unknown where situation.wasInterrupted:
      return .pause(.forever)
    case .unknown, .conflict, .refused:
      return situation.isOffline && !situation.advice.isPermanent ? .pause(.forever) : .count
    }
  }
}
