import Foundation

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// The default transport, over a `URLSession` of its own.
public final class URLSessionTransport: HTTPTransport {
  /// Serves every client that names no transport, so that they share connections.
  static let shared: URLSessionTransport = URLSessionTransport()

  private static let maxRedirects: Int = 20

  private let session: URLSession
  private let transfers: Transfers = Transfers()
  private let additionalHeaders: HTTPHeaders

  /// A transport with a copy of `configuration`, whose `urlCache` it does not use.
  ///
  /// The ephemeral configuration keeps cookies in memory. Pass `.default` to use the app's shared cookie storage.
  /// Background configurations are not supported.
  public init(configuration: URLSessionConfiguration = .ephemeral) {
    let own = configuration.copy() as? URLSessionConfiguration ?? configuration
    // The session would add these to every hop of a redirect, whatever its origin.
    additionalHeaders = HTTPHeaders(foundation: own.httpAdditionalHeaders ?? [:])
    own.httpAdditionalHeaders = nil
    own.urlCache = nil
    session = URLSession(configuration: own, delegate: transfers, delegateQueue: nil)
  }

  deinit { session.finishTasksAndInvalidate() }

  /// Sends the request, and follows up to 20 redirects.
  public func send(_ request: HTTPRequest) async throws -> HTTPResponse {
    var hop = request
    hop.headers = additionalHeaders
    hop.headers.merge(request.headers)
    // Left to itself, URLSession takes custom headers to any origin, and on Linux loses the body of a 307.
    for _ in 0...Self.maxRedirects {
      let response = try await transfers.perform(hop, in: session)
      guard let next = try hop.redirected(by: response) else { return response }
      hop = next
    }
    throw HTTPError.tooManyRedirects
  }
}
