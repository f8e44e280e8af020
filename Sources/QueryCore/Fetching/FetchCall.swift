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

  /// Calls the app's fetcher, or a test's stub for it.
  ///
  /// Only a key's own fetcher (`runsKey`) may revalidate, as only its result is known to be what is cached.
  func invoke<Value: Sendable>(
    pageParam: (any Sendable)? = nil, runsKey: Bool, cached: @autoclosure () -> Value?, validator: String?,
    _ fetch: @Sendable () async throws -> Value
  ) async throws -> (value: Value, note: QueryContext.Revalidation?) {
    if runsKey, let validator, let cached: Value = cached() { context.offer(cached, validator: validator) }
    do {
      let value: Value
      if let interceptor: any Interceptor = context.engine.environment.interceptor {
        value = try await interceptor.fetch(key: entry.key, pageParam: pageParam, original: fetch)
      } else {
        value = try await fetch()
      }
      return (value, runsKey ? context.takeRevalidation() : nil)
    } catch {
      _ = context.takeRevalidation()
      throw error
    }
  }

  /// `value`, or the cached box if that is equal, so that nobody redraws.
  func keepingEqual(_ value: AnyValue, isUnchanged: Bool) -> AnyValue {
    guard let cached: AnyValue = current?.value else { return value }
    return isUnchanged || entry.kind.comparator?.isEqual(cached, value) == true ? cached : value
  }
}
