/// Adds a token to requests, and refreshes it when the server says that it has expired.
///
/// Requests that are rejected together share one refresh, and each is sent once more. The app keeps the token;
/// the library only asks for it.
public struct HTTPAuthentication: Sendable {
  /// Whether a reply means that the token has expired. By default, status 401 does.
  ///
  ///     authentication.isExpired = { $0.status == 401 || $0.headers["X-Error"] == "token_expired" }
  public var isExpired: @Sendable (HTTPResponse) -> Bool = { $0.status == 401 }

  private let header: String
  private let prefix: String
  private let token: @Sendable () async throws -> String?
  private let refresher: TokenRefresher?

  /// Sends the token in a header field, and refreshes it.
  ///
  /// - Parameters:
  ///   - header: The name of the field.
  ///   - prefix: What stands before the token in it.
  ///   - token: Returns the current token, or nil if there is none. `QueryContext.current?.account` says whose.
  ///   - refresh: Obtains a new token and stores it where `token` finds it. A key that it sends must have
  ///     `usesAuthentication` false. Any error but a network failure, a passing server fault or a cancellation is a refusal.
  ///   - onRefused: Called once for a refusal. No refresh is tried again until `token` returns a new token.
  public init(
    header: String = "Authorization", prefix: String = "Bearer ",
    token: @escaping @Sendable () async throws -> String?,
    refresh: @escaping @Sendable () async throws -> Void,
    onRefused: @escaping @MainActor @Sendable (any Error) -> Void = { _ in }
  ) {
    self.header = header
    self.prefix = prefix
    self.token = token
    refresher = TokenRefresher(token: token, refresh: refresh, onRefused: onRefused)
  }

  /// Sends a token that cannot be refreshed, such as an API key. A request that is rejected fails.
  ///
  /// - Parameters:
  ///   - header: The name of the field.
  ///   - prefix: What stands before the token in it.
  ///   - token: Returns the current token, or nil if there is none.
  public init(
    header: String = "Authorization", prefix: String = "Bearer ", token: @escaping @Sendable () async throws -> String?
  ) {
    self.header = header
    self.prefix = prefix
    self.token = token
    refresher = nil
  }

  var isRefreshing: Bool { refresher?.isRefreshing ?? false }

  func token(in request: HTTPRequest) -> Substring? {
    request.headers[header].map { $0.dropFirst($0.hasPrefix(prefix) ? prefix.count : 0) }
  }

  func send(_ request: HTTPRequest, through pipeline: Pipeline) async throws -> HTTPResponse {
    let caller = pipeline.caller
    guard request.headers[header] == nil else { return try await pipeline.enqueue(request) }
    guard let refresher else { return try await sendFinally(request, through: pipeline) }
    // The token is read before the wait for a slot, as `token` may send a request of its own.
    var ticket = try await refresher.ticket(for: caller)
    let response = try await pipeline.withSlot(for: request) {
      if refresher.hasRefreshed(since: ticket) { ticket = try await refresher.ticket(for: caller) }
      return try await pipeline.transmit(authorized(request, ticket.token))
    }
    guard rejectsToken(response, to: request) else { return response }
    switch try await refresher.recover(from: ticket, for: caller, within: request.boundedTimeout) {
    case .refreshed:
      return try await sendFinally(request, through: pipeline)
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

  private func rejectsToken(_ response: HTTPResponse, to request: HTTPRequest) -> Bool {
    // After a redirect to another origin, the one who answers never saw the token.
    Origin(response.url ?? request.url) == Origin(request.url) && isExpired(response)
  }

  /// A try that no refresh follows. A rejection inside a 200 must not pass for a success.
  private func sendFinally(_ request: HTTPRequest, through pipeline: Pipeline) async throws -> HTTPResponse {
    let response = try await pipeline.enqueue(authorized(request, token()))
    guard response.status < 400, rejectsToken(response, to: request) else { return response }
    throw HTTPError(.authenticationRefused, "The server rejected the token.", response: response)
  }
}
