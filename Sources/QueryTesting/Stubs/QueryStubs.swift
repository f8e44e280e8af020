/// The replies that a test's or preview's client gives in place of the app's fetchers and mutations.
///
/// ```swift
/// stubs.reply(to: BookQuery(id: 1), with: .failure(URLError(.timedOut)), .value(book).after(.seconds(2)))
/// stubs.reply(to: BookQuery.self, with: .run { key in Book(id: key.id) })
/// ```
///
/// Each try takes the next reply, counted for each key by itself, and the last reply repeats. A stub for a key comes
/// before one for its type, and that before one for everything. Stubbing the same thing again replaces its replies.
public struct QueryStubs: Sendable {
  let interceptor: StubInterceptor

  init(time: any TimeSource, policy: StubInterceptor.Policy) {
    interceptor = StubInterceptor(time: time, policy: policy)
  }

  // MARK: Keys that fetch themselves

  /// Stubs one key.
  public func reply<Key: QueryKey>(to key: Key, with replies: StubReply<Key, Key.Output>...) {
    set(replies, for: .query(key: key)) { _ in key }
  }

  /// Stubs every key of a type.
  public func reply<Key: QueryKey>(to type: Key.Type, with replies: StubReply<Key, Key.Output>...) {
    set(replies, for: .queryType(ObjectIdentifier(type))) { $0.typedKey(as: type) }
  }

  /// Stubs the pages of one key.
  public func reply<Key: InfiniteQueryKey>(to key: Key, with replies: StubReply<Key.PageParam, Key.Page>...) {
    set(replies, for: .query(key: key)) { $0.parameter(as: Key.PageParam.self) }
  }

  /// Stubs the pages of every key of a type.
  public func reply<Key: InfiniteQueryKey>(
    to type: Key.Type, with replies: StubReply<(key: Key, page: Key.PageParam), Key.Page>...
  ) {
    set(replies, for: .queryType(ObjectIdentifier(type))) { call in
      call.typedKey(as: type).flatMap { key in call.parameter(as: Key.PageParam.self).map { (key, $0) } }
    }
  }

  // MARK: Keys that come with a closure

  /// Stubs any key, such as a string. A value of another type than the call expects fails it with a ``StubError``.
  public func reply<Value>(toKey key: some QueryIdentity, with replies: StubReply<Void, Value>...) {
    set(replies, for: .query(key: key)) { _ in () }
  }

  /// Stubs any key with replies that name no type of data, such as `.loading`.
  @_disfavoredOverload
  public func reply(toKey key: some QueryIdentity, with replies: StubReply<Void, Never>...) {
    set(replies, for: .query(key: key)) { _ in () }
  }

  /// Stubs any paged key with replies that depend on the page's parameter.
  public func reply<PageParam, Page>(toPagesOf key: some QueryIdentity, with replies: StubReply<PageParam, Page>...) {
    set(replies, for: .query(key: key)) { $0.parameter(as: PageParam.self) }
  }

  /// Stubs every key of a type that has no `run()`.
  public func reply<Key: QueryKey, Value>(toKeysOf type: Key.Type, with replies: StubReply<Key, Value>...) {
    set(replies, for: .queryType(ObjectIdentifier(type))) { $0.typedKey(as: type) }
  }

  // MARK: Mutations

  /// Stubs one mutation key. Its optimistic edits, writes, invalidations and callbacks still run.
  public func reply<Key: MutationKey>(to key: Key, with replies: StubReply<Key.Parameter, Key.Result>...) {
    set(replies, for: .mutation(key)) { $0.parameter(as: Key.Parameter.self) }
  }

  /// Stubs every mutation key of a type.
  public func reply<Key: MutationKey>(
    to type: Key.Type, with replies: StubReply<(key: Key, parameter: Key.Parameter), Key.Result>...
  ) {
    set(replies, for: .mutationType(ObjectIdentifier(type))) { call in
      (call.mutationKey as? Key).flatMap { key in call.parameter(as: Key.Parameter.self).map { (key, $0) } }
    }
  }

  /// Stubs the closure mutations, which have no key, whose parameter is of a type.
  public func reply<Parameter, Value>(
    toMutationsTaking type: Parameter.Type, with replies: StubReply<Parameter, Value>...
  ) {
    set(replies, for: .closureMutation(parameter: ObjectIdentifier(type))) { $0.parameter(as: type) }
  }

  /// Stubs closure mutations with replies that name no type of result, such as `.loading`.
  @_disfavoredOverload
  public func reply<Parameter>(toMutationsTaking type: Parameter.Type, with replies: StubReply<Parameter, Never>...) {
    set(replies, for: .closureMutation(parameter: ObjectIdentifier(type))) { $0.parameter(as: type) }
  }

  // MARK: Live sources

  /// Takes the place of a source's `run`, from its next run on, and returns the server's end of it.
  public func play(_ source: some LiveSource) -> LiveStub { interceptor.liveStub(for: source) }

  // MARK: The rest

  /// Stubs every query and mutation that has no other stub, with `.loading`, a failure or `.original`.
  ///
  /// Unless that is `.original`, a live source that is not played counts as connected, and pushes nothing.
  public func replyToEverything(with replies: StubReply<RecordedCall, Never>...) {
    set(replies, for: .everything) { $0 }
  }

  private func set<Input, Value>(
    _ replies: [StubReply<Input, Value>], for target: StubTarget, input: @escaping @Sendable (RecordedCall) -> Input?
  ) {
    interceptor.setStub(Stub(replies, input: input), for: target)
  }
}
