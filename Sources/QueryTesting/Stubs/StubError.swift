import Foundation

/// A call that the stubs could not answer. It is never retried.
public struct StubError: Error, CustomStringConvertible, LocalizedError, RetryAdvising {
  /// The call, and what is wrong with its stub.
  public let description: String

  /// The same as ``description``.
  public var errorDescription: String? { description }

  /// Trying again would meet the same stubs.
  public var retryAdvice: RetryAdvice { .permanent }

  static func missing(for call: RecordedCall) -> Self {
    Self(description: "There is no stub for \(call). Add one with reply(to:with:).")
  }

  static func missing(for source: any LiveSource) -> Self {
    Self(description: "There is no stub for the live source \(source). Add one with play(_:).")
  }

  static func mismatch(for call: RecordedCall, returns actual: Any.Type, expected: Any.Type) -> Self {
    Self(description: "The stub for \(call) returns \(actual), but the call expects \(expected).")
  }

  static func mismatch(for call: RecordedCall, takes input: Any.Type) -> Self {
    Self(description: "The stub for \(call) takes \(input), which the call does not pass.")
  }
}
