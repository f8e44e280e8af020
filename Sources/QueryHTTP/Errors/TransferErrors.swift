import Foundation

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

extension HTTPError {
  /// Keeps only the code of `error`, whose details hold the URL with its query.
  static func connection(_ error: URLError, reason: String? = nil, afterAnswer: Bool = false) -> HTTPError {
    var failure = HTTPError(.connection, reason ?? error.reason, underlyingError: URLError(error.knownCode))
    failure.followsAnswer = afterAnswer
    return failure
  }

  static func cutOff(after count: Int) -> HTTPError {
    connection(URLError(.networkConnectionLost), reason: "The reply was cut off or garbled after \(count) bytes.")
  }

  static var tooManyRedirects: HTTPError { HTTPError(.redirect, "The server's redirects do not end.") }

  static func tooLarge(limit: Int) -> HTTPError {
    HTTPError(.responseTooLarge, "The reply is larger than maxResponseSize, which is \(limit) bytes.")
  }

  static func eventTooLarge(limit: Int) -> HTTPError {
    HTTPError(
      .responseTooLarge, "An event or a line of the stream is larger than maxResponseSize, which is \(limit) bytes.")
  }

  static func notEventStream(_ response: HTTPResponse) -> HTTPError {
    let type = response.contentType.isEmpty ? "has no Content-Type" : "is \(response.contentType.prefix(100))"
    let isHTML = response.isWebPage || response.contentType.hasPrefix("text/html")
    let hint = isHTML ? " The URL may be wrong, or the network may want a sign-in." : ""
    return HTTPError(
      isHTML ? .unexpectedHTML : .decoding, "The reply \(type), where text/event-stream was expected.\(hint)",
      response: response)
  }

  static func status(_ response: HTTPResponse, isRetryable: Bool) -> HTTPError {
    let name = statusNames[response.status].map { " (\($0))" } ?? ""
    let location = (300..<400).contains(response.status) ? response.headers["Location"] : nil
    let target = location.map { ", pointing to \(URLBuilder.redact($0))" } ?? ""
    var error = HTTPError(.status, "The server answered \(response.status)\(name)\(target).", response: response)
    error.hasRetryableStatus = isRetryable
    return error
  }

  static func lostWrite(_ redirect: Redirect, response: HTTPResponse) -> HTTPError {
    let address = URLBuilder.redact(redirect.target.absoluteString)
    let cause =
      redirect.turnedIntoGetBy == 301
      ? "has moved its address to \(address). Send it there."
      : "redirected it to the web page \(address), perhaps for a sign-in."
    return HTTPError(.redirect, "The request was not applied: the server \(cause)", response: response)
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

  fileprivate var knownCode: Code {
    #if canImport(FoundationNetworking)
      // Linux passes on libcurl's words, but not its code.
      if code == .unknown, localizedDescription.contains("certificate") { return .serverCertificateUntrusted }
      let handshakeWords = ["SSL_connect", "handshake", "wrong version number"]
      if code == .unknown, handshakeWords.contains(where: localizedDescription.contains) {
        return .secureConnectionFailed
      }
    #endif
    return code
  }

  fileprivate var reason: String {
    switch code {
    case .timedOut: "The request timed out."
    case .networkConnectionLost: "The connection was lost."
    default: "The connection failed: \(localizedDescription)"
    }
  }
}
