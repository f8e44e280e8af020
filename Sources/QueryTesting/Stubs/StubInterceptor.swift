/// Records a client's calls, and answers them from its stubs.
final class StubInterceptor: LiveInterceptor {
  struct Policy {
    /// Whether a call without a stub fails, and problems are kept for reporting.
    var isStrict: Bool
    var recordsCalls: Bool
    /// Whether a failed query is tried again as its options say.
    var allowsRetries: Bool
  }

  private struct State {
    var stubs: [StubTarget: Stub] = [:]
    var liveStubs: [AnyHashable: LiveStub] = [:]
    var calls: [RecordedCall] = []
    var problems: [StubError] = []
  }

  private let time: any TimeSource
  private let policy: Policy
  private let state: Locked<State> = Locked(State())

  init(time: any TimeSource, policy: Policy) {
    self.time = time
    self.policy = policy
  }

  var calls: [RecordedCall] { state.withLock { $0.calls } }

  func setStub(_ stub: Stub?, for target: StubTarget) { state.exchange(\.stubs[target], with: stub) }

  func liveStub(for source: some LiveSource) -> LiveStub {
    state.withLock { state in
      let stub = state.liveStubs[source] ?? LiveStub()
      state.liveStubs[source] = stub
      return stub
    }
  }

  func forgetCalls() { state.exchange(\.calls, with: []) }

  /// The calls that the stubs could not answer since this was last asked.
  func takeProblems() -> [StubError] { state.exchange(\.problems, with: []) }

  func fetch<Value: Sendable>(
    key: any QueryIdentity, pageParam: (any Sendable)?, original: @Sendable () async throws -> Value
  ) async throws -> Value {
    defer { if !policy.allowsRetries { QueryContext.current?.forgoRetries() } }
    return try await answer(makeCall(queryKey: key, parameter: pageParam), original: original)
  }

  func mutate<Value: Sendable>(
    key: (any MutationKey)?, parameter: any Sendable, original: @Sendable () async throws -> Value
  ) async throws -> Value {
    try await answer(makeCall(mutationKey: key, parameter: .some(parameter)), original: original)
  }

  func run(_ source: any LiveSource, channel: LiveChannel) async throws {
    let (stub, fallback) = state.withLock { ($0.liveStubs[AnyHashable(source)], $0.stubs[.everything]) }
    if let stub { return try await stub.run(channel) }
    if fallback == nil && policy.isStrict { throw noting(.missing(for: source)) }
    guard fallback?.callsOriginal == false else { return try await source.run(channel) }
    // A reply to everything is for the screen's data, so the source only stays out of the way.
    channel.didConnect(resumed: true)
    try await Promise<Void>().value()
  }

  private func makeCall(
    queryKey: (any QueryIdentity)? = nil, mutationKey: (any MutationKey)? = nil, parameter: (any Sendable)?
  ) -> RecordedCall {
    RecordedCall(
      queryKey: queryKey, mutationKey: mutationKey, parameter: parameter, attempt: QueryContext.current?.attempt ?? 1,
      date: time.date)
  }

  private func answer<Value: Sendable>(_ call: RecordedCall, original: @Sendable () async throws -> Value) async throws
    -> Value
  {
    guard let reply = record(call) else {
      if policy.isStrict { throw noting(.missing(for: call)) }
      return try await original()
    }
    let delays = reply.delays.filter { $0 > .zero }
    if case .callOriginal = reply.action, delays.isEmpty { return try await original() }
    QueryContext.current?.releaseBatch()
    for delay in delays { try await time.sleep(until: time.now + Interval(delay)) }
    switch reply.action {
    case .callOriginal: return try await original()
    case .hang: return try await Promise<Value>().value()
    case .answer(let answer):
      do {
        let value = try await answer(call)
        if let value = value as? Value { return value }
        throw StubError.mismatch(for: call, returns: type(of: value), expected: Value.self)
      } catch let problem as StubError {
        throw noting(problem)
      }
    }
  }

  /// Records a call, and returns its reply if it has a stub.
  private func record(_ call: RecordedCall) -> Stub.Reply? {
    state.withLock { state in
      if policy.recordsCalls { state.calls.append(call) }
      guard !state.stubs.isEmpty else { return nil }
      let candidates: [StubTarget] = StubTarget.candidates(for: call)
      guard let target = candidates.first(where: { state.stubs[$0] != nil }) else { return nil }
      return state.stubs[target]?.nextReply(for: candidates[0])
    }
  }

  private func noting(_ problem: StubError) -> StubError {
    if policy.isStrict { state.withLock { $0.problems.append(problem) } }
    return problem
  }
}
