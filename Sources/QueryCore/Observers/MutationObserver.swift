import Foundation
import Observation

/// Sends mutations of one kind, and shows the state of the latest on the main actor.
///
/// The mutations belong to the client, and go on if the observer is released or reset.
@MainActor public final class MutationObserver<Parameter: Sendable, Value: Sendable> {
  package let tracker: PropertyTracker = PropertyTracker()

  private var client: QueryClient
  private var request: MutationRequest<Parameter, Value>?
  private var state: MutationState?
  /// Counts calls and resets, so that news of an earlier mutation is ignored.
  private var generation: Int = 0

  /// An idle observer of a request.
  public convenience init(client: QueryClient, request: MutationRequest<Parameter, Value>) {
    self.init(client: client)
    self.request = request
  }

  /// An idle observer of a key.
  public convenience init<Key: MutationKey>(client: QueryClient, key: Key)
  where Key.Parameter == Parameter, Key.Result == Value {
    self.init(client: client, request: MutationRequest(key))
  }

  package init(client: QueryClient) { self.client = client }

  // MARK: State

  /// The state to switch over. A cancelled mutation leaves it idle.
  public var phase: QueryPhase<Value> { read(.phase).phase }
  /// The server's reply.
  public var data: Value? { read(.data).data }
  /// Why the mutation failed.
  public var error: (any Error)? { read(.error).error }
  /// The latest call's id, which is also its idempotency key and the id of its item in the outbox.
  public var mutationID: UUID? { read(.parameter).mutationID }
  /// What the latest call passed.
  public var parameter: Parameter? { read(.parameter).parameter }
  /// The mutation has been submitted and has not finished.
  public var isPending: Bool { read(.isPending).isPending }
  /// It waits for the network, or for its turn.
  public var isPaused: Bool { read(.isPaused).isPaused }
  /// It succeeded.
  public var isSuccess: Bool { read(.data).isSuccess }
  /// It failed for good.
  public var isError: Bool { read(.error).isError }
  /// How many of its tries failed.
  public var failureCount: Int { read(.failures).failureCount }
  /// What its latest failed try threw, even while retries remain.
  public var failureReason: (any Error)? { read(.failures).failureReason }
  /// How much of the current try is done, from 0 to 1, if it reports that through ``QueryContext``.
  public var progress: Double? { read(.progress).progress }
  /// The reply in the making that the mutation has reported through ``QueryContext``. It is nil again at a retry or a
  /// success, and stays after a final failure.
  public var partialData: Value? { read(.partialData).partialData }

  // MARK: Actions

  /// Submits a mutation. Its optimistic edits are on screen when this returns.
  public func mutate(parameter: Parameter, callbacks: MutationCallbacks<Value>? = nil) {
    _ = submit(parameter, callbacks)
  }

  /// Submits a mutation and returns the server's reply. Cancelling the task ends only this wait.
  @discardableResult
  public func mutateAsync(parameter: Parameter, callbacks: MutationCallbacks<Value>? = nil) async throws -> Value {
    guard let mutation = submit(parameter, callbacks) else { throw QueryError.disabled }
    return try await client.engine.mutationRunner.value(of: mutation).open(Value.self)
  }

  /// Cancels the latest mutation if it is queued, paused or waiting to retry, and returns whether it was.
  @discardableResult
  public func cancel() -> Bool { state.map { client.mutationCache.cancel([$0.id]) > 0 } ?? false }

  /// Goes back to idle. An unfinished mutation goes on unobserved.
  public func reset() {
    generation += 1
    show(nil)
  }

  /// Takes new closures for later calls.
  public func setRequest(_ request: MutationRequest<Parameter, Value>) { self.request = request }

  /// Calls `listener` after each change of state, for as long as the observer lives or until the token is cancelled.
  @discardableResult
  public func onChange(_ listener: @escaping @MainActor (MutationSnapshot<Parameter, Value>) -> Void) -> ListenerToken {
    tracker.listen { [weak self] in
      if let self { listener(MutationSnapshot(state: state)) }
    }
  }

  /// The whole state. Reading it makes no view depend on it.
  package var snapshot: MutationSnapshot<Parameter, Value> { MutationSnapshot(state: state) }

  /// Takes what a view hands over as it is evaluated. Another client starts from idle, without telling anyone yet.
  package func render(client: QueryClient, request: MutationRequest<Parameter, Value>?) {
    self.request = request
    guard client !== self.client else { return }
    let changes = MutationState.changes(from: state, to: nil)
    (self.client, state, generation) = (client, nil, generation + 1)
    if !changes.isEmpty { client.afterUpdate { [weak tracker] in tracker?.change(changes) } }
  }

  private func submit(_ parameter: Parameter, _ callbacks: MutationCallbacks<Value>?) -> Mutation? {
    guard let plan = request?.plan(for: parameter, callbacks: callbacks) else {
      client.environment.warn("A mutation was called before it was given a key or a closure, so nothing was sent.")
      return nil
    }
    generation += 1
    let engine = client.engine
    let receive: @MainActor (MutationState) -> Void = { [weak self, generation] new in
      if let self, self.generation == generation, new.stamp > state?.stamp ?? 0 { show(new) }
    }
    let mutation = engine.mutationRunner.submit(plan, receiver: receive)
    // One that only joins a queue has had no news yet.
    if state?.id != mutation.id { receive(engine.transition { MutationState(mutation, stamp: $0.transition.stamp()) }) }
    return mutation
  }

  private func show(_ new: MutationState?) {
    tracker.change(MutationState.changes(from: state, to: new)) { [generation] in
      // Telling SwiftUI can run a view's update at once, and that may have moved this observer on.
      if self.generation == generation && new?.stamp ?? .max > state?.stamp ?? 0 { state = new }
    }
  }

  private func read(_ property: Properties) -> MutationSnapshot<Parameter, Value> {
    tracker.access(property)
    return MutationSnapshot(state: state)
  }
}

extension MutationObserver where Parameter == Void {
  /// Submits a mutation that takes no parameter.
  public func mutate(callbacks: MutationCallbacks<Value>? = nil) { mutate(parameter: (), callbacks: callbacks) }

  /// Submits a mutation that takes no parameter, and returns the server's reply.
  @discardableResult
  public func mutateAsync(callbacks: MutationCallbacks<Value>? = nil) async throws -> Value {
    try await mutateAsync(parameter: (), callbacks: callbacks)
  }
}

@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
extension MutationObserver: Observable {}
