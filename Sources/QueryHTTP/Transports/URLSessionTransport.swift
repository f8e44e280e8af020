import Foundation

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// A transport over a `URLSession` of its own. Its cookies last as long as it does, whatever the account.
public final class URLSessionTransport: HTTPTransport {
  private static let maxRedirects: Int = 20

  private let session: URLSession
  private let transfers: Transfers = Transfers()
  private let additionalHeaders: HTTPHeaders
  #if canImport(FoundationNetworking)
    private let cookies: HTTPCookieStorage?
  #endif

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
    // The client's queue sets the limit. The session's own would keep a wanted request behind long polls.
    if own.httpMaximumConnectionsPerHost == URLSessionConfiguration.ephemeral.httpMaximumConnectionsPerHost {
      own.httpMaximumConnectionsPerHost = 64
    }
    #if canImport(FoundationNetworking)
      cookies = own.httpShouldSetCookies ? own.httpCookieStorage : nil
      own.httpShouldSetCookies = false
      let queue: OperationQueue? = LinuxDelegateQueue()
    #else
      let queue: OperationQueue? = nil
    #endif
    session = URLSession(configuration: own, delegate: transfers, delegateQueue: queue)
  }

  deinit { session.finishTasksAndInvalidate() }

  /// True.
  public var sendsBodyFiles: Bool { true }

  /// Sends the request, and follows up to 20 redirects.
  public func send(_ request: HTTPRequest) async throws -> HTTPResponse { try await send(request, streamingTo: nil) }

  /// Streams the reply, after up to 20 redirects.
  public func stream(_ request: HTTPRequest, to writer: HTTPStreamWriter) async throws {
    // Only a success is passed on as it arrives, as anything else may be a redirect.
    writer.begin(try await send(request, streamingTo: writer))
  }

  private func send(_ request: HTTPRequest, streamingTo writer: HTTPStreamWriter?) async throws -> HTTPResponse {
    var hop = request
    hop.headers = additionalHeaders
    hop.headers.merge(request.headers)
    var turnedIntoGetBy: Int?
    // Left to itself, URLSession takes custom headers to any origin, and on Linux loses the body of a 307.
    for _ in 0...Self.maxRedirects {
      var response: HTTPResponse
      do {
        var writer = writer
        writer?.turnedIntoGetBy = turnedIntoGetBy
        response = try await perform(hop, streamingTo: writer)
      } catch let error as URLError where turnedIntoGetBy != nil {
        throw HTTPError.connection(error, afterAnswer: true)
      }
      response.turnedIntoGetBy = turnedIntoGetBy
      guard let next = try hop.redirected(by: response) else { return response }
      if next.method != hop.method { turnedIntoGetBy = response.status }
      hop = next
    }
    throw HTTPError.tooManyRedirects
  }

  private func perform(_ request: HTTPRequest, streamingTo writer: HTTPStreamWriter?) async throws -> HTTPResponse {
    #if canImport(FoundationNetworking)
      var request = request
      request.headers.setIfAbsent("Cookie", to: cookies?.field(for: request.url))
    #endif
    return try await transfers.perform(request, in: session, streamingTo: writer)
  }
}
