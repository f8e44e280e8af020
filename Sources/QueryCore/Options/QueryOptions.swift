/// How a query is cached, refreshed and retried.
///
/// What is left unset is inherited: from the call site, then the key, then the client, then the library's default.
/// Negative durations count as zero, and huge ones as ``Swift/Duration/forever``.
public struct QueryOptions: Sendable {
  /// Options that set nothing, and so inherit everything.
  public static var `default`: QueryOptions { QueryOptions(values: nil) }

  /// How long data counts as fresh. Default: zero.
  public var staleTime: Duration? {
    get { values?.staleTime }
    set { change { $0.staleTime = newValue } }
  }

  /// How long an entry outlives its last observer or fetch. The longest asked for wins. Default: five minutes.
  public var gcTime: Duration? {
    get { values?.gcTime }
    set { change { $0.gcTime = newValue } }
  }

  /// Whether an observer that arrives at cached data fetches. Default: if stale.
  public var refetchOnAppear: RefetchTrigger? {
    get { values?.refetchOnAppear }
    set { change { $0.refetchOnAppear = newValue } }
  }

  /// Whether an observer fetches when the network returns. Default: if stale.
  public var refetchOnReconnect: RefetchTrigger? {
    get { values?.refetchOnReconnect }
    set { change { $0.refetchOnReconnect = newValue } }
  }

  /// Whether an observer fetches when the app returns to the foreground. Default: if stale.
  public var refetchOnSceneActive: RefetchTrigger? {
    get { values?.refetchOnSceneActive }
    set { change { $0.refetchOnSceneActive = newValue } }
  }

  /// Whether an observer fetches at all. A disabled one still shows cached data. Default: true.
  public var enabled: Bool? {
    get { values?.enabled }
    set { change { $0.enabled = newValue } }
  }

  /// Which failures are tried again. Default: three retries for an observer, none for `fetchQuery`.
  public var retry: RetryConfig {
    get { values?.retry ?? .inherited }
    set { change { $0.retry = newValue } }
  }

  /// The wait before each retry. Default: 1, 2, 4 seconds and so on, up to 30.
  public var retryDelay: RetryDelayFunction? {
    get { values?.retryDelay }
    set { change { $0.retryDelay = newValue } }
  }

  /// Which errors go to the nearest error boundary. Default: none.
  public var throwOnError: ThrowOnError? {
    get { values?.throwOnError }
    set { change { $0.throwOnError = newValue } }
  }

  /// Which tries wait for the network. Default: all.
  public var networkMode: NetworkMode? {
    get { values?.networkMode }
    set { change { $0.networkMode = newValue } }
  }

  /// How often a visible observer polls. Zero or less means never, which is the default.
  public var refetchInterval: Duration? {
    get { values?.refetchInterval }
    set { change { $0.refetchInterval = newValue } }
  }

  /// Whether polling goes on while the app is in the background. Default: false.
  public var refetchIntervalInBackground: Bool? {
    get { values?.refetchIntervalInBackground }
    set { change { $0.refetchIntervalInBackground = newValue } }
  }

  /// How often it polls there, if it does and that differs from ``refetchInterval``.
  public var backgroundRefetchInterval: Duration? {
    get { values?.backgroundInterval }
    set { change { $0.backgroundInterval = newValue } }
  }

  /// How long a change of key waits for another before it fetches. Default: zero.
  public var debounce: Duration? {
    get { values?.debounce }
    set { change { $0.debounce = newValue } }
  }

  /// Whether a fetch that nobody awaits is cancelled when its last observer leaves. Default: false.
  public var cancelWhenUnobserved: Bool? {
    get { values?.cancelWhenUnobserved }
    set { change { $0.cancelWhenUnobserved = newValue } }
  }

  /// Whether a fetch whose answer is `==` to the cached data keeps that data, so that nothing redraws. Default: true.
  ///
  /// Turn it off for a model whose `==` compares only its id.
  public var keepsEqualData: Bool? {
    get { values?.keepsEqualData }
    set { change { $0.keepsEqualData = newValue } }
  }

  /// Labels for ``QueryFilter/tag(_:)``. An entry keeps every tag that it has been given.
  public var tags: Set<String>? {
    get { values?.tags }
    set { change { $0.tags = newValue } }
  }

  /// Values for the app's own use, seen by the fetcher and by the cache's callbacks.
  public var meta: QueryMeta? {
    get { values?.meta }
    set { change { $0.meta = newValue } }
  }

  /// Nil if nothing is set.
  private var values: OptionValues?

  var isEmpty: Bool { values == nil }

  var isComparable: Bool { values?.isComparable ?? true }

  /// Whether `other` means the same as these options, which must be comparable.
  func isSame(as other: QueryOptions) -> Bool {
    guard let values, let other = other.values else { return isEmpty && other.isEmpty }
    return values.isSame(as: other)
  }

  private init(values: OptionValues?) { self.values = values }

  /// Options with the given values set, and the rest inherited.
  public init(
    staleTime: Duration? = nil, gcTime: Duration? = nil, refetchOnAppear: RefetchTrigger? = nil,
    refetchOnReconnect: RefetchTrigger? = nil, refetchOnSceneActive: RefetchTrigger? = nil, enabled: Bool? = nil,
    retry: RetryConfig = .inherited, retryDelay: RetryDelayFunction? = nil, throwOnError: ThrowOnError? = nil,
    networkMode: NetworkMode? = nil, refetchInterval: Duration? = nil, refetchIntervalInBackground: Bool? = nil,
    debounce: Duration? = nil, cancelWhenUnobserved: Bool? = nil, tags: Set<String>? = nil, meta: QueryMeta? = nil
  ) {
    let values = OptionValues()
    values.staleTime = staleTime
    values.gcTime = gcTime
    values.refetchOnAppear = refetchOnAppear
    values.refetchOnReconnect = refetchOnReconnect
    values.refetchOnSceneActive = refetchOnSceneActive
    values.enabled = enabled
    values.retry = retry
    values.retryDelay = retryDelay
    values.throwOnError = throwOnError
    values.networkMode = networkMode
    values.refetchInterval = refetchInterval
    values.refetchIntervalInBackground = refetchIntervalInBackground
    values.debounce = debounce
    values.cancelWhenUnobserved = cancelWhenUnobserved
    values.tags = tags
    values.meta = meta
    self.values = values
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
    backgroundRefetchInterval = refetchIntervalInBackground
  }

  /// The same options, with ``keepsEqualData`` set.
  public func keepingEqualData(_ keeps: Bool) -> QueryOptions {
    var options = self
    options.keepsEqualData = keeps
    return options
  }

  /// What `queryOptions(for:)` returns for a type of key that does not declare it, which then need not be asked again.
  static func undeclared(by keyType: Any.Type) -> QueryOptions {
    var options = QueryOptions.default
    options.change { $0.undeclaredBy = keyType }
    return options
  }

  func isUndeclared(by keyType: Any.Type) -> Bool { values?.undeclaredBy == keyType }

  /// Only the options that can depend on the data.
  var dataDependent: QueryOptions {
    guard staleTime != nil || refetchInterval != nil || tags != nil else { return .default }
    return QueryOptions(staleTime: staleTime, refetchInterval: refetchInterval, tags: tags)
  }

  /// These options, with what is unset filled from `parent`.
  func inheriting(from parent: QueryOptions) -> QueryOptions {
    guard !isEmpty else { return parent }
    guard let inherited = parent.values else { return self }
    var options = self
    options.change { $0.inherit(from: inherited) }
    return options
  }

  private mutating func change(_ edit: (OptionValues) -> Void) {
    let copy = values?.copy() ?? OptionValues()
    edit(copy)
    values = copy
  }
}
