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
  let standIns: StandIns?
  let selector: Selector?

  /// What is shown before the first answer.
  final class StandIns: Sendable {
    let placeholder: (@Sendable (AnyValue?) -> AnyValue?)?
    let seed: Seed?

    private init(placeholder: (@Sendable (AnyValue?) -> AnyValue?)?, seed: Seed?) {
      self.placeholder = placeholder
      self.seed = seed
    }

    /// Nil if there is nothing, as for most requests, which then touch no generic metadata here.
    @inline(__always)
    static func of<Value: Sendable>(
      _ placeholderData: (@Sendable (Value?) -> Value?)?, _ initialData: Value?, _ date: Date?
    )
      -> StandIns?
    {
      placeholderData == nil && initialData == nil ? nil : erasing(placeholderData, initialData, date)
    }

    @inline(never)
    private static func erasing<Value: Sendable>(
      _ placeholderData: (@Sendable (Value?) -> Value?)?, _ initialData: Value?, _ date: Date?
    ) -> StandIns {
      StandIns(
        placeholder: placeholderData.map { make in { @Sendable in make($0?.open(Value.self)).map(Box.init) } },
        seed: initialData.map { Seed(value: Box($0), date: date) })
    }
  }

  /// Initial data.
  final class Seed: Sendable {
    let value: AnyValue
    let date: Date?

    init(value: AnyValue, date: Date?) {
      self.value = value
      self.date = date
    }
  }

  /// An object, so that an observer can tell a new closure from the one it has run.
  final class Selector: Sendable {
    let apply: @Sendable (AnyValue) -> AnyValue

    init(_ apply: @escaping @Sendable (AnyValue) -> AnyValue) { self.apply = apply }
  }

  init(
    key: any QueryIdentity, kind: AnyValue.Type, loader: any Loader, options: QueryOptions, standIns: StandIns?,
    selector: Selector? = nil
  ) {
    self.key = key
    self.kind = kind
    self.isPaged = loader.isPaged
    self.loader = loader
    self.options = options
    self.standIns = standIns
    self.selector = selector
  }

  /// For a key that fetches itself.
  init(running key: some QueryKey, kind: AnyValue.Type, options: QueryOptions, standIns: StandIns?) {
    self.key = key
    self.kind = kind
    self.isPaged = false
    self.loader = KeyLoader(key: key)
    self.options = options.inheriting(from: key.declaredOptions)
    self.standIns = standIns
    self.selector = nil
  }

  func namesSameEntry(as other: QueryDefinition) -> Bool { kind == other.kind && key.isSameKey(as: other.key) }

  /// Whether what an observer shows depends on any of the request's closures.
  var shapesData: Bool { standIns != nil || selector != nil || isPaged }

  func selecting<Value: Sendable, Selected: Sendable>(
    _ transform: @escaping @Sendable (Value) -> Selected
  ) -> QueryDefinition {
    let selector: Selector = Selector { Box(transform(self.selected($0).open(Value.self))) }
    return QueryDefinition(
      key: key, kind: kind, loader: loader, options: options, standIns: standIns, selector: selector)
  }

  func selected(_ value: AnyValue) -> AnyValue { selector?.apply(value) ?? value }
}
