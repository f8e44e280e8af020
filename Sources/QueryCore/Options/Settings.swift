/// ``QueryOptions`` with the library's defaults filled in, in the units that the engine works in.
final class Settings: Sendable {
  static let defaultGCTime: Interval = Interval(.minutes(5))

  let staleTime: Interval
  let gcTime: Interval
  let refetchOnAppear: RefetchTrigger
  let refetchOnReconnect: RefetchTrigger
  let refetchOnSceneActive: RefetchTrigger
  let isEnabled: Bool
  let retry: RetryPolicy
  let throwOnError: ThrowOnError
  let networkMode: NetworkMode
  let polling: Polling
  let debounce: Interval
  let cancelsWhenUnobserved: Bool
  let keepsEqualData: Bool
  let tags: Set<String>
  let meta: QueryMeta?

  /// When an observer polls. `.forever` is never.
  struct Polling: Equatable {
    let interval: Interval
    let backgroundInterval: Interval
    let runsInBackground: Bool

    var isOn: Bool { interval != .forever || backgroundInterval != .forever }
  }

  /// Whether an observer with these settings can have a deadline: a poll, or its data turning stale.
  let needsTimer: Bool

  /// What was asked for, without what it inherits.
  let options: QueryOptions
  /// The client's defaults at the time. Nil for those themselves.
  private let base: Settings?
  let isComparable: Bool

  init(_ options: QueryOptions, over base: Settings? = nil) {
    self.options = options
    self.base = base
    isComparable = options.isComparable
    let options = options.inheriting(from: base?.options ?? .default)
    staleTime = options.staleTime.map(Interval.init) ?? .zero
    gcTime = options.gcTime.map(Interval.init) ?? Settings.defaultGCTime
    refetchOnAppear = options.refetchOnAppear ?? .ifStale
    refetchOnReconnect = options.refetchOnReconnect ?? .ifStale
    refetchOnSceneActive = options.refetchOnSceneActive ?? .ifStale
    isEnabled = options.enabled ?? true
    retry = RetryPolicy(config: options.retry, delay: options.retryDelay)
    throwOnError = options.throwOnError ?? .never
    networkMode = options.networkMode ?? .online
    polling = Polling(
      interval: Settings.period(options.refetchInterval),
      backgroundInterval: Settings.period(options.backgroundRefetchInterval ?? options.refetchInterval),
      runsInBackground: options.refetchIntervalInBackground ?? false)
    debounce = options.debounce.map(Interval.init) ?? .zero
    cancelsWhenUnobserved = options.cancelWhenUnobserved ?? false
    keepsEqualData = options.keepsEqualData ?? true
    tags = options.tags ?? []
    meta = options.meta
    needsTimer = polling.isOn || (staleTime != .zero && staleTime != .forever)
  }

  /// Whether these are what `options` would come to over `defaults`.
  func stand(for options: QueryOptions, over defaults: Settings) -> Bool {
    base === defaults && isComparable && self.options.isSame(as: options)
  }

  /// These settings with what has been chosen for the data, which yields to the call site's options.
  func adjusted(by chosen: QueryOptions, below callSite: QueryOptions) -> Settings {
    guard !chosen.isEmpty else { return self }
    var adjusted = callSite.inheriting(from: chosen).inheriting(from: options)
    // Data that ends the polling ends it in the background too.
    if callSite.refetchInterval == nil, let interval = chosen.refetchInterval, interval <= .zero {
      adjusted.backgroundRefetchInterval = .zero
    }
    return Settings(adjusted, over: base)
  }

  private static func period(_ duration: Duration?) -> Interval {
    guard let interval = duration.map(Interval.init), interval > .zero else { return .forever }
    return interval
  }
}
