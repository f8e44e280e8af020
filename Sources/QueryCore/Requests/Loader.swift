/// Makes one try of a fetch. Plain and paged queries differ in nothing else.
protocol Loader: Sendable {
  var isPaged: Bool { get }
  /// Whether a refresh leaves the pages that are held, and so one that is being added.
  var keepsPages: Bool { get }
  /// Whether it calls the key's own `run`. Only that may revalidate, as only its result is known to be what is cached.
  var runsKey: Bool { get }
  /// Those in the key that it runs.
  var localIDs: Set<LocalID> { get }

  func load(_ call: FetchCall, in context: some LoadContext) async throws -> Answer

  /// Whether the list has a page beyond one of its ends. Calls app code.
  func hasPage(_ direction: PageDirection, in revision: Revision) -> Bool

  /// The same loader with another way to refresh its pages.
  func refreshing(_ refresh: PageRefresh) -> any Loader
}

extension Loader {
  var isPaged: Bool { false }
  var keepsPages: Bool { false }
  var runsKey: Bool { false }
  var localIDs: Set<LocalID> { [] }

  func hasPage(_ direction: PageDirection, in revision: Revision) -> Bool { false }

  func refreshing(_ refresh: PageRefresh) -> any Loader { self }
}

/// What a loader asks of its client.
protocol LoadContext: Sendable {
  var environment: ClientEnvironment { get }

  /// A stamp later than all so far, for a request that is about to begin.
  func stamp() -> Stamp
}

/// What a successful try brings.
enum Answer: Sendable {
  /// All of the entry's data. `sameAs` is the cached value if that is equal, and so can stay without a redraw.
  case whole(Revision, sameAs: AnyValue?)
  /// Joins a page to whatever pages are held when it lands. `isRefresh` if that brings the whole list up to date.
  case patch(isRefresh: Bool, @Sendable (Revision) -> Patched)
  /// There was no page to ask for.
  case nothing

  enum Patched {
    case revision(Revision)
    /// The list has changed so that the page no longer follows on, and must be asked for again.
    case outdated
  }
}

/// How to fetch an entry: the part of a request that the entry keeps for later refetches.
final class FetchSource: Sendable {
  let loader: any Loader
  let settings: Settings
  /// Observers retry unless told not to; `fetchQuery` only if told to.
  let retriesByDefault: Bool
  /// Nil unless the request chooses options by its data.
  let choice: OptionChoice?
  private let callSiteOptions: QueryOptions

  init(
    loader: any Loader, settings: Settings, retriesByDefault: Bool, choice: OptionChoice? = nil,
    callSiteOptions: QueryOptions = .default
  ) {
    self.loader = loader
    self.settings = settings
    self.retriesByDefault = retriesByDefault
    self.choice = choice
    self.callSiteOptions = callSiteOptions
  }

  convenience init(_ definition: QueryDefinition, settings: Settings, retriesByDefault: Bool) {
    self.init(
      loader: definition.loader, settings: settings, retriesByDefault: retriesByDefault,
      choice: definition.chooseOptions.map(OptionChoice.init), callSiteOptions: definition.callSiteOptions)
  }

  /// Its settings with the options that depend on the data: the request's own, and below them those of the key.
  func settings(withKeyOptions keyOptions: QueryOptions) -> Settings {
    settings.adjusted(by: choice?.options.inheriting(from: keyOptions) ?? keyOptions, below: callSiteOptions)
  }

  var isOfDisabledObserver: Bool { retriesByDefault && !settings.isEnabled }
}

/// Fails every try, with the error that its closure returns.
struct FailingLoader: Loader {
  let makeError: @Sendable () async -> any Error

  func load(_ call: FetchCall, in context: some LoadContext) async throws -> Answer { throw await makeError() }
}

extension QueryKey {
  /// The key's own loader, if it fetches data of that kind.
  func loader(for kind: AnyValue.Type) -> (any Loader)? {
    guard kind == Self.declaredKind else { return nil }
    return (self as? any InfiniteQueryKey)?.anyPagedLoader ?? KeyLoader(key: self)
  }

  /// What the key chooses for a value of ``declaredKind``.
  func options(for value: AnyValue) -> QueryOptions {
    (self as? any InfiniteQueryKey)?.options(forPages: value) ?? queryOptions(for: value.open(Output.self))
  }

  /// The kind of data that the key fetches, if it fetches itself.
  static var declaredKind: AnyValue.Type? {
    (self as? any InfiniteQueryKey.Type)?.pagesKind ?? (Output.self == Never.self ? nil : Box<Output>.self)
  }
}

extension InfiniteQueryKey {
  fileprivate static var pagesKind: AnyValue.Type { Box<InfiniteData<Page, PageParam>>.self }

  fileprivate var anyPagedLoader: any Loader { PagedLoader(self) }

  fileprivate func options(forPages value: AnyValue) -> QueryOptions {
    queryOptions(for: value.open(InfiniteData<Page, PageParam>.self))
  }
}
