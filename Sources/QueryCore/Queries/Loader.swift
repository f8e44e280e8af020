/// Makes one try of a fetch. Plain and paged queries differ in nothing else.
protocol Loader: Sendable {
  var isPaged: Bool { get }

  func load(_ call: FetchCall) async throws -> Answer

  /// Whether `value` has a page beyond one of its ends. Calls app code.
  func hasPage(_ direction: PageDirection, in value: AnyValue) -> Bool
}

enum PageDirection: Sendable { case next, previous }

/// What a fetch is for.
enum FetchIntent: Sendable, Equatable {
  /// All of the entry's data.
  case refresh
  /// The first pages of a list, in place of however many it holds.
  case leadingPages(Int)
  /// One more page.
  case page(PageDirection)

  var direction: PageDirection? {
    if case .page(let direction) = self { direction } else { nil }
  }
}

/// A value, with a token for each of its pages (or just one) by which a server can say that it has not changed.
struct Revision: Sendable {
  let value: AnyValue
  var validators: [String?] = []

  func validator(at index: Int) -> String? { index < validators.count ? validators[index] : nil }
}

/// What a successful try brings.
enum Answer: Sendable {
  case whole(Revision)
  /// Adds a page to whatever pages are held when it lands. It runs under the lock, and calls no app code.
  case page(@Sendable (Revision) -> Revision)
  /// There was no page to ask for.
  case nothing
}

/// What a loader knows of its try.
struct FetchCall: Sendable {
  let context: QueryContext
  let entry: Entry
  let intent: FetchIntent
  let current: Revision?
  /// What the fetch's earlier tries had loaded.
  let progress: Locked<Revision?>?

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
    return isUnchanged || entry.kind.comparator?(cached, value) == true ? cached : value
  }
}
