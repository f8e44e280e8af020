import Foundation

/// A failure that comes from the library rather than from a fetcher.
///
/// Errors are equal when they are of one kind, so `catch QueryError.cancelled` works.
public struct QueryError: Error, Equatable, CustomStringConvertible, LocalizedError, RetryAdvising {
  private enum Kind {
    case disabled, cancelled, offline, awaitsItself, repeatedCursor, missingFetcher, unequalKey
    case unresolvedID, duplicateCreate, missingID, missingFromBatch
  }

  /// The query is disabled, or has no key, so it did not fetch.
  public static var disabled: Self { Self(kind: .disabled, description: "The query is disabled.") }

  /// The library stopped the work: it was cancelled, reset, removed, superseded or cleared.
  public static var cancelled: Self { Self(kind: .cancelled, description: "The request was cancelled.") }

  /// The fetch has paused, and goes on when the network returns.
  public static var offline: Self { Self(kind: .offline, description: "The request is waiting for the network.") }

  /// A fetcher awaited its own key, or a mutation one of its own scope, directly or not, which could never end.
  public static var awaitsItself: Self {
    Self(
      kind: .awaitsItself,
      description: "A fetcher awaits its own key, or a mutation its own scope, directly or through others.")
  }

  /// The server's cursor leads to a page that is already held, so loading on would never end.
  public static var repeatedCursor: Self {
    Self(kind: .repeatedCursor, description: "The next page has the same cursor as a page that is already loaded.")
  }

  /// A key without `run()` was asked to fetch itself.
  public static var missingFetcher: Self { Self(kind: .missingFetcher, description: "The key has no run().") }

  static func missingFetcher(for key: Any.Type) -> Self {
    let remedy =
      key is any InfiniteQueryKey.Type
      ? "It is paged, so use it in an infinite query." : "Add one, or pass a fetch closure with the key."
    return Self(kind: .missingFetcher, description: "\(key) has no run(). \(remedy)")
  }

  /// The key is not equal to itself, as when it holds a NaN, so it cannot name an entry.
  public static var unequalKey: Self { unequalKey(of: "A key") }

  static func unequalKey(of name: String) -> Self {
    Self(kind: .unequalKey, description: "\(name) is not equal to itself, so it cannot be cached. Does it hold a NaN?")
  }

  /// A key or a parameter holds a local ``ServerID`` whose create has failed, or that nothing creates. Nothing was sent.
  public static var unresolvedID: Self {
    unresolvedID(because: "no CreatingMutationKey that would resolve it is waiting or being sent.")
  }

  static func unresolvedID(because reason: String) -> Self {
    Self(kind: .unresolvedID, description: unresolvedPrefix + reason)
  }

  private static let unresolvedPrefix: String = "It was not sent, because it holds a local id, and "

  /// What to tell those that wait for a create which has failed. A chain of creates passes on its first failure.
  package static func cause(ofFailedCreate name: String, reason: String) -> String {
    reason.hasPrefix(unresolvedPrefix)
      ? String(reason.dropFirst(unresolvedPrefix.count)) : "the create that it depends on, \(name), failed: \(reason)"
  }

  /// A create was given a local ``ServerID`` that another has resolved, or still may. It was not sent.
  public static var duplicateCreate: Self {
    Self(
      kind: .duplicateCreate,
      description: "It was not sent, because another create has the same local id. Give each its own .local().")
  }

  /// The result of a ``CreatingMutationKey`` has no server's id. The server may have applied it all the same.
  public static var missingID: Self { missingID(in: "a create") }

  static func missingID(in key: String) -> Self {
    Self(kind: .missingID, description: "The result of \(key) has a local id, where the server's was expected.")
  }

  static var createsAwaitEachOther: Self {
    Self(kind: .awaitsItself, description: "It was not sent, because it and other creates wait for each other's ids.")
  }

  /// The result of a ``BatchedQueryKey``'s batch had no value for this key.
  public static var missingFromBatch: Self { missingFromBatch("the key") }

  static func missingFromBatch(_ name: String) -> Self {
    Self(kind: .missingFromBatch, description: "The result of the batch has no value for \(name).")
  }

  private let kind: Kind

  /// What went wrong, in a sentence.
  public let description: String

  /// The same as ``description``.
  public var errorDescription: String? { description }

  /// Only being offline, or missing from a batch, can pass by itself.
  public var retryAdvice: RetryAdvice { kind == .offline || kind == .missingFromBatch ? .standard : .permanent }

  /// Whether both are of one kind.
  public static func == (lhs: Self, rhs: Self) -> Bool { lhs.kind == rhs.kind }

  /// Matches any error, also inside a ``WrappingError``, in a `catch` or a `switch`.
  public static func ~= (pattern: Self, error: any Error) -> Bool {
    error.unwrapped.contains { pattern == $0 as? Self }
  }
}

extension QueryError: SendFailure {
  package var sendOutcome: SendOutcome {
    kind == .offline ? .notSent(reason: "The device is offline.") : kind == .missingID ? .unknown : .refused
  }
}
