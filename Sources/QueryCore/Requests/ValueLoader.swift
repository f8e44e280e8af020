/// Loads a plain query.
protocol ValueLoader: Loader {
  associatedtype Value: Sendable

  /// Whether ``fetch()`` is the key's own `run()`. Only that may revalidate, as only its result is known to be what
  /// is cached.
  var runsKey: Bool { get }

  func fetch() async throws -> Value
}

extension ValueLoader {
  func load(_ call: FetchCall, in context: some LoadContext) async throws -> Answer {
    if runsKey, let current = call.current, let validator = current.part(at: 0).notes.validator {
      call.offer(cached: current.value.base, validator: validator)
    }
    let value = Box(try await context.environment.fetch(call.key, pageParam: nil) { try await fetch() })
    let reply = runsKey ? call.takeRevalidation() : FetchCall.Revalidation()
    var revision = Revision(value: value)
    if let validator = reply.validator {
      revision.parts = [Part()]
      revision.parts[0].notes.validator = validator
    }
    return call.answer(revision, isUnchanged: reply.isUnchanged, in: context.environment)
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
