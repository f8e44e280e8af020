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
