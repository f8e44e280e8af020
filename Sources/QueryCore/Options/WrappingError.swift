/// An error that stands for another, as generated clients throw.
///
/// The rules for retries and for writing offline look through it, so they still know a timeout from a refusal.
///
/// ```swift
/// extension ClientError: @retroactive WrappingError {
///   public var wrappedError: (any Error)? { underlyingError }
/// }
/// ```
public protocol WrappingError: Error {
  /// The error behind this one, which may wrap another in turn.
  var wrappedError: (any Error)? { get }
}

extension Error {
  /// This error and those inside it, outermost first. It stops at 16, as an error may wrap itself.
  package var unwrapped: [any Error] {
    Array(sequence(first: self as any Error) { ($0 as? any WrappingError)?.wrappedError }.prefix(16))
  }
}
