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
  let callSiteOptions: QueryOptions
  let standIns: StandIns?
  let selector: Selector?
  /// Gives the options that depend on the cached value.
  let chooseOptions: (@Sendable (AnyValue) -> QueryOptions)?

  /// What is shown before the first answer.
  final class StandIns: Sendable {
    let placeholder: (@Sendable (AnyValue?) -> AnyValue?)?
    let initialData: InitialData?

    private init(placeholder: (@Sendable (AnyValue?) -> AnyValue?)?, initialData: InitialData?) {
      self.placeholder = placeholder
      self.initialData = initialData
    }

    /// Nil if there is nothing, as for most requests.
    static func of<Value: Sendable>(
      _ placeholderData: (@Sendable (Value?) -> Value?)?, _ initialData: Value?, _ date: Date?
    ) -> StandIns? {
      guard placeholderData != nil || initialData != nil else { return nil }
      return StandIns(
        placeholder: placeholderData.map { make in { @Sendable in make($0?.open(Value.self)).map(Box.init) } },
        initialData: initialData.map { InitialData(value: Box($0), date: date) })
    }
  }

  final class InitialData: Sendable {
    let value: AnyValue
    let date: Date?
    /// Set once it has been found to hold a pending edit, after which no other entry, and no later one, takes it.
    let isSpent: Locked<Bool> = Locked(false)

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
    key: some QueryIdentity, kind: AnyValue.Type, loader: any Loader, options callSiteOptions: QueryOptions,
    keyOptions: QueryOptions, standIns: StandIns?
  ) {
    let options = callSiteOptions.inheriting(from: keyOptions)
    // A key that is unequal to itself would make a new entry and a new fetch each time that a view asked for it.
    let isSound = key.isEqualToItself
    self.key = isSound ? key : UnequalKey(of: key)
    self.loader = isSound ? loader : FailingLoader { UnequalKey(of: key).error }
    self.standIns = isSound ? standIns : nil
    self.kind = kind
    self.isPaged = loader.isPaged
    self.options = isSound ? options : QueryOptions(networkMode: .always).inheriting(from: options)
    self.callSiteOptions = callSiteOptions
    (selector, chooseOptions) = (nil, nil)
  }

  /// A copy, with what is given in place of the original's.
  init(
    _ original: QueryDefinition, loader: (any Loader)? = nil, selector: Selector? = nil,
    chooseOptions: (@Sendable (AnyValue) -> QueryOptions)? = nil
  ) {
    (key, kind, isPaged, standIns) = (original.key, original.kind, original.isPaged, original.standIns)
    (options, callSiteOptions) = (original.options, original.callSiteOptions)
    self.loader = loader ?? original.loader
    self.selector = selector ?? original.selector
    self.chooseOptions = chooseOptions ?? original.chooseOptions
  }

  /// For a key that fetches itself.
  convenience init(running key: some QueryKey, kind: AnyValue.Type, options: QueryOptions, standIns: StandIns?) {
    self.init(
      key: key, kind: kind, loader: KeyLoader(key: key), options: options, keyOptions: key.declaredOptions,
      standIns: standIns)
  }

  func namesSameEntry(as other: QueryDefinition) -> Bool { kind == other.kind && key.isSameKey(as: other.key) }

  /// Whether what an observer shows depends on any of the request's closures.
  var shapesData: Bool { standIns != nil || selector != nil || isPaged }

  func selecting<Value: Sendable, Selected: Sendable>(
    _ transform: @escaping @Sendable (Value) -> Selected
  ) -> QueryDefinition {
    QueryDefinition(self, selector: Selector { Box(transform(self.selected($0).open(Value.self))) })
  }

  func choosingOptions<Value: Sendable>(_ choose: @escaping @Sendable (Value) -> QueryOptions) -> QueryDefinition {
    QueryDefinition(
      self,
      chooseOptions: { value in
        choose(self.selected(value).open(Value.self)).dataDependent.inheriting(
          from: self.chooseOptions?(value) ?? .default)
      })
  }

  func selected(_ value: AnyValue) -> AnyValue { selector?.apply(value) ?? value }
}

/// Stands in for a key that is unequal to itself, and names the entry that holds the error.
struct UnequalKey: QueryIdentity {
  let typeName: String

  init(of key: some QueryIdentity) { typeName = "\(type(of: key))" }

  var error: QueryError { .unequalKey(of: "A key of type \(typeName)") }
}
