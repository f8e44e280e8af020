import Foundation

/// What a fetcher or a mutation can know of the call that it is running in.
///
/// ```swift
/// func run(parameter: Photo) async throws -> Receipt {
///   try await uploader.send(parameter, idempotencyKey: QueryContext.current?.idempotencyKey)
/// }
/// ```
public final class QueryContext: Sendable {
  /// The context of the fetcher, mutation or mutation callback that the current task belongs to.
  public static var current: QueryContext? { storage }

  @TaskLocal static var storage: QueryContext?

  /// The number of this try, from 1.
  public let attempt: Int

  /// The `meta` of the query or mutation.
  public let meta: QueryMeta?

  let engine: Engine
  let job: Job

  init(engine: Engine, job: Job, attempt: Int, meta: QueryMeta?) {
    self.engine = engine
    self.job = job
    self.attempt = attempt
    self.meta = meta
  }

  /// The client that made the call, unless it has been released.
  public var client: QueryClient? { engine.read { $0.owner }?.client }

  /// For a mutation, a value that is the same in each of its tries, and after a relaunch. Nil in a fetcher.
  public var idempotencyKey: UUID? { (job as? Mutation)?.id }

  /// Reports how much of a mutation is done, from 0 to 1, to its observer. It does nothing in a fetcher.
  public func reportProgress(_ fraction: Double) {
    guard let mutation: Mutation = job as? Mutation, !fraction.isNaN else { return }
    engine.transition { $0.setProgress(min(max(fraction, 0), 1), of: mutation) }
  }
}

// MARK: Conditional requests

extension QueryContext {
  /// An exchange between a loader and a key's `run()` about one value or page.
  final class Revalidation: Sendable {
    let cached: (any Sendable)?
    let validator: String?
    let isUnchanged: Bool

    init(cached: (any Sendable)? = nil, validator: String?, isUnchanged: Bool = false) {
      self.cached = cached
      self.validator = validator
      self.isUnchanged = isUnchanged
    }
  }

  /// The cached value or page that `key` is being run to replace, with the validator recorded for it.
  package func cached<Value>(_ type: Value.Type, for key: some QueryIdentity) -> (value: Value, validator: String)? {
    guard let fetch: Fetch = fetch(of: key), let offer: Revalidation = engine.read({ _ in fetch.offer }),
      let value: Value = offer.cached as? Value, let validator: String = offer.validator
    else { return nil }
    return (value, validator)
  }

  /// Records the validator of what `key` is about to return, and whether that is the cached value itself.
  package func record(validator: String?, isUnchanged: Bool, for key: some QueryIdentity) {
    guard let fetch: Fetch = fetch(of: key) else { return }
    engine.read { _ in fetch.reply = Revalidation(validator: validator, isUnchanged: isUnchanged) }
  }

  func offer(_ cached: any Sendable, validator: String) {
    guard let fetch: Fetch = job as? Fetch else { return }
    engine.read { _ in fetch.offer = Revalidation(cached: cached, validator: validator) }
  }

  /// What the key recorded. It leaves the exchange empty for the next page or try.
  func takeRevalidation() -> Revalidation? {
    guard let fetch: Fetch = job as? Fetch else { return nil }
    return engine.read { _ in (offer: fetch.offer.take(), reply: fetch.reply.take()) }.reply
  }

  /// A key may also be run from inside another's fetcher, whose cached value is none of its business.
  private func fetch(of key: some QueryIdentity) -> Fetch? {
    guard let fetch: Fetch = job as? Fetch, key.isSameKey(as: fetch.entry.key) else { return nil }
    return fetch
  }
}
