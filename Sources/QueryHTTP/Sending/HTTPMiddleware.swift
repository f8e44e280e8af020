/// A step around every request, which may change it, change the reply, or answer by itself.
///
///     let tracing = HTTPMiddleware { request, next in
///       var request = request
///       request.headers["X-Request-ID"] = UUID().uuidString
///       return try await next(request)
///     }
///
/// Of an event stream or a download it sees the status and the header fields, and an empty body.
public struct HTTPMiddleware: Sendable {
  /// Sends a request through the remaining steps, and returns the reply whatever its status.
  public typealias Next = @Sendable (HTTPRequest) async throws -> HTTPResponse

  private let intercept: @Sendable (HTTPRequest, Next) async throws -> HTTPResponse

  /// A step that runs `intercept` once for each attempt.
  public init(_ intercept: @escaping @Sendable (_ request: HTTPRequest, _ next: Next) async throws -> HTTPResponse) {
    self.intercept = intercept
  }

  func wrapping(_ next: @escaping Next) -> Next { { try await intercept($0, next) } }
}
