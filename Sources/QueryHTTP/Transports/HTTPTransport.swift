/// Carries a request to the server and brings back the whole reply.
///
/// A transport follows redirects without taking credentials to another origin, never answers from a cache, and stops
/// the transfer when its task is cancelled or the reply passes the request's `maxResponseSize`.
public protocol HTTPTransport: Sendable {
  /// Returns the reply, whatever its status. A `URLError` that it throws becomes an `HTTPError`.
  func send(_ request: HTTPRequest) async throws -> HTTPResponse

  /// Passes the reply to `writer` as it arrives, whatever its status, and returns at its end.
  ///
  /// It is needed only for server-sent events. `maxResponseSize` does not limit such a reply as a whole.
  func stream(_ request: HTTPRequest, to writer: HTTPStreamWriter) async throws
}

extension HTTPTransport {
  /// Throws an `HTTPError` which says that this transport cannot stream.
  public func stream(_ request: HTTPRequest, to writer: HTTPStreamWriter) async throws {
    throw HTTPError(
      .invalidRequest, "\(Self.self) cannot stream a reply, which server-sent events need. Give it stream(_:to:).")
  }
}
