import Foundation

/// How to send a mutation and what it means for the cache: what keys and closures both reduce to.
public struct MutationRequest<Parameter: Sendable, Value: Sendable>: Sendable {
  /// Nil for a closure.
  package let key: (any MutationKey)?

  private let options: MutationOptions
  private let scope: @Sendable (Parameter) -> MutationScope
  private let optimisticUpdate: (@Sendable (Parameter, inout OptimisticEdits) -> Void)?
  private let write: (@Sendable (Value, Parameter, inout CacheWrites) -> Void)?
  private let invalidates: @Sendable (Parameter) -> [QueryFilter]
  private let perform: @Sendable (Parameter) async throws -> Value
  private var alreadyApplied: (@Sendable (Parameter) async throws -> Value?)?
  private var payloadEncoder: (@Sendable (Parameter) -> (@Sendable () async throws -> Data)?)?
  private var onMutate: (@Sendable (Parameter) async throws -> Void)?
  private var onSettled: (@Sendable (Result<Value, any Error>, Parameter) async -> Void)?

  /// A mutation that sends with a closure. Each parameter is as its namesake in ``MutationKey``.
  public init(
    scope: MutationScope = .unordered, invalidates: [QueryFilter] = [],
    optimisticUpdate: (@Sendable (Parameter, inout OptimisticEdits) -> Void)? = nil,
    write: (@Sendable (Value, Parameter, inout CacheWrites) -> Void)? = nil, options: MutationOptions = .default,
    perform: @escaping @Sendable (Parameter) async throws -> Value
  ) {
    self.key = nil
    self.options = options
    self.scope = { _ in scope }
    self.optimisticUpdate = optimisticUpdate
    self.write = write
    self.invalidates = { _ in invalidates }
    self.perform = perform
  }

  /// The mutation that a key declares.
  public init<Key: MutationKey>(_ key: Key) where Key.Parameter == Parameter, Key.Result == Value {
    var options = key.mutationOptions
    if options.retry.backoff == nil {
      options.retryDelay = options.retryDelay ?? RetryPolicy.constantDelay(key.retryDelay)
    }
    options.retry.inherit(from: .declared(limit: key.retryLimit))
    self.key = key
    self.options = options
    scope = { key.scope(for: $0) }
    optimisticUpdate = { key.optimisticUpdate(for: $0, in: &$1) }
    write = { key.write($0, for: $1, to: &$2) }
    invalidates = { key.invalidates(for: $0) }
    perform = { try await key.run(parameter: $0) }
    alreadyApplied = { try await key.alreadyApplied($0) }
    payloadEncoder = { key._payloadEncoder(for: $0) }
    onMutate = { try await key.onMutate(parameter: $0) }
    onSettled = { outcome, parameter in
      switch outcome {
      case .success(let result): await key.onSuccess(result, parameter: parameter)
      case .failure(let error): await key.onError(error, parameter: parameter)
      }
      await key.onSettled(outcome, parameter: parameter)
    }
  }

  func plan(for parameter: Parameter, callbacks: MutationCallbacks<Value>?) -> MutationPlan {
    var edits = OptimisticEdits()
    optimisticUpdate?(parameter, &edits)
    var plan = MutationPlan(
      key: key, parameter: Box(parameter), scope: scope(parameter), options: options, edits: edits.edits,
      invalidates: invalidates(parameter),
      encodePayload: payloadEncoder?(parameter),
      prepare: {
        try await onMutate?(parameter)
        await callbacks?.onMutate?()
      },
      alreadyApplied: {
        guard let alreadyApplied else { return nil }
        return try await alreadyApplied(parameter).map { Box<Value>($0) }
      },
      send: { interceptor in
        guard let interceptor else { return Box(try await perform(parameter)) }
        return Box(try await interceptor.mutate(key: key, parameter: parameter) { try await perform(parameter) })
      },
      writes: { result in
        var writes = CacheWrites()
        write?(result.open(Value.self), parameter, &writes)
        return writes
      },
      tellKey: { await onSettled?($0.map { $0.open(Value.self) }, parameter) },
      tellCaller: callbacks.map { callbacks in { @MainActor in callbacks.tell($0.map { $0.open(Value.self) }) } })
    if LocalID.isInUse { plan.findLocalIDs { self.plan(for: $0.translated(parameter: parameter), callbacks: nil) } }
    return plan
  }
}

/// One call of a mutation, with its types erased.
struct MutationPlan: Sendable {
  let key: (any MutationKey)?
  let parameter: AnyValue
  var scope: MutationScope
  var options: MutationOptions
  var edits: [Edit]
  var invalidates: [QueryFilter]
  var encodePayload: (@Sendable () async throws -> Data)?
  /// The callbacks before the first try.
  let prepare: @Sendable () async throws -> Void
  var alreadyApplied: @Sendable () async throws -> AnyValue?
  var send: @Sendable ((any Interceptor)?) async throws -> AnyValue
  let writes: @Sendable (AnyValue) -> CacheWrites
  /// The key's callbacks for the outcome.
  let tellKey: @Sendable (Result<AnyValue, any Error>) async -> Void
  /// Those of the call.
  let tellCaller: (@MainActor (Result<AnyValue, any Error>) -> Void)?
  /// Nil if it holds no local id.
  var localIDs: LocalIDUse?
  /// Makes the plan again, once such an id has been resolved.
  var replan: (@Sendable (ResolvedIDs) -> MutationPlan)?
  /// How many of the ids that it needs were resolved when it was made.
  var resolvedCount: Int = 0
}
