/// How a mutation is retried.
///
/// What is left unset comes from the client's `defaultMutationOptions`. Its `defaultOptions` are for queries alone.
public struct MutationOptions: Sendable {
  /// Options that set nothing, and so inherit everything.
  public static var `default`: MutationOptions { MutationOptions() }

  /// Which failures are tried again. Default: none.
  public var retry: RetryConfig
  /// The wait before each retry. Default: 1, 2, 4 seconds and so on, up to 30.
  public var retryDelay: RetryDelayFunction?
  /// Which tries wait for the network. Default: all.
  public var networkMode: NetworkMode?
  /// Values for the app's own use, seen by the mutation and by the cache's callbacks.
  public var meta: QueryMeta?

  /// Options with the given values set.
  public init(
    retry: RetryConfig = .inherited, retryDelay: RetryDelayFunction? = nil, networkMode: NetworkMode? = nil,
    meta: QueryMeta? = nil
  ) {
    self.retry = retry
    self.retryDelay = retryDelay
    self.networkMode = networkMode
    self.meta = meta
  }

  /// Fills what is unset from `parent`.
  mutating func inherit(from parent: MutationOptions) {
    // A backoff spelled out here is a choice of delays, which an inherited delay must not override.
    if retryDelay == nil && retry.backoff == nil { retryDelay = parent.retryDelay }
    retry.inherit(from: parent.retry)
    networkMode = networkMode ?? parent.networkMode
    meta = meta ?? parent.meta
  }
}

/// A queue of mutations, which are sent one at a time in the order of submission. A string literal names one.
public struct MutationScope: Hashable, Sendable, ExpressibleByStringInterpolation {
  /// No queue: the mutation is sent at once.
  public static var unordered: Self { Self(name: nil, supersedes: false) }

  /// The queue of that name, in which this mutation replaces those that wait or have failed: the last intent wins.
  public static func latest(_ name: String) -> Self { Self(name: name, supersedes: true) }

  /// The queue's name, or nil for ``unordered``.
  public let name: String?
  package let supersedes: Bool

  /// The queue of that name.
  public init(_ name: String) { self.init(name: name, supersedes: false) }

  /// The queue of that name.
  public init(stringLiteral name: String) { self.init(name) }

  private init(name: String?, supersedes: Bool) {
    self.name = name
    self.supersedes = supersedes
  }
}

/// What one call wants to hear, on the main actor, after the key's own callbacks.
///
/// They run once, even if the view has gone, and not at all for a mutation that is cancelled.
public struct MutationCallbacks<Value: Sendable>: Sendable {
  let onMutate: (@MainActor () -> Void)?
  let onSuccess: (@MainActor (Value) -> Void)?
  let onError: (@MainActor (any Error) -> Void)?
  let onSettled: (@MainActor (Result<Value, any Error>) -> Void)?

  /// `onMutate` runs just before the first try, and `onSettled` after `onSuccess` or `onError`.
  public init(
    onMutate: (@MainActor () -> Void)? = nil, onSuccess: (@MainActor (Value) -> Void)? = nil,
    onError: (@MainActor (any Error) -> Void)? = nil, onSettled: (@MainActor (Result<Value, any Error>) -> Void)? = nil
  ) {
    self.onMutate = onMutate
    self.onSuccess = onSuccess
    self.onError = onError
    self.onSettled = onSettled
  }

  @MainActor func tell(_ outcome: Result<Value, any Error>) {
    switch outcome {
    case .success(let value): onSuccess?(value)
    case .failure(let error): onError?(error)
    }
    onSettled?(outcome)
  }
}
