import QueryTesting

/// The code behind every fetcher and mutation. It answers late, fails, hangs, ignores cancellation and calls back in.
enum Server {
  private struct Refusal: Error {
    /// So that releasing an error calls back in too.
    let origin: Origin = Origin()
  }

  private struct State {
    var dice: Dice = Dice(seed: 0, stream: 0)
    var isCalm: Bool = false
    var isDown: Bool = false
    var gate: Promise<Void> = Promise()
  }

  private static let state: Locked<State> = Locked(State())

  /// While this is set, new calls succeed at once.
  static var isCalm: Bool {
    get { state.withLock { $0.isCalm } }
    set { state.withLock { $0.isCalm = newValue } }
  }

  /// While this is set, new calls fail at once.
  static var isDown: Bool {
    get { state.withLock { $0.isDown } }
    set { state.withLock { $0.isDown = newValue } }
  }

  static func reseed(_ seed: Int) { state.withLock { $0.dice = Dice(seed: seed, stream: -1) } }

  static func letHungGo() { state.exchange(\.gate, with: Promise()).resolve(.success(())) }

  static func fetch(_ key: String, id: Int) async throws -> Item {
    Report.add(.fetches)
    let item = Item(id: id, origin: .now(), isFetched: true)
    try await FetchCheck.watch(key) { try await behave(as: item.origin, scope: nil) }
    return item
  }

  static func send(_ order: Order, scope: MutationScope) async throws -> Item {
    Report.add(.mutations)
    let reply = Item(id: order.id, origin: .now())
    QueryContext.current?.reportProgress(0.5)
    try await behave(as: reply.origin, scope: scope)
    return reply
  }

  /// Answers late or fails, and no more.
  static func delay() async throws {
    guard var dice = mischief()?.dice else { return }
    World.dawdle()
    if dice.oneIn(2) { try await World.test.clock.sleep(for: .milliseconds(dice.roll(600))) }
    if dice.oneIn(6) { throw Refusal() }
  }

  static func maybeCallBack(from origin: Origin, scope: MutationScope) async {
    guard var dice = mischief()?.dice, dice.oneIn(4) else { return }
    try? await callBack(from: origin, scope: scope, &dice)
  }

  private static func mischief() -> (dice: Dice, gate: Promise<Void>)? {
    state.withLock { $0.isCalm ? nil : ($0.dice.fork(), $0.gate) }
  }

  private static func behave(as origin: Origin, scope: MutationScope?) async throws {
    if isDown { throw Refusal() }
    guard case (var dice, let gate)? = mischief() else { return }
    let tag = LeakCheck.Tag(.call)
    defer { withExtendedLifetime(tag) {} }
    switch dice.roll(20) {
    case ..<8: break
    case ..<12: await Task.yield()
    case ..<18: try await World.test.clock.sleep(for: .milliseconds(dice.roll(600)))
    case 18:
      try await withTaskCancellationHandler(operation: { try await gate.value() }, onCancel: { World.touchClient() })
    default:
      _ = await gate.outcomeIgnoringCancellation()
      // By now it may well have been cancelled, removed or cleared.
      write(from: origin, &dice)
    }
    if dice.oneIn(6) { try await callBack(from: origin, scope: scope, &dice) }
    if dice.oneIn(6) { throw Refusal() }
  }

  /// Fetchers await no mutation, and mutations none of another scope: cycles of those are an app's own deadlocks.
  private static func callBack(from origin: Origin, scope: MutationScope?, _ dice: inout Dice) async throws {
    guard let client = QueryContext.current?.client else { return }
    switch dice.roll(scope == nil ? 8 : 9) {
    case 0: write(from: origin, &dice)
    case ..<3: _ = try await client.fetchQuery(dice.itemKey())
    case 3: _ = try await client.fetchInfiniteQuery(dice.feedKey())
    case 4: await client.invalidate(key: dice.itemKey())
    case 5: await client.refetchQueries(key: dice.itemKey(), exact: true)
    case 6: client.cancelQueries(filter: .key(dice.itemKey(), exact: true))
    case 7: client.removeQueries(filter: .key(dice.itemKey(), exact: true))
    default: try await client.mutate(MutationRequest<Void, Void>(scope: scope ?? .unordered) {}, parameter: ())
    }
  }

  private static func write(from origin: Origin, _ dice: inout Dice) {
    let key = dice.itemKey()
    QueryContext.current?.client?.setQueryData(key, data: Item(id: key.id, origin: origin))
  }
}
