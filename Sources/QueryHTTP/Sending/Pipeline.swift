import Foundation

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

extension HTTPConfiguration {
  /// Sends a request through the middleware, then authentication, then the transport.
  func send(_ request: HTTPRequest, authenticated: Bool) async throws -> HTTPResponse {
    let innermost: HTTPMiddleware.Next = { request in
      guard authenticated, let authentication, trusts(request.url) else { return try await transmit(request) }
      return try await authentication.send(request) { try await transmit($0) }
    }
    return try await middleware.reversed().reduce(innermost) { next, step in step.wrapping(next) }(request)
  }

  /// The checks that hold for every transport. They come last, to cover what middleware and tokens add.
  private func transmit(_ request: HTTPRequest) async throws -> HTTPResponse {
    try request.validate()
    var response: HTTPResponse
    do {
      response = try await transport.send(request)
    } catch {
      // URLSession and Alamofire each have an error of their own for cancellation.
      try Task.checkCancellation()
      throw (error as? URLError).map { HTTPError.connection($0) } ?? error
    }
    guard response.body.count <= request.maxResponseSize else {
      throw HTTPError.tooLarge(limit: request.maxResponseSize)
    }
    response.url = response.url ?? request.url
    return response.status < 400 ? response : response.hidingCredentials(of: request)
  }
}
