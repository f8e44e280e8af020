import Foundation

/// A change to the server, declared once with what it means for the cache.
///
/// ```swift
/// struct Like: MutationKey {
///   func run(parameter id: Int) async throws -> Book { try await API.like(id) }
///   func optimisticUpdate(for id: Int, in cache: inout OptimisticEdits) {
///     cache.editRow(Book.self, id: id) { $0.likes += 1 }
///   }
/// }
/// ```
///
/// A mutation belongs to the client: it finishes, and its effects run once, whatever becomes of the view. Its
/// callbacks run off the main actor, and reach the client through ``QueryContext``.
public protocol MutationKey: Hashable, Sendable {
  /// What each call passes.
  associatedtype Parameter: Sendable
  /// What the server replies.
  associatedtype Result: Sendable

  /// Sends the change, off the main actor.
  func run(parameter: Parameter) async throws -> Result

  /// The number of retries after the first try. By default none.
  var retryLimit: Int { get }

  /// A constant wait between tries. By default it doubles from one second.
  var retryDelay: Duration { get }

  /// Further options. They come before ``retryLimit`` and ``retryDelay``.
  var mutationOptions: MutationOptions { get }

  /// Mutations of one scope are sent one at a time, in order.
  func scope(for parameter: Parameter) -> MutationScope

  /// Edits shown over the server's data until the mutation fails or fresher data arrives.
  func optimisticUpdate(for parameter: Parameter, in cache: inout OptimisticEdits)

  /// Writes the server's reply into the cache, which spares those entries a refetch.
  func write(_ result: Result, for parameter: Parameter, to cache: inout CacheWrites)

  /// What success makes stale, beyond the edited entries.
  func invalidates(for parameter: Parameter) -> [QueryFilter]

  /// Asks the server whether an earlier try, whose reply never came, was applied after all.
  ///
  /// It is called before any try that follows a timeout, a lost connection or a kill. A result ends the mutation as a
  /// success, nil sends it again, and an error fails that try. A server that honours idempotency keys does not need it.
  func alreadyApplied(_ parameter: Parameter) async throws -> Result?

  /// For the library's own use: encodes what every try of a durable mutation must send, byte for byte.
  func _payloadEncoder(for parameter: Parameter) -> (@Sendable () async throws -> Data)?

  /// Called just before the first try. Throwing fails that try, and it is called again before a retry.
  func onMutate(parameter: Parameter) async throws

  /// Called after the cache has taken in a success.
  func onSuccess(_ result: Result, parameter: Parameter) async

  /// Called after a final failure, when the edits have gone.
  func onError(_ error: any Error, parameter: Parameter) async

  /// Called after ``onSuccess(_:parameter:)`` or ``onError(_:parameter:)``.
  func onSettled(_ outcome: Swift.Result<Result, any Error>, parameter: Parameter) async
}

extension MutationKey {
  /// A negative marker for "not declared".
  public var retryLimit: Int { .undeclared }
  /// A negative marker for "not declared".
  public var retryDelay: Duration { .undeclared }
  /// Nothing is set.
  public var mutationOptions: MutationOptions { .default }
  /// No scope.
  public func scope(for parameter: Parameter) -> MutationScope { .unordered }
  /// No edits.
  public func optimisticUpdate(for parameter: Parameter, in cache: inout OptimisticEdits) {}
  /// Writes nothing.
  public func write(_ result: Result, for parameter: Parameter, to cache: inout CacheWrites) {}
  /// Nothing more.
  public func invalidates(for parameter: Parameter) -> [QueryFilter] { [] }
  /// Nil, so the mutation is sent again.
  public func alreadyApplied(_ parameter: Parameter) async throws -> Result? { nil }
  /// There is no payload.
  public func _payloadEncoder(for parameter: Parameter) -> (@Sendable () async throws -> Data)? { nil }
  /// Does nothing.
  public func onMutate(parameter: Parameter) async throws {}
  /// Does nothing.
  public func onSuccess(_ result: Result, parameter: Parameter) async {}
  /// Does nothing.
  public func onError(_ error: any Error, parameter: Parameter) async {}
  /// Does nothing.
  public func onSettled(_ outcome: Swift.Result<Result, any Error>, parameter: Parameter) async {}
}
