/// Loads a plain query.
protocol ValueLoader: Loader {
  associatedtype Value: Sendable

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

  func fetch() async throws -> Value { try await closure() }
}

struct KeyLoader<Key: QueryKey>: ValueLoader {
  let key: Key

  var runsKey: Bool { true }

  func fetch() async throws -> Key.Output { try await key.run() }
}
