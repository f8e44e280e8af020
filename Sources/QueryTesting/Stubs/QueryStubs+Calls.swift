extension QueryStubs {
  /// Every try that the client has made, oldest first. An answer from the cache is not a call.
  public var calls: [RecordedCall] { interceptor.calls }

  /// The tries of one key, or of its pages.
  public func calls(to key: some QueryIdentity) -> [RecordedCall] {
    calls.filter { $0.queryKey.map(key.isSameKey) == true }
  }

  /// The key of each try whose key is of a type.
  public func keys<Key: QueryIdentity>(of type: Key.Type) -> [Key] { calls.compactMap { $0.typedKey(as: type) } }

  /// The parameter of each page that was asked of a key.
  public func pages<Key: InfiniteQueryKey>(of key: Key) -> [Key.PageParam] {
    calls(to: key).compactMap { $0.parameter(as: Key.PageParam.self) }
  }

  /// The parameter of each try of the mutations whose key is of a type.
  public func parameters<Key: MutationKey>(of type: Key.Type) -> [Key.Parameter] {
    calls.filter { $0.mutationKey is Key }.compactMap { $0.parameter(as: Key.Parameter.self) }
  }

  /// Empties ``calls``. The stubs stay as they are.
  public func forgetCalls() { interceptor.forgetCalls() }
}
