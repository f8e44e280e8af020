import Foundation

/// What a fetcher or a mutation can know of the call that it is running in.
///
/// ```swift
/// func run(parameter: Photo) async throws -> Receipt {
///   try await uploader.send(parameter, idempotencyKey: QueryContext.current?.idempotencyKey)
/// }
/// ```
public final class QueryContext: Sendable {
  /// The context of the fetcher, mutation, mutation callback or live source that the current task belongs to.
  public static var current: QueryContext? { storage }

  @TaskLocal static var storage: QueryContext?

  let engine: Engine
  let call: Call
  /// The durable mutation whose body it encodes, ahead of any try.
  private let encodedMutation: UUID?

  init(engine: Engine, call: Call, encoding encodedMutation: UUID? = nil) {
    self.engine = engine
    self.call = call
    self.encodedMutation = encodedMutation
  }

  /// A context for work that belongs to no fetch or mutation. It starts now, in `session` or else the current one.
  convenience init(engine: Engine, meta: QueryMeta? = nil, session: Session? = nil, encoding mutation: UUID? = nil) {
    let call = engine.transition { components in
      // Work for a session that has ended counts as older than the clear which ended that.
      let job = Job(createdAt: session?.isCurrent == false ? 0 : components.transition.stamp())
      return Call(of: job, meta: meta, session: session ?? components.jobs.session)
    }
    self.init(engine: engine, call: call, encoding: mutation)
  }

  /// The number of this try, from 1.
  public var attempt: Int { call.attempt }

  /// The `meta` of the query or mutation.
  public var meta: QueryMeta? { call.meta }

  /// The account whose store was open as the work began, by which to look up the right credentials.
  public var account: String? { session.account }

  /// Names one submitted mutation: it is the same in `bodyData(for:)`, in each try and after a relaunch. Nil in a fetcher.
  public var idempotencyKey: UUID? { (call as? MutationCall)?.mutation.id ?? encodedMutation }

  /// Reports how much of this try is done, from 0 to 1, to the observers of its query or mutation.
  public func reportProgress(_ fraction: Double) {
    guard !fraction.isNaN else { return }
    report(.atOnce) { _ in call.job.fractionDone = min(max(fraction, 0), 1) }
  }

  /// Shows a value in the making, such as an answer so far, as the observers' `partialData`.
  ///
  /// It must be of the type that the fetcher or mutation returns. It is never cached or saved, and a burst of calls costs
  /// one redraw. Once the try has been cancelled or restarted, this does nothing.
  public func reportPartial<Value: Sendable>(_ value: Value) {
    let kind = (call.job as? Fetch)?.entry.kind ?? Box<Value>.self
    guard let partial = kind.boxing(value) else {
      return engine.environment.warn("reportPartial was given \(Value.self), but its query holds \(kind.valueType).")
    }
    report(.deferred) { components in
      components.transition.retire(call.job.partial)
      call.job.partial = partial
    }
  }

  private func report(_ delivery: Engine.Delivery, _ change: (Components) -> Void) {
    engine.transition(delivery) { components in
      guard call.job.call === call else { return }
      change(components)
      if let mutation = call.job as? Mutation { components.mutations.tellObserver(of: mutation) }
      guard let fetch = call.job as? Fetch else { return }
      components.transition.retire(fetch.entry.details.fetch)
      fetch.entry.details.fetch = fetch.activity
      components.cache.publisher.publish(fetch.entry)
    }
  }

  /// Runs app code in this context.
  func run<Value>(isolation: isolated (any Actor)? = #isolation, _ body: () async throws -> Value) async rethrows
    -> Value
  {
    try await QueryContext.$storage.withValue(self, operation: body, isolation: isolation)
  }
}

// MARK: For transports

extension QueryContext {
  /// How urgently a call is wanted.
  package enum Priority: Comparable, Sendable {
    /// Nobody shows or awaits its result.
    case background
    case wanted
    case mutation
  }

  /// The session that the work belongs to. A mutation that changes the account from its callbacks moves on with it.
  package var session: Session {
    call.session.isCurrent ? call.session : engine.read { $0.jobs.mayWrite(call) ? $0.jobs.session : call.session }
  }

  /// Who wants the call at this moment.
  package var priority: Priority {
    guard let fetch = call.job as? Fetch else { return call is MutationCall ? .mutation : .wanted }
    return engine.read { _ in fetch.entry.isActive || !fetch.waiters.isEmpty ? .wanted : .background }
  }

  /// Called when ``priority`` may have risen.
  package var onPriorityRise: (@Sendable () -> Void)? {
    get { call.onPriorityRise }
    set { call.onPriorityRise = newValue }
  }

  /// The bytes that were encoded as this durable mutation was submitted. Nil unless `key` is that mutation's own.
  package func payload<Key: MutationKey>(for key: Key) async -> Data? {
    guard let mutation = (call as? MutationCall)?.mutation, mutation.plan.key as? Key == key else { return nil }
    return try? await mutation.payload?.outcomeIgnoringCancellation().get()
  }

  /// The cached value or page that `key` is being run to replace, with the validator recorded for it.
  package func cached<Value>(_ type: Value.Type, for key: some QueryIdentity) -> (value: Value, validator: String)? {
    guard let cached = fetchCall(of: key)?.cached, let value = cached.value as? Value
    else { return nil }
    return (value, cached.validator)
  }

  /// Records the validator of what `key` is about to return, and whether that is the cached value itself.
  package func record(validator: String?, isUnchanged: Bool, for key: some QueryIdentity) {
    fetchCall(of: key)?.record(validator: validator, isUnchanged: isUnchanged)
  }

  /// Lets the batch that is being gathered go without waiting any longer for this try.
  package func releaseBatch() { (call as? FetchCall)?.batchArrival?.resolve(.success(())) }

  /// Makes this try the fetch's last.
  package func forgoRetries() {
    guard let fetch = call.job as? Fetch else { return }
    engine.transition { _ in fetch.mayRetry = false }
  }

  /// A key may also be run from inside another's fetcher, whose cached value is none of its business.
  private func fetchCall(of key: some QueryIdentity) -> FetchCall? {
    guard let call = call as? FetchCall else { return nil }
    return key.isSameKey(as: call.key) || engine.ids.resolving(.equality) { key.isSameKey(as: call.key) } ? call : nil
  }
}
