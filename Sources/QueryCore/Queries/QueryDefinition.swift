import Foundation

/// A plain or paged request with its types erased, so that the engine and the observers are compiled once.
package final class QueryDefinition: Sendable {
  package let key: any QueryIdentity
  /// The type of the cached data, before any `select`.
  let kind: AnyValue.Type
  let loader: any Loader
  let isPaged: Bool
  /// The call site's options over the key's.
  let options: QueryOptions
  let placeholder: (@Sendable (AnyValue?) -> AnyValue?)?
  let seed: Seed?
  let selector: Selector?

  /// Initial data.
  struct Seed: Sendable {
    let value: AnyValue
    let date: Date?
  }

  /// An object, so that an observer can tell a new closure from the one it has run.
  final class Selector: Sendable {
    let apply: @Sendable (AnyValue) -> AnyValue

    init(_ apply: @escaping @Sendable (AnyValue) -> AnyValue) { self.apply = apply }
  }

  init<Value: Sendable>(
    key: some QueryIdentity, loader: any Loader, placeholderData: (@Sendable (Value?) -> Value?)?,
    initialData: Value?, initialDataUpdatedAt: Date?, options: QueryOptions
  ) {
    self.key = key
    self.kind = Box<Value>.self
    self.loader = loader
    self.isPaged = loader.isPaged
    self.options = options
    self.selector = nil
    self.placeholder = placeholderData.map { make in { @Sendable in make($0?.open(Value.self)).map(Box.init) } }
    self.seed = initialData.map { Seed(value: Box($0), date: initialDataUpdatedAt) }
  }

  private init(_ base: QueryDefinition, selector: Selector) {
    (key, kind, loader, isPaged) = (base.key, base.kind, base.loader, base.isPaged)
    (options, placeholder, seed) = (base.options, base.placeholder, base.seed)
    self.selector = selector
  }

  func selecting<Value: Sendable, Selected: Sendable>(
    _ transform: @escaping @Sendable (Value) -> Selected
  ) -> QueryDefinition {
    QueryDefinition(self, selector: Selector { Box(transform(self.selected($0).open(Value.self))) })
  }

  func selected(_ value: AnyValue) -> AnyValue { selector?.apply(value) ?? value }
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
