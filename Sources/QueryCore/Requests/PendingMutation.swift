import Foundation

/// A read-only view of one submitted mutation at one moment.
public struct PendingMutation: Sendable, Identifiable {
  /// Names this submission. It is also its idempotency key.
  public let id: UUID
  /// The mutation's key, or nil for a closure.
  public let key: (any MutationKey)?
  /// The queue that it is in.
  public let scope: MutationScope
  /// The `meta` of its options.
  public let meta: QueryMeta?
  /// When it was submitted.
  public let submittedAt: Date
  /// Whether it waits for the network, for its turn, or for a create.
  public let isPaused: Bool
  /// How many of its tries failed.
  public let failureCount: Int

  /// The bytes that every try of a durable mutation sends, if its key has such. They are encoded just after it is
  /// submitted, and are nil if that fails.
  package let payload: Promise<Data?>?
  /// Nil unless it is durable.
  package var files: (any MutationFiles)?

  /// Nil if it holds no local id.
  package let localIDs: LocalIDUse?
  /// Nil while it is being saved or sent.
  package internal(set) var wait: MutationWait?

  private let boxedParameter: AnyValue

  /// The ``id`` of each create that has yet to resolve a local ``ServerID`` which this mutation holds.
  public var waitingFor: [UUID] { wait?.creates.map(\.mutationID) ?? [] }

  /// What the call passed.
  public var parameter: any Sendable { boxedParameter.base }

  init(id: UUID, plan: MutationPlan, submittedAt: Date, isPaused: Bool, failureCount: Int, payload: Promise<Data?>?) {
    self.id = id
    self.key = plan.key
    self.scope = plan.scope
    self.meta = plan.options.meta
    self.submittedAt = submittedAt
    self.isPaused = isPaused
    self.failureCount = failureCount
    self.payload = payload
    self.boxedParameter = plan.parameter
    self.localIDs = plan.localIDs
  }

  /// What the call passed, if the mutation's key is of that type.
  public func parameter<Key: MutationKey>(of type: Key.Type) -> Key.Parameter? {
    key is Key ? .some(boxedParameter.open(Key.Parameter.self)) : nil
  }
}

/// Picks mutations out of those that have not finished.
public struct MutationFilter: Sendable {
  /// Every one.
  public static var all: Self { Self { _ in true } }

  /// Those of a key.
  public static func key<Key: MutationKey>(_ key: Key) -> Self { Self { $0.key as? Key == key } }

  /// Those whose keys are of one type and whose parameters, if a condition is given, satisfy it.
  public static func type<Key: MutationKey>(
    _ type: Key.Type, where: (@Sendable (Key.Parameter) -> Bool)? = nil
  ) -> Self {
    Self { $0.parameter(of: type).map { `where`?($0) ?? true } ?? false }
  }

  /// Those of a scope.
  public static func scope(_ scope: MutationScope) -> Self {
    Self { mutation in
      guard mutation.scope.name != scope.name, let ids = ResolvedIDs.scope?.ids else {
        return mutation.scope.name == scope.name
      }
      return mutation.scope.name.map(ids.translated(name:)) == scope.name.map(ids.translated(name:))
    }
  }

  /// Those that satisfy a condition.
  public static func `where`(_ isIncluded: @escaping @Sendable (PendingMutation) -> Bool) -> Self {
    Self(matches: isIncluded)
  }

  private let matches: @Sendable (PendingMutation) -> Bool

  /// It takes a resolved id and the server's for one. Calls app code.
  func picks(from mutations: [PendingMutation], ids: ResolvedIDs) -> [PendingMutation] {
    ids.isEmpty ? mutations.filter(matches) : ids.resolving(.equality) { mutations.filter(matches) }
  }
}
