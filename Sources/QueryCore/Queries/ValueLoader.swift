/// Loads a plain query.
protocol ValueLoader: Loader {
  associatedtype Value: Sendable

  /// Whether ``fetch()`` is the key's own `run()`. Only that may revalidate, as only its result is known to be what
  /// is cached.
  var runsKey: Bool { get }

  func fetch() async throws -> Value
}

extension ValueLoader {
  var isPaged: Bool { false }

  func load(_ call: FetchCall) async throws -> Answer {
    if runsKey { call.offerCurrentValue() }
    let value: AnyValue = try await call.isIntercepted ? intercepted(call) : Box(fetch())
    return call.answer(value, runsKey: runsKey)
  }

  @inline(never)
  private func intercepted(_ call: FetchCall) async throws -> AnyValue {
    Box(try await call.invoke { try await fetch() })
  }

  func hasPage(_ direction: PageDirection, in value: AnyValue) -> Bool { false }
}

extension FetchCall {
  @inline(never)
  fileprivate func offerCurrentValue() {
    guard let current, let validator: String = current.validator(at: 0) else { return }
    context.offer(current.value.base, validator: validator)
  }

  @inline(never)
  fileprivate func answer(_ value: AnyValue, runsKey: Bool) -> Answer {
    let note: QueryContext.Revalidation? = runsKey ? context.takeRevalidation() : nil
    let kept: AnyValue = keepingEqual(value, isUnchanged: note?.isUnchanged == true)
    return .whole(Revision(value: kept, validators: note?.validator.map { [$0] } ?? []))
  }
}

struct ClosureLoader<Value: Sendable>: ValueLoader {
  let closure: @Sendable () async throws -> Value

  var runsKey: Bool { false }

  func fetch() async throws -> Value { try await closure() }
}

struct KeyLoader<Key: QueryKey>: ValueLoader {
  let key: Key

  var runsKey: Bool { true }

  func fetch() async throws -> Key.Output { try await key.run() }
}

extension QueryKey {
  static var outputKind: AnyValue.Type? { Output.self == Never.self ? nil : Box<Output>.self }

  /// The key's own loader, if it fetches data of that kind.
  func loader(for kind: AnyValue.Type) -> (any Loader)? { kind == Self.outputKind ? KeyLoader(key: self) : nil }
}
