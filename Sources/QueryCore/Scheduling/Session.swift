/// One account's time with a client. Work belongs to the session in which it began.
///
/// A session ends when the client's store is closed, replaced or wiped, and not at a plain `clear()`. One that began
/// without a store takes the account of the first store that opens, so what a sign-in leaves in it passes to that account.
package final class Session: Sendable {
  private struct State {
    var account: String?
    var isCurrent: Bool = true
    var attachments: [ObjectIdentifier: any SessionAttachment] = [:]
  }

  private let state: Locked<State>

  init(account: String? = nil) { state = Locked(State(account: account)) }

  package var account: String? { state.withLock { $0.account } }

  /// False from the moment at which it ends.
  package var isCurrent: Bool { state.withLock { $0.isCurrent } }

  /// The session's one value of a type, which is `fresh` if it had none.
  package func attachment<Value: SessionAttachment>(orAdopt fresh: @autoclosure () -> Value) -> Value {
    let id = ObjectIdentifier(Value.self)
    if let known = state.withLock({ $0.attachments[id] }) as? Value { return known }
    let fresh = fresh()
    return state.withLock { state in
      let kept = state.attachments[id] as? Value ?? fresh
      state.attachments[id] = kept
      return kept
    }
  }

  func setAccount(_ account: String?) { state.withLock { $0.account = account } }

  /// Tells the attachments that an account's store was wiped after it had been closed.
  func didWipeClosedStore(of account: String?) {
    for attachment in state.withLock({ $0.attachments.values }) { attachment.didWipeClosedStore(of: account) }
  }

  /// Returns the attachments, which the caller tells outside the engine's lock.
  func end() -> [any SessionAttachment] {
    state.withLock { state in
      state.isCurrent = false
      return Array(state.attachments.values)
    }
  }
}

/// What another module keeps for as long as a session lasts, such as cookies.
package protocol SessionAttachment: Sendable {
  /// `wasWiped` if the account's data is being destroyed, as opposed to kept for its next session.
  func sessionDidEnd(account: String?, wasWiped: Bool)

  func didWipeClosedStore(of account: String?)
}

extension SessionAttachment {
  package func didWipeClosedStore(of account: String?) {}
}
