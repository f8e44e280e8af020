extension QueryClient {
  /// Sends a mutation and returns the server's reply, after its effects and callbacks have run.
  ///
  /// Offline it waits. Cancelling the task ends only this wait: the mutation goes on.
  @discardableResult
  public func mutate<Parameter, Value>(
    _ request: MutationRequest<Parameter, Value>, parameter: Parameter, callbacks: MutationCallbacks<Value>? = nil
  ) async throws -> Value {
    let mutation = engine.mutationRunner.submit(request.plan(for: parameter, callbacks: callbacks))
    return try await engine.mutationRunner.value(of: mutation).open(Value.self)
  }

  /// Sends a key's mutation and returns the server's reply, after its effects and callbacks have run.
  @discardableResult
  public func mutate<Key: MutationKey>(
    _ key: Key, parameter: Key.Parameter, callbacks: MutationCallbacks<Key.Result>? = nil
  ) async throws -> Key.Result {
    try await mutate(MutationRequest(key), parameter: parameter, callbacks: callbacks)
  }

  /// Sends a key's mutation that takes no parameter.
  @discardableResult
  public func mutate<Key: MutationKey>(
    _ key: Key, callbacks: MutationCallbacks<Key.Result>? = nil
  ) async throws -> Key.Result where Key.Parameter == Void {
    try await mutate(key, parameter: (), callbacks: callbacks)
  }
}
