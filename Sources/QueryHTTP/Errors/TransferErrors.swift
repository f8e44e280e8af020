import Foundation

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

extension HTTPError {
  /// Keeps only the code of `error`, whose details hold the URL with its query.
  static func connection(_ error: URLError, reason: String? = nil) -> HTTPError {
    HTTPError(.connection, reason ?? error.reason, underlyingError: URLError(error.code))
  }

  static func cutOff(after count: Int) -> HTTPError {
    connection(URLError(.networkConnectionLost), reason: "The reply was cut off or garbled after \(count) bytes.")
  }

  static var tooManyRedirects: HTTPError { HTTPError(.redirect, "The server's redirects do not end.") }

  static func tooLarge(limit: Int) -> HTTPError {
    HTTPError(.responseTooLarge, "The reply is larger than maxResponseSize, which is \(limit) bytes.")
  }

  static func status(_ response: HTTPResponse, maxRetryAfter: Duration, now: Date) -> HTTPError {
    let name = statusNames[response.status].map { " (\($0))" } ?? ""
    var error = HTTPError(.status, "The server answered \(response.status)\(name).", response: response)
    if !error.isPermanent {
      error.retryAfter = response.retryAfter(now: now).map { min($0, max(maxRetryAfter, .zero)) }
    }
    return error
  }

  private static let statusNames: [Int: String] = [
    304: "Not Modified", 400: "Bad Request", 401: "Unauthorized", 403: "Forbidden", 404: "Not Found",
    405: "Method Not Allowed", 408: "Request Timeout", 409: "Conflict", 410: "Gone", 412: "Precondition Failed",
    413: "Content Too Large", 415: "Unsupported Media Type", 422: "Unprocessable Content", 429: "Too Many Requests",
    500: "Internal Server Error", 502: "Bad Gateway", 503: "Service Unavailable", 504: "Gateway Timeout",
  ]
}

extension URLError {
  var isPermanent: Bool {
    let codes: [URLError.Code] = [
      .badURL, .unsupportedURL, .httpTooManyRedirects, .appTransportSecurityRequiresSecureConnection,
      .serverCertificateHasBadDate, .serverCertificateUntrusted, .serverCertificateHasUnknownRoot,
      .serverCertificateNotYetValid, .clientCertificateRejected, .clientCertificateRequired,
    ]
    return codes.contains(code)
  }

  fileprivate var reason: String {
    switch code {
    case .timedOut: "The request timed out."
    case .networkConnectionLost: "The connection was lost."
    default: "The connection failed: \(localizedDescription)"
    }
  }
}
