extension BatchedQueryKey {
  /// Joins the batch that the current client is gathering. Outside a client's work, it runs a batch of this key alone.
  public func run() async throws -> Output {
    guard let context = QueryContext.current else { return try await require(Self.run(batch: [self])[self]) }
    return try await context.session.attachment(orAdopt: Batcher<Self>()).value(of: self, in: context)
  }
}

/// Gathers the keys of one type that one session is fetching, and runs them in batches.
///
/// Each key still has a fetch and a task of its own, which waits here in place of a request. So retries, pauses and
/// cancellation need to know nothing of batches.
private struct Batcher<Key: BatchedQueryKey>: SessionAttachment {
  /// One wait for a key's data.
  private struct Member {
    let key: Key
    let caller: Call
    let answer: Promise<Key.Output> = Promise()
    /// Resolves when the wait is over, with an answer or without.
    let departure: Promise<Void> = Promise()
  }

  /// How many turns a batch waits at most while more keys keep coming.
  private static var turnLimit: Int { 8 }

  private let gathered: Locked<[Member]> = Locked([])

  func value(of key: Key, in context: QueryContext) async throws -> Key.Output {
    let member = Member(key: key, caller: context.call)
    defer { member.departure.resolve(.success(())) }
    let isFirst = gathered.withLock { members in
      members.append(member)
      return members.count == 1
    }
    context.releaseBatch()
    if isFirst {
      let (engine, session) = (context.engine, context.session)
      engine.spawn {
        await waitForOthers(in: engine)
        for batch in takeBatches() { engine.spawn { await run(batch, in: engine, session: session) } }
      }
    }
    return try await member.answer.value()
  }

  /// Its members' fetches are cancelled with the session, which cancels the batches.
  func sessionDidEnd(account: String?, wasWiped: Bool) {}

  // MARK: Gathering

  /// Waits for the main actor's turn to end, for other tasks that are ready to run, and for the tries that those started.
  /// It takes no timer, so it costs no time on any clock.
  private func waitForOthers(in engine: Engine) async {
    for _ in 0..<Self.turnLimit {
      let count = gathered.withLock { $0.count }
      await MainActor.run {}
      await Task.yield()
      for arrival in engine.read({ $0.fetches.batchArrivals(of: Key.self) }) { try? await arrival.value() }
      if gathered.withLock({ $0.count }) == count { return }
    }
  }

  /// The members that are still wanted, in the order in which they were asked for. Equal keys count once.
  private func takeBatches() -> [[Member]] {
    let members = gathered.exchange(\.self, with: []).sorted { $0.caller.job.createdAt < $1.caller.job.createdAt }
    let size = max(Key.maxBatchSize, 1)
    var positions: [Key: Int] = [:]
    var batches: [[Member]] = []
    for member in members {
      guard !member.caller.isCancelled else {
        member.answer.resolve(.failure(QueryError.cancelled))
        continue
      }
      let position = positions[member.key] ?? positions.count
      positions[member.key] = position
      if position / size == batches.count { batches.append([]) }
      batches[position / size].append(member)
    }
    return batches
  }

  // MARK: Running

  private func run(_ members: [Member], in engine: Engine, session: Session) async {
    let context = QueryContext(engine: engine, meta: members.first?.caller.meta, session: session)
    // So that a batch which awaits one of its own keys is refused, instead of waiting for ever.
    engine.transition { components in
      for member in members { _ = components.waits.begin(member.caller, awaiting: context.call.job) }
    }
    let task = engine.spawn {
      await context.run { await answer(members, ids: engine.ids) }
      engine.transition { _ in context.call.isOpen = false }
    }
    for member in members { try? await member.departure.value() }
    task.cancel()
    engine.transition { components in
      for member in members { components.waits.end(member.caller, awaiting: context.call.job) }
    }
  }

  private func answer(_ members: [Member], ids: ResolvedIDs) async {
    var seen: Set<Key> = []
    let keys = members.map(\.key).filter { seen.insert($0).inserted }
    do {
      let result = try await Key.run(batch: keys)
      for member in members {
        // A key that was made with a local id may be in the result under the server's.
        let value = result[member.key] ?? ids.resolving(.hash) { result[member.key] }
        member.answer.resolve(Result { try member.key.require(value) })
      }
    } catch {
      for member in members { member.answer.resolve(.failure(error)) }
    }
  }
}
