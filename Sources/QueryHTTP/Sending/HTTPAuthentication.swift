/// Adds a token to requests, and refreshes it when the server answers 401.
///
/// Requests that are rejected together share one refresh, and each is sent once more. The app keeps the token;
/// the library only asks for it.
public struct HTTPAuthentication: Sendable {
  private let header: String
  private let prefix: String
  private let refresher: TokenRefresher

  /// Sends the token in a header field.
  ///
  /// - Parameters:
  ///   - header: The name of the field.
  ///   - prefix: What stands before the token in it.
  ///   - token: Returns the current token, or nil if there is none.
  ///   - refresh: Obtains a new token and stores it where `token` finds it. A key that it sends must have
  ///     `usesAuthentication` false. Any error but a network failure or a passing server fault is a refusal.
  ///   - onRefused: Called once for a refusal. No refresh is tried again until `token` returns a new token.
  public init(
    header: String = "Authorization", prefix: String = "Bearer ",
    token: @escaping @Sendable () async throws -> String?,
    refresh: @escaping @Sendable () async throws -> Void,
    onRefused: @escaping @MainActor @Sendable (any Error) -> Void = { _ in }
  ) {
    self.header = header
    self.prefix = prefix
    refresher = TokenRefresher(token: token, refresh: refresh, onRefused: onRefused)
  }

  func send(_ request: HTTPRequest, next: HTTPMiddleware.Next) async throws -> HTTPResponse {
    guard request.headers[header] == nil else { return try await next(request) }
    let ticket = try await refresher.ticket()
    let response = try await next(authorized(request, ticket.token))
    // After a redirect to another origin, the one who answers never saw the token.
    guard response.status == 401, Origin(response.url ?? request.url) == Origin(request.url) else { return response }
    switch try await refresher.recover(from: ticket, within: request.boundedTimeout) {
    case .refreshed:
      return try await next(authorized(request, try await refresher.ticket().token))
    case .failed(let error):
      throw error
    case .refused:
      // The app's error goes to `onRefused` alone, as it may hold the refresh token.
      throw HTTPError(
        .authenticationRefused, "The session has expired, and renewing it was refused.", response: response)
    }
  }

  private func authorized(_ request: HTTPRequest, _ token: String?) -> HTTPRequest {
    var request = request
    request.headers[header] = token.map { prefix + $0 }
    return request
  }
}
