import QueryCore

/// Answers requests from a closure, for tests and previews.
///
///     client.http.transport = StubTransport { request in .json(#"{"id": 1, "title": "Emma"}"#) }
///
/// Middleware, authentication, status checks and decoding run as they do over a network.
public final class StubTransport: HTTPTransport {
  private let respond: @Sendable (HTTPRequest) async throws -> HTTPResponse
  private let received: Locked<[HTTPRequest]> = Locked([])

  /// A transport that answers with `respond`. To act out a network failure, throw a `URLError`.
  public init(respond: @escaping @Sendable (HTTPRequest) async throws -> HTTPResponse) { self.respond = respond }

  /// Every request so far, oldest first.
  public var requests: [HTTPRequest] { received.withLock { $0 } }

  /// Records the request and answers it.
  public func send(_ request: HTTPRequest) async throws -> HTTPResponse {
    received.withLock { $0.append(request) }
    if request.body != nil { request.onUploadProgress?(1) }
    return try await respond(request)
  }
}
