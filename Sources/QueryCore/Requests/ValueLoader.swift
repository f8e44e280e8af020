/// Loads a plain query.
protocol ValueLoader: Loader {
  associatedtype Value: Sendable

  func fetch() async throws -> Value
}

extension ValueLoader {
  func load(_ call: FetchCall, in context: some LoadContext) async throws -> Answer {
    if runsKey { call.offerCachedValue() }
    let value = Box(try await context.environment.fetch(call.key, pageParam: nil) { try await fetch() })
    return call.answer(value, isOfKey: runsKey, in: context)
  }
}

// Inlined, these would make each fetch's task allocate two more slabs for its frames, which measures 2 kB.
extension FetchCall {
  @inline(never) fileprivate func offerCachedValue() {
    guard let current, let validator = current.part(at: 0).notes.validator else { return }
    offer(cached: current.value.base, validator: validator)
  }

  @inline(never) fileprivate func answer(_ value: AnyValue, isOfKey: Bool, in context: some LoadContext) -> Answer {
    let reply = isOfKey ? takeRevalidation() : Revalidation()
    var revision = Revision(value: value)
    if let validator = reply.validator {
      revision.parts = [Part()]
      revision.parts[0].notes.validator = validator
    }
    return answer(revision, isUnchanged: reply.isUnchanged, in: context.environment)
  }
}

struct ClosureLoader<Value: Sendable>: ValueLoader {
  let closure: @Sendable () async throws -> Value

  func fetch() async throws -> Value { try await closure() }
}

struct KeyLoader<Key: QueryKey>: ValueLoader {
  let key: Key

  var runsKey: Bool { true }
  var localIDs: Set<LocalID> { LocalID.all(in: key) }

  func fetch() async throws -> Key.Output { try await key.run() }
}
