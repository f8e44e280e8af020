/// Makes one try of a fetch. Plain and paged queries differ in nothing else.
protocol Loader: Sendable {
  var isPaged: Bool { get }

  func load(_ call: FetchCall, in environment: ClientEnvironment) async throws -> Answer

  /// Whether `value` has a page beyond one of its ends. Calls app code.
  func hasPage(_ direction: PageDirection, in value: AnyValue) -> Bool
}

/// What a successful try brings.
enum Answer: Sendable {
  /// All of the entry's data. `sameAs` is the cached value if that is equal, and so can stay without a redraw.
  case whole(Revision, sameAs: AnyValue?)
  /// Adds a page to whatever pages are held when it lands. `add` runs under the lock, and calls no app code.
  case page(alone: AnyValue, add: @Sendable (Revision) -> Revision)
  /// There was no page to ask for.
  case nothing

  /// What the server sent, in the form of the entry's data.
  var value: AnyValue? {
    switch self {
    case .whole(let revision, _): revision.value
    case .page(let alone, _): alone
    case .nothing: nil
    }
  }
}

/// How to fetch an entry: the part of a request that the entry keeps for later refetches.
final class FetchSource: Sendable {
  let loader: any Loader
  let settings: Settings
  /// Observers retry unless told not to; `fetchQuery` only if told to.
  let retriesByDefault: Bool

  init(loader: any Loader, settings: Settings, retriesByDefault: Bool) {
    self.loader = loader
    self.settings = settings
    self.retriesByDefault = retriesByDefault
  }
}

/// Fails every try, with the error that its closure returns.
struct FailingLoader: Loader {
  let makeError: @Sendable () async -> any Error

  var isPaged: Bool { false }

  func load(_ call: FetchCall, in environment: ClientEnvironment) async throws -> Answer { throw await makeError() }

  func hasPage(_ direction: PageDirection, in value: AnyValue) -> Bool { false }
}

extension QueryKey {
  /// The key's own loader, if it fetches data of that kind.
  func loader(for kind: AnyValue.Type) -> (any Loader)? {
    guard kind == Self.declaredKind else { return nil }
    return (self as? any InfiniteQueryKey)?.anyPagedLoader ?? KeyLoader(key: self)
  }

  /// The kind of data that the key fetches, if it fetches itself.
  static var declaredKind: AnyValue.Type? {
    (self as? any InfiniteQueryKey.Type)?.pagesKind ?? (Output.self == Never.self ? nil : Box<Output>.self)
  }
}

extension InfiniteQueryKey {
  fileprivate static var pagesKind: AnyValue.Type { Box<InfiniteData<Page, PageParam>>.self }

  fileprivate var anyPagedLoader: any Loader { PagedLoader(self) }
}
