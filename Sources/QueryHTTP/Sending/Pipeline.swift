import Foundation
import QueryCore

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// What becomes of the body of a successful reply.
enum ReplyDelivery: Sendable {
  case whole
  case events
  case file(Download)

  /// The `Accept` field, in place of the client's.
  var acceptedType: String? {
    switch self {
    case .whole: nil
    case .events: "text/event-stream"
    case .file: "*/*"
    }
  }

  var isEvents: Bool { if case .events = self { true } else { false } }
}

/// The way of one try's requests: through the middleware, authentication and the queue, to the transport.
struct Pipeline: Sendable {
  /// What went over the wire, which middleware may have changed on either way.
  struct Record {
    /// The last request that got a reply.
    var request: HTTPRequest?
    var redirect: Redirect?
    var secrets: Secrets = Secrets()
    /// The rest of that reply, if it is an event stream. Middleware sees only its head.
    var stream: ReplyStream?
  }

  let caller: Caller
  let configuration: HTTPConfiguration
  let decoder: JSONDecoder
  let usesAuthentication: Bool
  let isLongPoll: Bool
  let delivery: ReplyDelivery
  /// The validator that made the request conditional. Only the finished request shows whether it holds.
  var validator: Validator?

  private let recorded: Locked<Record> = Locked(Record())

  init(for endpoint: some HTTPEndpoint, caller: Caller, configuration: HTTPConfiguration, delivery: ReplyDelivery) {
    self.delivery = delivery
    self.caller = caller
    self.configuration = configuration
    decoder = endpoint.decoder
    usesAuthentication = endpoint.usesAuthentication
    isLongPoll = endpoint.isLongPoll
  }

  var record: Record { recorded.withLock { $0 } }

  /// Hands over the open stream, so that its transfer ends with its reader.
  func takeStream() -> ReplyStream? { recorded.exchange(\.stream, with: nil) }

  func send(_ request: HTTPRequest) async throws -> HTTPResponse {
    let innermost: HTTPMiddleware.Next = { try await authenticate($0) }
    let response = try await configuration.middleware.reversed().reduce(innermost) { $1.wrapping($0) }(request)
    return completed(response, to: request)
  }

  private func authenticate(_ request: HTTPRequest) async throws -> HTTPResponse {
    guard usesAuthentication, let authentication = configuration.authentication, configuration.trusts(request.url)
    else { return try await enqueue(request) }
    return try await authentication.send(request, through: self)
  }

  func enqueue(_ request: HTTPRequest) async throws -> HTTPResponse {
    try await withSlot(for: request) { try await transmit(request) }
  }

  /// A slot is held for the transfer alone, so requests that wait for a refresh keep no other from being sent.
  func withSlot(for request: HTTPRequest, _ send: () async throws -> HTTPResponse) async throws -> HTTPResponse {
    // A refresh may send its key through the client, and then only this tells that key from others.
    let mayBeRefresh = !usesAuthentication && configuration.authentication?.isRefreshing == true
    guard !isLongPoll, !delivery.isEvents, !mayBeRefresh, let origin = Origin(request.url) else {
      return try await send()
    }
    return try await caller.queue.withSlot(at: origin, limit: configuration.maxRequestsPerOrigin, for: caller, send)
  }

  /// The checks that hold for every transport. They come last, to cover what middleware and tokens add.
  func transmit(_ finished: HTTPRequest) async throws -> HTTPResponse {
    try finished.validate()
    var request = finished
    if validator?.holds(for: request) == false { request.setConditions(from: nil) }
    recorded.withLock { record in
      record.secrets.insert(from: request.headers)
      if let token = configuration.authentication?.token(in: request) { record.secrets.insert(token) }
    }
    try await caller.confirmAccount()
    let response: HTTPResponse
    do {
      response = completed(try await transfer(request), to: request)
    } catch {
      // URLSession and Alamofire each have an error of their own for cancellation.
      try Task.checkCancellation()
      throw (error as? URLError).map { HTTPError.connection($0) } ?? error
    }
    guard response.body.count <= request.maxResponseSize else {
      throw HTTPError.tooLarge(limit: request.maxResponseSize)
    }
    recorded.withLock { record in
      record.request = request
      record.redirect = Redirect(from: request, to: response)
    }
    return response.status < 400 ? response : record.secrets.hidden(in: response)
  }

  private func transfer(_ request: HTTPRequest) async throws -> HTTPResponse {
    let request = configuration.transport.sendsBodyFiles ? request : try request.withBodyInMemory()
    return switch delivery {
    case .whole: try await configuration.transport.send(request)
    case .events: try await openStream(request)
    case .file(let download): try await download.transfer(request, over: configuration.transport)
    }
  }

  private func openStream(_ request: HTTPRequest) async throws -> HTTPResponse {
    takeStream()?.cancel()
    let stream = try ReplyStream(request, over: configuration.transport)
    let response = try await stream.response()
    if response.isSuccess && response.isEventStream { recorded.exchange(\.stream, with: stream) }
    return response
  }

  private func completed(_ response: HTTPResponse, to request: HTTPRequest) -> HTTPResponse {
    var response = response
    response.url = response.url ?? request.url
    response.decoder = decoder
    return response
  }
}
