/// How a query is cached, refreshed and retried.
///
/// What is left unset is inherited: from the call site, then the key, then the client, then the library's default.
/// Negative durations count as zero, and huge ones as ``Swift/Duration/forever``.
public struct QueryOptions: Sendable {
  /// Options that set nothing, and so inherit everything.
  public static var `default`: QueryOptions { QueryOptions() }

  /// How long data counts as fresh. Default: zero.
  public var staleTime: Duration?
  /// How long an entry outlives its last observer or fetch. The longest asked for wins. Default: five minutes.
  public var gcTime: Duration?
  /// Whether an observer that arrives at cached data fetches. Default: if stale.
  public var refetchOnAppear: RefetchTrigger?
  /// Whether an observer fetches when the network returns. Default: if stale.
  public var refetchOnReconnect: RefetchTrigger?
  /// Whether an observer fetches when the app returns to the foreground. Default: if stale.
  public var refetchOnSceneActive: RefetchTrigger?
  /// Whether an observer fetches at all. A disabled one still shows cached data. Default: true.
  public var enabled: Bool?
  /// Which failures are tried again. Default: three retries for an observer, none for `fetchQuery`.
  public var retry: RetryConfig
  /// The wait before each retry. Default: 1, 2, 4 seconds and so on, up to 30.
  public var retryDelay: RetryDelayFunction?
  /// Which errors go to the nearest error boundary. Default: none.
  public var throwOnError: ThrowOnError?
  /// Which tries wait for the network. Default: all.
  public var networkMode: NetworkMode?
  /// How often a visible observer polls. Zero or less means never, which is the default.
  public var refetchInterval: Duration?
  /// Whether polling goes on while the app is in the background. Default: false.
  public var refetchIntervalInBackground: Bool?
  /// How long a change of key waits for another before it fetches. Default: zero.
  public var debounce: Duration?
  /// Whether a fetch that nobody awaits is cancelled when its last observer leaves. Default: false.
  public var cancelWhenUnobserved: Bool?
  /// Labels for ``QueryFilter/tag(_:)``. An entry keeps every tag that it has been given.
  public var tags: Set<String>?
  /// Values for the app's own use, seen by the fetcher and by the cache's callbacks.
  public var meta: QueryMeta?

  /// The polling interval in the background, where it differs.
  var backgroundInterval: Duration?

  /// Options with the given values set, and the rest inherited.
  public init(
    staleTime: Duration? = nil, gcTime: Duration? = nil, refetchOnAppear: RefetchTrigger? = nil,
    refetchOnReconnect: RefetchTrigger? = nil, refetchOnSceneActive: RefetchTrigger? = nil, enabled: Bool? = nil,
    retry: RetryConfig = .inherited, retryDelay: RetryDelayFunction? = nil, throwOnError: ThrowOnError? = nil,
    networkMode: NetworkMode? = nil, refetchInterval: Duration? = nil, refetchIntervalInBackground: Bool? = nil,
    debounce: Duration? = nil, cancelWhenUnobserved: Bool? = nil, tags: Set<String>? = nil, meta: QueryMeta? = nil
  ) {
    self.staleTime = staleTime
    self.gcTime = gcTime
    self.refetchOnAppear = refetchOnAppear
    self.refetchOnReconnect = refetchOnReconnect
    self.refetchOnSceneActive = refetchOnSceneActive
    self.enabled = enabled
    self.retry = retry
    self.retryDelay = retryDelay
    self.throwOnError = throwOnError
    self.networkMode = networkMode
    self.refetchInterval = refetchInterval
    self.refetchIntervalInBackground = refetchIntervalInBackground
    self.debounce = debounce
    self.cancelWhenUnobserved = cancelWhenUnobserved
    self.tags = tags
    self.meta = meta
  }

  /// The same two options, in the other order.
  @_disfavoredOverload
  public init(refetchOnAppear: RefetchTrigger, staleTime: Duration) {
    self.init(staleTime: staleTime, refetchOnAppear: refetchOnAppear)
  }

  /// Options with a slower poll in the background. `reportOnError` is ``throwOnError``.
  @_disfavoredOverload
  public init(
    staleTime: Duration? = nil, retry: RetryConfig = .inherited, reportOnError: ThrowOnError? = nil,
    refetchInterval: Duration? = nil, refetchIntervalInBackground: Duration? = nil,
    refetchOnReconnect: RefetchTrigger? = nil, refetchOnAppear: RefetchTrigger? = nil
  ) {
    self.init(
      staleTime: staleTime, refetchOnAppear: refetchOnAppear, refetchOnReconnect: refetchOnReconnect, retry: retry,
      throwOnError: reportOnError, refetchInterval: refetchInterval,
      refetchIntervalInBackground: refetchIntervalInBackground.map { _ in true })
    backgroundInterval = refetchIntervalInBackground
  }

  /// Fills what is unset from `parent`.
  package mutating func inherit(from parent: QueryOptions) {
    if staleTime == nil { staleTime = parent.staleTime }
    if gcTime == nil { gcTime = parent.gcTime }
    if refetchOnAppear == nil { refetchOnAppear = parent.refetchOnAppear }
    if refetchOnReconnect == nil { refetchOnReconnect = parent.refetchOnReconnect }
    if refetchOnSceneActive == nil { refetchOnSceneActive = parent.refetchOnSceneActive }
    if enabled == nil { enabled = parent.enabled }
    if throwOnError == nil { throwOnError = parent.throwOnError }
    if networkMode == nil { networkMode = parent.networkMode }
    if refetchInterval == nil { refetchInterval = parent.refetchInterval }
    if refetchIntervalInBackground == nil {
      refetchIntervalInBackground = parent.refetchIntervalInBackground
      backgroundInterval = parent.backgroundInterval
    }
    if debounce == nil { debounce = parent.debounce }
    if cancelWhenUnobserved == nil { cancelWhenUnobserved = parent.cancelWhenUnobserved }
    if tags == nil { tags = parent.tags }
    if meta == nil { meta = parent.meta }
    inheritRetry(parent.retry, delay: parent.retryDelay)
  }

  mutating func inheritRetry(_ parent: RetryConfig, delay: RetryDelayFunction?) {
    // A backoff spelled out here is a choice of delays, which an inherited delay must not override.
    if retryDelay == nil && retry.backoff == nil { retryDelay = delay }
    retry.inherit(from: parent)
  }
}
