/// Why an unfinished mutation is not being sent.
package enum MutationWait: Equatable, Sendable {
  /// It holds the local ids of these.
  case creates([CreateStatus])
  /// An earlier mutation of its scope has yet to finish.
  case turn
  case network
  /// A try has failed, and the next is not due yet.
  case retry

  /// Nil for none. They are put in an order that is the same in every launch.
  package init?(for creates: [CreateStatus]) {
    guard !creates.isEmpty else { return nil }
    self = .creates(creates.sorted { $0.mutationID.uuidString < $1.mutationID.uuidString })
  }

  package var creates: [CreateStatus] { if case .creates(let creates) = self { creates } else { [] } }
}
