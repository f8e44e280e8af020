import Foundation
import QueryPersistence

/// An unfinished mutation, or one in the outbox, as the inspector shows it.
package struct MutationRow: Identifiable, Sendable {
  package let id: UUID
  package let title: String
  package let status: String
  /// What an unfinished mutation waits for.
  package let wait: String?
  package let age: String
  /// Its parameter, or for one in the outbox, what went wrong or what it waits for.
  package let note: String?
  package let canRetry: Bool

  init(_ mutation: PendingMutation, now: Date) {
    id = mutation.id
    title = QueryLogDetails.all.describe(mutation)
    let failures = mutation.failureCount > 0 ? Wording.count(mutation.failureCount, "failure") : nil
    // The library's own scope for the outbox is not one that the app named.
    let scope = mutation.scope.name.flatMap { $0.hasPrefix("SwiftUIQuery.") ? nil : "scope \($0)" }
    status = [mutation.isPaused ? "waiting" : "sending", failures, scope].compactMap { $0 }.joined(separator: ", ")
    wait =
      switch mutation.wait {
      case .creates(let creates):
        "an id from " + creates.map { "\($0.name) #\($0.mutationID.uuidString.prefix(4))" }.joined(separator: " and ")
      case .turn: "its turn"
      case .network: "the network"
      case .retry: "its next try"
      case nil: nil
      }
    age = Wording.age(of: mutation.submittedAt, at: now)
    note = Wording.briefData(mutation.parameter)
    canRetry = false
  }

  init(_ item: OutboxItem, now: Date) {
    id = item.id
    title = "\(item.name) #\(item.id.uuidString.prefix(4))"
    status = item.status.description
    wait = nil
    age = Wording.age(of: item.submittedAt, at: now)
    note = item.reason.map(Wording.brief)
    canRetry = item.status == .failed
  }
}
