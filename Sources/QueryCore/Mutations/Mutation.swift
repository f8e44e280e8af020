import Foundation

/// One submitted mutation, until it has finished.
final class Mutation: Job, @unchecked Sendable {  // Guarded by the engine's lock.
  /// Also its idempotency key.
  let id: UUID
  /// It changes only while the mutation waits for a local id, and so never during a try.
  var plan: MutationPlan
  let submittedAt: Date
  let isDurable: Bool
  /// The bytes that every try sends, if it is durable and its key encodes a body.
  let payload: Promise<Data?>?
  let ending: Promise<AnyValue?> = Promise()
  /// Tells its observer, which this does not keep alive.
  let receiver: (@MainActor (MutationState) -> Void)?

  /// Emptied if it is left for another process to send, as its edits then outlast it.
  var edits: EditSet
  /// Nil unless it is durable. It is set before the mutation is registered, and can be read without the lock.
  var files: (any MutationFiles)?
  /// It comes from the outbox.
  var isRestored: Bool = false
  /// A durable mutation waits until it is on disk and this process may send it.
  var awaitsArchive: Bool
  /// Its edits are attached, and it has its place in its scope.
  var isEnqueued: Bool = false
  /// Its callbacks before sending have run.
  var isPrepared: Bool = false
  /// The server may have applied one of its tries, although no reply said so.
  var isInDoubt: Bool = false
  /// How many tries in a row have failed without using a retry.
  var uncountedFailures: Int = 0
  /// When its first try started.
  var sentAt: Stamp?
  /// What observers are shown, once its callbacks have run. A cancelled one finishes without.
  var outcome: Result<AnyValue, any Error>?
  /// Whether it is on the list of mutations whose observers have yet to hear of a change.
  var awaitsDelivery: Bool = false

  // MARK: Local ids

  /// The id that it is to resolve, until it has settled.
  var createdID: LocalID?
  /// An earlier create of that id has failed.
  var replacesFailedCreate: Bool = false
  /// The layers that give its row the server's id, once that is known.
  var renames: [Layer] = []
  /// The ids that it cannot be sent without, and the creates of those that have one.
  var awaitedIDs: Set<LocalID> = []
  var awaitedCreates: [CreateStatus] = []
  /// It has only just been submitted, so the create of an unknown id may be on the app's next line.
  var expectsCreates: Bool = true
  /// Its payload needs such an id, and is encoded for its first try.
  var defersPayload: Bool = false
  /// Why it is not to be sent, whatever becomes of those ids.
  var refusal: QueryError?

  init(
    id: UUID, plan: MutationPlan, submittedAt: Date, isDurable: Bool, payload: Promise<Data?>?, createdAt: Stamp,
    receiver: (@MainActor (MutationState) -> Void)?
  ) {
    self.id = id
    self.plan = plan
    self.edits = EditSet(plan.edits, order: createdAt)
    self.submittedAt = submittedAt
    self.isDurable = isDurable
    self.payload = payload
    self.awaitsArchive = isDurable
    self.receiver = receiver
    super.init(createdAt: createdAt)
  }

  /// The earliest that the server can have made its reply. After a doubt, it may repeat the reply to any earlier try.
  var earliestReplyAt: Stamp { isInDoubt ? 0 : sentAt ?? 0 }
  /// It waits for the network, for its turn, or for a create.
  var isPaused: Bool { phase == .paused || phase == .queued }
  /// It is between tries, or before the first.
  var isWaiting: Bool { isPaused || phase == .waitingToRetry }
  var networkMode: NetworkMode { plan.options.networkMode ?? .online }

  var wait: MutationWait? {
    switch phase {
    case .queued where !awaitedIDs.isEmpty: MutationWait(for: awaitedCreates)
    case .queued: isEnqueued && !awaitsArchive ? .turn : nil
    case .paused: deadline == .never ? .network : .retry
    case .waitingToRetry: .retry
    case .debouncing, .calling, .concluding, .finished: nil
    }
  }

  var pending: PendingMutation {
    var pending = PendingMutation(
      id: id, plan: plan, submittedAt: submittedAt, isPaused: isPaused, failureCount: failureCount,
      payload: defersPayload ? nil : payload)
    pending.wait = wait
    pending.files = files
    return pending
  }

  /// Runs app code for which each `QueryFile` of the mutation leads to its copy.
  func withFiles<Value>(_ body: () async throws -> Value) async rethrows -> Value {
    guard let files else { return try await body() }
    return try await QueryFile.$copies.withValue(files, operation: body)
  }
}

/// One try of a mutation, with what was known as it fell due.
final class MutationCall: Call, @unchecked Sendable {  // Guarded by the engine's lock, as `Call` is.
  let mutation: Mutation
  let isPrepared: Bool
  let followsDoubt: Bool
  /// The device's ``DeviceState/changeCount``.
  let deviceChangeCount: Int
  /// Nil unless the mutation is durable.
  let archive: (any Archive)?
  /// Set if it sends nothing, and only runs the callbacks of a failure that has been settled.
  let refusal: QueryError?

  init(of mutation: Mutation, session: Session, deviceChangeCount: Int, archive: (any Archive)?) {
    self.refusal = mutation.refusal
    self.mutation = mutation
    self.isPrepared = mutation.isPrepared
    self.followsDoubt = mutation.isInDoubt
    self.deviceChangeCount = deviceChangeCount
    self.archive = archive
    super.init(of: mutation, meta: mutation.plan.options.meta, session: session)
  }
}

/// A mutation at one moment, for its observer.
struct MutationState: Sendable {
  let id: UUID
  let stamp: Stamp
  let parameter: AnyValue
  let outcome: Result<AnyValue, any Error>?
  let isPending: Bool
  let isPaused: Bool
  let failureCount: Int
  let failureReason: (any Error)?
  let progress: Double?
  let partial: AnyValue?

  init(_ mutation: Mutation, stamp: Stamp) {
    self.stamp = stamp
    id = mutation.id
    parameter = mutation.plan.parameter
    outcome = mutation.outcome
    isPending = mutation.outcome == nil && mutation.phase != .finished
    isPaused = mutation.isPaused
    failureCount = mutation.failureCount
    failureReason = mutation.failureReason
    progress = mutation.fractionDone
    let hasFailed = if case .failure? = outcome { true } else { false }
    partial = isPending || hasFailed ? mutation.partial : nil
  }
}
