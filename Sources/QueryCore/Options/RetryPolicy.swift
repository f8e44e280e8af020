import Foundation

/// Decides what follows a failed try, for queries, pages and mutations alike.
struct RetryPolicy: Sendable {
  struct Verdict {
    /// The wait before the next try, or nil to give up.
    let delay: Interval?
    /// How long the error asked to be left alone.
    let quietPeriod: Interval
  }

  let config: RetryConfig
  let delay: RetryDelayFunction?

  /// What a key's `retryDelay` stands for.
  static func constantDelay(_ duration: Duration) -> RetryDelayFunction? {
    guard duration != .undeclared else { return nil }
    return { _, _ in Double(Interval(duration).nanoseconds) / 1e9 }
  }

  /// Calls app code, so never under the lock.
  func verdict(on error: any Error, failureCount: Int, retriesByDefault: Bool) -> Verdict {
    LockRule.assertUnlocked()
    let advice = error.advice
    let quietPeriod = advice.delay.map(Interval.init) ?? .zero
    guard !advice.isPermanent, allowsRetry(error, failureCount, retriesByDefault) else {
      return Verdict(delay: nil, quietPeriod: quietPeriod)
    }
    let backoff = config.backoff ?? RetryConfig.Backoff()
    let doubled = backoff.initial * Double(sign: .plus, exponent: failureCount - 1, significand: 1)
    let seconds = delay?(failureCount, error) ?? min(doubled, backoff.maximum)
    let share: Double = 1 - (config.jitter ?? 0) * Double.random(in: 0..<1)
    return Verdict(delay: max(Interval(seconds: seconds * share), quietPeriod), quietPeriod: quietPeriod)
  }

  private func allowsRetry(_ error: any Error, _ failureCount: Int, _ retriesByDefault: Bool) -> Bool {
    switch config.limit {
    case .inherited: retriesByDefault && failureCount <= 3
    case .retries(let count): failureCount <= count
    case .custom(let shouldRetry): shouldRetry(failureCount, error)
    }
  }
}
