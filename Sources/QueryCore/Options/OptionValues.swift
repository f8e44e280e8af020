/// What ``QueryOptions`` holds. An object, because a view passes its options on several times in each evaluation.
final class OptionValues: @unchecked Sendable {  // No lock: it is filled in first, and never changed once shared.
  var staleTime: Duration?
  var gcTime: Duration?
  var refetchOnAppear: RefetchTrigger?
  var refetchOnReconnect: RefetchTrigger?
  var refetchOnSceneActive: RefetchTrigger?
  var enabled: Bool?
  var retry: RetryConfig = .inherited
  var retryDelay: RetryDelayFunction?
  var throwOnError: ThrowOnError?
  var networkMode: NetworkMode?
  var refetchInterval: Duration?
  var refetchIntervalInBackground: Bool?
  var debounce: Duration?
  var cancelWhenUnobserved: Bool?
  var keepsEqualData: Bool?
  var tags: Set<String>?
  var meta: QueryMeta?
  /// The polling interval in the background, where it differs.
  var backgroundInterval: Duration?
  /// The type of key whose `queryOptions(for:)` returned this as its default. It is not inherited.
  var undeclaredBy: Any.Type?

  /// Whether `other` means the same as these values, which must be comparable.
  func isSame(as other: OptionValues) -> Bool {
    staleTime == other.staleTime && gcTime == other.gcTime && refetchOnAppear == other.refetchOnAppear
      && refetchOnReconnect == other.refetchOnReconnect && refetchOnSceneActive == other.refetchOnSceneActive
      && enabled == other.enabled && retry.isSame(as: other.retry) && networkMode == other.networkMode
      && refetchInterval == other.refetchInterval && refetchIntervalInBackground == other.refetchIntervalInBackground
      && backgroundInterval == other.backgroundInterval && debounce == other.debounce
      && cancelWhenUnobserved == other.cancelWhenUnobserved && keepsEqualData == other.keepsEqualData
      && tags == other.tags
      && other.retryDelay == nil && other.throwOnError == nil && other.meta == nil
  }

  /// Whether it holds no closure and no `meta`.
  var isComparable: Bool {
    retryDelay == nil && throwOnError == nil && meta == nil && retry.isSame(as: retry)
      && refetchOnAppear?.hasCondition != true && refetchOnReconnect?.hasCondition != true
      && refetchOnSceneActive?.hasCondition != true
  }

  func copy() -> OptionValues {
    let copy = OptionValues()
    copy.inherit(from: self)
    return copy
  }

  /// Fills what is unset from `parent`.
  func inherit(from parent: OptionValues) {
    if staleTime == nil { staleTime = parent.staleTime }
    if gcTime == nil { gcTime = parent.gcTime }
    if refetchOnAppear == nil { refetchOnAppear = parent.refetchOnAppear }
    if refetchOnReconnect == nil { refetchOnReconnect = parent.refetchOnReconnect }
    if refetchOnSceneActive == nil { refetchOnSceneActive = parent.refetchOnSceneActive }
    if enabled == nil { enabled = parent.enabled }
    if throwOnError == nil { throwOnError = parent.throwOnError }
    if networkMode == nil { networkMode = parent.networkMode }
    if refetchInterval == nil { refetchInterval = parent.refetchInterval }
    if refetchIntervalInBackground == nil { refetchIntervalInBackground = parent.refetchIntervalInBackground }
    if backgroundInterval == nil { backgroundInterval = parent.backgroundInterval }
    if debounce == nil { debounce = parent.debounce }
    if cancelWhenUnobserved == nil { cancelWhenUnobserved = parent.cancelWhenUnobserved }
    if keepsEqualData == nil { keepsEqualData = parent.keepsEqualData }
    if tags == nil { tags = parent.tags }
    if meta == nil { meta = parent.meta }
    // A backoff spelled out here is a choice of delays, which an inherited delay must not override. An inherited
    // backoff is no such choice, so it comes second.
    if retryDelay == nil && retry.backoff == nil { retryDelay = parent.retryDelay }
    retry.inherit(from: parent.retry)
  }
}
