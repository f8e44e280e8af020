/// A mutation that creates something which the server gives an id.
///
/// ```swift
/// struct Publish: CreatingMutationKey {
///   func run(parameter draft: Post) async throws -> Post { try await API.publish(draft.text) }
///   func optimisticUpdate(for draft: Post, in cache: inout OptimisticEdits) {
///     cache.insertRow(draft, into: .key(Timeline()), at: .start)
///   }
/// }
/// ```
///
/// Give the parameter a ``ServerID/local()`` id. The success resolves that to the id of the result. Until then, mutations
/// and queries that hold the local id wait. They fail unsent if this fails, and are discarded if this is.
public protocol CreatingMutationKey: MutationKey
where Parameter: Identifiable, Result: Identifiable, Parameter.ID: AnyServerID, Result.ID == Parameter.ID {}

extension CreatingMutationKey {
  static var resultType: Any.Type { Result.self }

  func localID(of parameter: Any) -> LocalID? { ((parameter as? Parameter)?.id as? any ResolvableID)?.localID }

  func id(ofResult result: AnyValue) -> (any ResolvableID)? { result.open(Result.self).id as? any ResolvableID }
}
