import Foundation
import QueryCore

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// Why an HTTP query or mutation failed.
///
///     if let failure = error as? HTTPError, failure.status == 404 { showNotFound() }
///
/// It holds no credentials: the request's headers, body and query are left out, and so are the reply's cookies.
public struct HTTPError: Error, Sendable {
  /// The step that failed.
  public struct Kind: Hashable, Sendable, CustomStringConvertible {
    /// The kind's name.
    public let description: String

    /// The URL, a header or the body is malformed, so nothing was sent.
    public static var invalidRequest: Self { Self(description: "invalidRequest") }
    /// The server could not be reached, fell silent or cut its reply off. `underlyingError` is the `URLError`.
    public static var connection: Self { Self(description: "connection") }
    /// The redirects do not end, or lead to an unusable address.
    public static var redirect: Self { Self(description: "redirect") }
    /// The reply is over the size limit.
    public static var responseTooLarge: Self { Self(description: "responseTooLarge") }
    /// The server answered with a status that the key does not accept.
    public static var status: Self { Self(description: "status") }
    /// The token was rejected, and refreshing it was refused.
    public static var authenticationRefused: Self { Self(description: "authenticationRefused") }
    /// An HTML page came where JSON was expected.
    public static var unexpectedHTML: Self { Self(description: "unexpectedHTML") }
    /// The body does not fit the key's result type. See `fieldPath`.
    public static var decoding: Self { Self(description: "decoding") }
  }

  /// The step that failed.
  public let kind: Kind
  /// The reply, if a whole one arrived.
  public let response: HTTPResponse?
  /// The field that did not decode, such as `books[2].title`.
  public let fieldPath: String?
  /// The error behind this one.
  public let underlyingError: (any Error)?
  /// How long the server asked to be left alone, no more than the configuration's `maxRetryAfter`.
  public internal(set) var retryAfter: Duration?

  private let reason: String
  private var request: String?

  init(
    _ kind: Kind, _ reason: String, response: HTTPResponse? = nil, fieldPath: String? = nil,
    underlyingError: (any Error)? = nil
  ) {
    self.kind = kind
    self.reason = reason
    self.response = response?.withoutCredentials
    self.fieldPath = fieldPath
    self.underlyingError = underlyingError
  }

  /// The reply's status code, if a whole reply arrived.
  public var status: Int? { response?.status }

  /// Whether trying again is pointless. It is not for 408, 429, 5xx and lost connections.
  public var isPermanent: Bool {
    if kind == .connection { return (underlyingError as? URLError)?.isPermanent ?? false }
    guard kind == .status, let status else { return true }
    return !(status == 408 || status == 429 || (500..<600).contains(status))
  }

  /// The same error, naming the request that it came from.
  func naming(_ request: HTTPRequest) -> HTTPError {
    var named = self
    named.request = self.request ?? request.description
    return named
  }
}

extension HTTPError: RetryAdvising {
  /// Follows `isPermanent` and `retryAfter`.
  public var retryAdvice: RetryAdvice { isPermanent ? .permanent : retryAfter.map(RetryAdvice.after) ?? .standard }
}

extension HTTPError: LocalizedError, CustomStringConvertible {
  /// The cause, after the method and address of the request.
  public var description: String { request.map { "\($0): \(reason)" } ?? reason }

  /// The cause alone.
  public var errorDescription: String? { reason }
}

extension HTTPError: WrappingError {}
