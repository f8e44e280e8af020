import QueryCore

/// Whom a request is sent for. It does not hold the client, so that releasing the client ends the transfer.
struct Caller: Sendable {
  let time: any TimeSource
  let queue: RequestQueue
  private let context: QueryContext? = QueryContext.current

  init(_ client: QueryClient) {
    time = client.environment.time
    queue = client.attachment(RequestQueue.self) ?? client.setAttachment(RequestQueue(time: time), replaces: false)
  }

  var priority: RequestQueue.Priority { context?.idempotencyKey == nil ? .wanted : .mutation }
}
