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

  func load(_ call: FetchCall, in environment: ClientEnvironment) async throws -> Answer {
    if runsKey, let current = call.current, let validator = current.validator(at: 0) {
      call.offer(cached: current.value.base, validator: validator)
    }
    let value = Box(try await environment.fetch(call.key, pageParam: nil) { try await fetch() })
    let reply = runsKey ? call.takeRevalidation() : FetchCall.Revalidation()
    let revision = Revision(value: value, validators: reply.validator.map { [$0] } ?? [])
    return call.answer(revision, isUnchanged: reply.isUnchanged, in: environment)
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
