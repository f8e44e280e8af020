/// Loads a plain query.
protocol ValueLoader: Loader {
  associatedtype Value: Sendable

  /// Whether ``fetch()`` is the key's own `run()`.
  var runsKey: Bool { get }

  func fetch() async throws -> Value
}

extension ValueLoader {
  var isPaged: Bool { false }

  func load(_ call: FetchCall) async throws -> Answer {
    let (value, note): (Value, QueryContext.Revalidation?) = try await call.invoke(
      runsKey: runsKey, cached: call.current?.value.open(Value.self), validator: call.current?.validator(at: 0)
    ) { try await fetch() }
    let kept: AnyValue = call.keepingEqual(Box(value), isUnchanged: note?.isUnchanged == true)
    return .whole(Revision(value: kept, validators: note?.validator.map { [$0] } ?? []))
  }

  func hasPage(_ direction: PageDirection, in value: AnyValue) -> Bool { false }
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
