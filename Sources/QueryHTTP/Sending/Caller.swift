import QueryCore

/// Whom a request is sent for. It does not hold the client, so that releasing the client ends the transfer.
struct Caller: Sendable {
  /// Nil if the key's `run()` was called directly.
  let context: QueryContext?
  let session: Session
  let time: any TimeSource
  let queue: RequestQueue
  /// Whether its credentials could turn out to be another account's.
  private let guardsAccount: Bool

  /// The fetch, mutation or other work that the current task belongs to.
  init() throws {
    let client = try QueryClient.requireRunning()
    context = QueryContext.current
    session = context?.session ?? client.session
    time = client.environment.time
    queue = client.attachment(RequestQueue.self) ?? client.setAttachment(RequestQueue(time: time), replaces: false)
    guardsAccount = session.account != nil || (context?.idempotencyKey != nil && client.http.authentication != nil)
  }

  var priority: QueryContext.Priority { context?.priority ?? .wanted }

  /// Throws if the account has changed since the work began. It is called before credentials are read, and after.
  ///
  /// An app changes its token and its account on two lines, in either order, and this thread may run between them.
  /// Once the main actor is free, both have run. So the new account's work cannot read the old token, and the old
  /// account's work stops if it may have read the new one.
  func confirmAccount() async throws {
    if guardsAccount { await MainActor.run {} }
    try Task.checkCancellation()
    guard session.isCurrent else { throw QueryError.cancelled }
  }
}
