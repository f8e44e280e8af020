/// Carries a request to the server and brings back the whole reply.
///
/// A transport follows redirects without taking credentials to another origin, never answers from a cache, and stops
/// the transfer when its task is cancelled or the reply passes the request's `maxResponseSize`.
public protocol HTTPTransport: Sendable {
  /// Returns the reply, whatever its status. A `URLError` that it throws becomes an `HTTPError`.
  func send(_ request: HTTPRequest) async throws -> HTTPResponse

  /// Passes the reply to `writer` as it arrives, whatever its status, and returns at its end.
  ///
  /// It serves server-sent events and downloads. `maxResponseSize` does not limit such a reply as a whole.
  func stream(_ request: HTTPRequest, to writer: HTTPStreamWriter) async throws

  /// Whether it sends a request's `bodyFile` from disk. Otherwise it is given every body in memory.
  var sendsBodyFiles: Bool { get }
}

extension HTTPTransport {
  /// Takes a download whole from ``send(_:)``. For events, it throws an `HTTPError` which says that it cannot stream.
  public func stream(_ request: HTTPRequest, to writer: HTTPStreamWriter) async throws {
    guard writer.sink.isForEvents else { return try await download(request, to: writer) }
    throw HTTPError(
      .invalidRequest, "\(Self.self) cannot stream a reply, which server-sent events need. Give it stream(_:to:).")
  }

  /// False.
  public var sendsBodyFiles: Bool { false }

  func download(_ request: HTTPRequest, to writer: HTTPStreamWriter) async throws {
    var unlimited = request
    unlimited.maxResponseSize = .max
    writer.begin(try await send(unlimited))
  }
}
