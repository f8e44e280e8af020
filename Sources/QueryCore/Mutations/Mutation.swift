import Foundation

/// One submitted mutation, until it has finished.
final class Mutation: Job, @unchecked Sendable {  // Guarded by the engine's lock.
  /// Also its idempotency key.
  let id: UUID
  let plan: MutationPlan
  let submittedAt: Date
  let isDurable: Bool
  let ending: Promise<AnyValue?> = Promise()
  /// Its observer, held weakly.
  let receiver: (@MainActor (MutationState) -> Void)?

  /// A durable mutation is held until it is on disk and this process may send it.
  var isHeld: Bool
  /// Its edits are attached, and it has its place in its scope.
  var isEnqueued: Bool = false
  /// Its callbacks before sending have run.
  var isPrepared: Bool = false
  var sentAt: Tick?
  var progress: Double?
  /// What observers are shown, once its callbacks have run. A cancelled one finishes without.
  var outcome: Result<AnyValue, any Error>?
  var editedEntries: Set<Entry> = []
  var awaitsDelivery: Bool = false

  init(
    id: UUID, plan: MutationPlan, submittedAt: Date, isDurable: Bool, at tick: Tick,
    receiver: (@MainActor (MutationState) -> Void)?
  ) {
    self.id = id
    self.plan = plan
    self.submittedAt = submittedAt
    self.isDurable = isDurable
    self.isHeld = isDurable
    self.receiver = receiver
    super.init(createdAt: tick)
  }

  /// It waits for the network, or for its turn.
  var isPaused: Bool { phase == .paused || phase == .queued }
  var isInFlight: Bool { sentAt != nil && !isPaused }
  var isCancellable: Bool { isPaused || phase == .waitingToRetry }

  override var networkMode: NetworkMode { plan.options.networkMode ?? .online }

  override func didChangePhase(in state: inout EngineState) { state.didChangePhase(of: self) }

  override func run(on engine: Engine) async { await engine.run(self) }
}

/// A mutation at one moment, for its observer.
struct MutationState: Sendable {
  let id: UUID
  let tick: Tick
  let parameter: AnyValue
  let outcome: Result<AnyValue, any Error>?
  let isPending: Bool
  let isPaused: Bool
  let failureCount: Int
  let failureReason: (any Error)?
  let progress: Double?

  init(_ mutation: Mutation, tick: Tick) {
    self.tick = tick
    id = mutation.id
    parameter = mutation.plan.parameter
    outcome = mutation.outcome
    isPending = mutation.outcome == nil && mutation.phase != .finished
    isPaused = mutation.isPaused
    failureCount = mutation.failureCount
    failureReason = mutation.failureReason
    progress = mutation.progress
  }
}
