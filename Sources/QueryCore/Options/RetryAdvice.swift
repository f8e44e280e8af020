/// An error that knows whether, and when, trying again can help.
public protocol RetryAdvising: Error {
  /// What the retry policy should do about this error.
  var retryAdvice: RetryAdvice { get }
}

/// What an error asks of the retry policy.
public struct RetryAdvice: Sendable, Hashable {
  /// The policy decides.
  public static var standard: Self { Self(isPermanent: false, delay: nil) }

  /// Trying again cannot help, so the failure is final whatever the policy allows.
  public static var permanent: Self { Self(isPermanent: true, delay: nil) }

  /// No retry, poll or other automatic refetch starts until `delay` has passed.
  public static func after(_ delay: Duration) -> Self { Self(isPermanent: false, delay: delay) }

  package let isPermanent: Bool
  package let delay: Duration?

  package init(isPermanent: Bool, delay: Duration?) {
    self.isPermanent = isPermanent
    self.delay = delay
  }
}

extension Error {
  /// The outermost advice that asks for anything.
  var advice: RetryAdvice {
    unwrapped.lazy.compactMap { ($0 as? any RetryAdvising)?.retryAdvice }.first { $0 != .standard } ?? .standard
  }
}
