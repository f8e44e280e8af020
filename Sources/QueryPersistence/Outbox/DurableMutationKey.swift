import QueryCore

/// A mutation that is written to disk before it is sent, and sent again after a relaunch until the server answers.
///
/// ```swift
/// struct AddComment: DurableMutationKey {
///   static let persistentName: String = "add-comment"
///   var retryLimit: Int { 5 }
///   func scope(for text: String) -> MutationScope { "comments" }
///   func run(parameter text: String) async throws { try await API.addComment(text) }
/// }
///
/// client.persist(mutations: [AddComment.self])
/// ```
///
/// The app can be killed after the server has applied it, so the server must apply each `idempotencyKey` of
/// `QueryContext` once. HTTP keys send that as `Idempotency-Key`. On a client without a store it is an ordinary
/// mutation.
public protocol DurableMutationKey: MutationKey, Codable where Parameter: Codable {
  /// What the type is called on disk. Give each type its own, and keep it when you rename the type.
  static var persistentName: String { get }
}

extension DurableMutationKey {
  /// One scope for all durable mutations that declare none, so that they reach the server in the order of submission.
  public func scope(for parameter: Parameter) -> MutationScope { "SwiftUIQuery.outbox" }
}
