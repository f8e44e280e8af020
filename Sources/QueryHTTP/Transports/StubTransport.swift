import QueryCore

/// Answers requests from a closure, for tests and previews.
///
///     client.http.transport = StubTransport { request in .json(#"{"id": 1, "title": "Emma"}"#) }
///
/// Middleware, authentication, status checks and decoding run as they do over a network. A file arrives as the request's
/// `body`, and the body of a reply becomes a download's file.
public final class StubTransport: HTTPTransport {
  private let respond: @Sendable (HTTPRequest) async throws -> HTTPResponse
  private let streaming: (@Sendable (HTTPRequest, HTTPStreamWriter) async throws -> Void)?
  private let received: Locked<[HTTPRequest]> = Locked([])

  /// A transport that answers with `respond`. To act out a network failure, throw a `URLError`.
  ///
  /// A request for events gets the whole of that reply at once.
  public init(respond: @escaping @Sendable (HTTPRequest) async throws -> HTTPResponse) {
    self.respond = respond
    streaming = nil
  }

  /// A transport that answers requests for events piece by piece, and others with `respond`.
  ///
  ///     StubTransport { _ in .json("[]") } stream: { _, reply in
  ///       try reply.write("data: Hello\n\n")
  ///       try await test.clock.sleep(for: .seconds(1))
  ///     }
  ///
  /// The reply ends when `stream` returns, and breaks when it throws.
  public init(
    respond: @escaping @Sendable (HTTPRequest) async throws -> HTTPResponse,
    stream: @escaping @Sendable (HTTPRequest, HTTPStreamWriter) async throws -> Void
  ) {
    self.respond = respond
    streaming = stream
  }

  /// Every request so far, oldest first.
  public var requests: [HTTPRequest] { received.withLock { $0 } }

  /// Records the request and answers it.
  public func send(_ request: HTTPRequest) async throws -> HTTPResponse {
    record(request)
    return try await respond(request)
  }

  /// Records the request and streams its answer.
  public func stream(_ request: HTTPRequest, to writer: HTTPStreamWriter) async throws {
    guard writer.sink.isForEvents else { return try await download(request, to: writer) }
    guard let streaming else { return try await writer.begin(send(request)) }
    record(request)
    try await streaming(request, writer)
  }

  private func record(_ request: HTTPRequest) {
    received.withLock { $0.append(request) }
    if request.body != nil { request.onUploadProgress?(1) }
  }
}
