import Foundation

/// The seconds to wait before a retry, given the number of failures so far (from 1) and the latest error.
public typealias RetryDelayFunction = @Sendable (Int, any Error) -> TimeInterval

/// Which failures are tried again. An integer literal is a number of retries.
///
/// It is never passed as an Optional, where `.none` would mean nil; ``inherited`` is the unset value.
public struct RetryConfig: Sendable, ExpressibleByIntegerLiteral {
  enum Limit: Sendable {
    case inherited
    case retries(Int)
    case custom(@Sendable (Int, any Error) -> Bool)
  }

  struct Backoff: Sendable, Equatable {
    var initial: TimeInterval = 1
    var maximum: TimeInterval = 30
  }

  /// Whatever the key or the client says.
  public static var inherited: Self { Self(limit: .inherited) }

  /// Three retries after the first try.
  public static var `default`: Self { 3 }

  /// No retries.
  public static var none: Self { 0 }

  /// Up to `count` retries after the first try.
  public static func fixed(count: Int) -> Self { Self(limit: .retries(count)) }

  /// Up to `maxAttempts` tries, the first included, with waits that double from `initialInterval` to `maxInterval`.
  public static func exponentialBackoff(
    maxAttempts: Int, initialInterval: TimeInterval, maxInterval: TimeInterval
  ) -> Self {
    Self(limit: .retries(max(1, maxAttempts) - 1), backoff: Backoff(initial: initialInterval, maximum: maxInterval))
  }

  /// Retries while `shouldRetry` says so, given the number of failures so far (from 1) and the latest error.
  public static func custom(_ shouldRetry: @escaping @Sendable (Int, any Error) -> Bool) -> Self {
    Self(limit: .custom(shouldRetry))
  }

  /// What a key's `retryLimit` stands for.
  static func declared(limit: Int) -> Self { limit == .undeclared ? .inherited : .fixed(count: limit) }

  private(set) var limit: Limit
  private(set) var backoff: Backoff?
  private(set) var jitter: Double?

  /// Up to `count` retries after the first try.
  public init(integerLiteral count: Int) { limit = .retries(count) }

  private init(limit: Limit, backoff: Backoff? = nil) {
    self.limit = limit
    self.backoff = backoff
  }

  /// The same retries, with each wait shortened at random by up to `fraction` of itself, so that devices which
  /// failed together do not retry together.
  public func jittered(by fraction: Double = 0.5) -> Self {
    var config = self
    config.jitter = fraction > 0 ? min(fraction, 1) : 0
    return config
  }

  var isInherited: Bool {
    if case .inherited = limit { true } else { false }
  }

  func isSame(as other: Self) -> Bool {
    guard backoff == other.backoff && jitter == other.jitter else { return false }
    return switch (limit, other.limit) {
    case (.inherited, .inherited): true
    case (.retries(let count), .retries(let otherCount)): count == otherCount
    default: false
    }
  }

  mutating func inherit(from parent: Self) {
    if isInherited { limit = parent.limit }
    if backoff == nil { backoff = parent.backoff }
    if jitter == nil { jitter = parent.jitter }
  }
}

// What a key that does not declare `retryLimit`, `retryDelay` or `resultLifetime` returns for it.
extension Duration {
  static let undeclared: Duration = .seconds(Int64.min)
}

extension Int {
  static var undeclared: Int { .min }
}
