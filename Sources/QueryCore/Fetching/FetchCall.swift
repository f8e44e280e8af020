/// What a loader knows of its try.
final class FetchCall: Sendable {
  let context: QueryContext
  let source: FetchSource
  let entry: Entry
  let intent: FetchIntent
  let current: Revision?
  /// What the fetch's earlier tries had loaded.
  let progress: Locked<Revision?>?

  /// Under the lock.
  init(of fetch: Fetch, on engine: Engine) {
    source = fetch.callee
    context = QueryContext(engine: engine, job: fetch, attempt: fetch.failureCount + 1, meta: source.settings.meta)
    entry = fetch.entry
    intent = fetch.intent
    current = fetch.entry.revision
    progress = fetch.progress
  }

  /// Whether a test stands between the loader and the app's fetcher.
  var isIntercepted: Bool { context.engine.environment.interceptor != nil }

  /// Calls the app's fetcher, or a test's stub for it.
  @inline(never)
  func invoke<Value: Sendable>(pageParam: (any Sendable)? = nil, _ fetch: @Sendable () async throws -> Value)
    async throws -> Value
  {
    guard let interceptor: any Interceptor = context.engine.environment.interceptor else { return try await fetch() }
    return try await interceptor.fetch(key: entry.key, pageParam: pageParam, original: fetch)
  }

  /// `value`, or the cached box if that is equal, so that nobody redraws.
  func keepingEqual(_ value: AnyValue, isUnchanged: Bool) -> AnyValue {
    guard let cached: AnyValue = current?.value else { return value }
    return isUnchanged || entry.kind.comparator?.isEqual(cached, value) == true ? cached : value
  }
}
