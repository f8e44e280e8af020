import Foundation

extension QueryOptions {
  /// The options that `UseQuery` and `UseInfiniteQuery` take one by one, as seconds and Booleans.
  init(
    seconds: (stale: TimeInterval?, gc: TimeInterval?, poll: TimeInterval?, pollsInBackground: Bool?),
    refetching: (onForeground: Bool?, onReconnect: Bool?, onAppear: RefetchTrigger?),
    failing: (retry: RetryConfig, delay: RetryDelayFunction?, isThrown: Bool?), enabled: Bool?, meta: QueryMeta?
  ) {
    self.init(
      staleTime: seconds.stale.map(Duration.init(saturatingSeconds:)),
      gcTime: seconds.gc.map(Duration.init(saturatingSeconds:)), refetchOnAppear: refetching.onAppear,
      refetchOnReconnect: refetching.onReconnect.map { $0 ? .ifStale : .never },
      refetchOnSceneActive: refetching.onForeground.map { $0 ? .ifStale : .never }, enabled: enabled,
      retry: failing.retry, retryDelay: failing.delay, throwOnError: failing.isThrown.map { $0 ? .always : .never },
      refetchInterval: seconds.poll.map(Duration.init(saturatingSeconds:)),
      refetchIntervalInBackground: seconds.pollsInBackground, meta: meta)
  }
}
