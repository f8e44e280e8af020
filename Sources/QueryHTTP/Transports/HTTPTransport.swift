/// Carries a request to the server and brings back the whole reply.
///
/// A transport follows redirects without taking credentials to another origin, never answers from a cache, and stops
/// the transfer when its task is cancelled or the reply passes the request's `maxResponseSize`.
public protocol HTTPTransport: Sendable {
  /// Returns the reply, whatever its status. A `URLError` that it throws becomes an `HTTPError`.
  func send(_ request: HTTPRequest) async throws -> HTTPResponse
}
