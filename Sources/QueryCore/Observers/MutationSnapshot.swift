import Foundation

/// The state of an observer's latest mutation at one moment.
public struct MutationSnapshot<Parameter: Sendable, Value: Sendable>: Sendable {
  let state: MutationState?

  /// The state to switch over. A cancelled mutation leaves it idle.
  public var phase: QueryPhase<Value> {
    switch state?.outcome {
    case .success(let value): .success(value.open(Value.self))
    case .failure(let error): .error(error)
    case nil: state?.isPending == true ? .pending : .idle
    }
  }

  /// The server's reply.
  public var data: Value? { state?.result?.open(Value.self) }
  /// Why the mutation failed.
  public var error: (any Error)? { state?.error }
  /// The latest call's id, which is also its idempotency key and the id of its item in the outbox.
  public var mutationID: UUID? { state?.id }
  /// What the latest call passed.
  public var parameter: Parameter? { state?.parameter.open(Parameter.self) }
  /// The mutation has been submitted and has not finished.
  public var isPending: Bool { state?.isPending ?? false }
  /// It waits for the network, or for its turn.
  public var isPaused: Bool { state?.isPaused ?? false }
  /// It succeeded.
  public var isSuccess: Bool { state?.result != nil }
  /// It failed for good.
  public var isError: Bool { state?.error != nil }
  /// How many of its tries failed.
  public var failureCount: Int { state?.failureCount ?? 0 }
  /// What its latest failed try threw, even while retries remain.
  public var failureReason: (any Error)? { state?.failureReason }
  /// How much of the current try is done, from 0 to 1, if it reports that through ``QueryContext``.
  public var progress: Double? { state?.progress }
  /// The reply in the making that the mutation has reported through ``QueryContext``. It is nil again at a retry or a
  /// success, and stays after a final failure.
  public var partialData: Value? { state?.partial.flatMap { $0.base as? Value } }
}

extension MutationState {
  fileprivate var result: AnyValue? { try? outcome?.get() }

  fileprivate var error: (any Error)? { outcome?.error }

  static func changes(from old: MutationState?, to new: MutationState?) -> Properties {
    let isAnother = old?.id != new?.id
    var changes: Properties = []
    changes.insert(.parameter, if: isAnother)
    changes.insert([.data, .phase], if: old?.result !== new?.result)
    changes.insert([.error, .phase], if: old?.error == nil ? new?.error != nil : isAnother)
    changes.insert([.isPending, .phase], if: old?.isPending ?? false != new?.isPending ?? false)
    changes.insert(.isPaused, if: old?.isPaused ?? false != new?.isPaused ?? false)
    changes.insert(.failures, if: old?.failureCount ?? 0 != new?.failureCount ?? 0)
    changes.insert(.progress, if: old?.progress != new?.progress)
    changes.insert(.partialData, if: old?.partial !== new?.partial)
    return changes
  }
}
