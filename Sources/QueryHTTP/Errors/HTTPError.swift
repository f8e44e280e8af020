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
  /// The step that failed. `catch HTTPError.Kind.connection` matches an error by its kind.
  public struct Kind: Hashable, Sendable, CustomStringConvertible {
    /// The kind's name.
    public let description: String

    /// The URL, a header or the body is malformed, so nothing was sent.
    public static var invalidRequest: Self { Self(description: "invalidRequest") }
    /// The server could not be reached, fell silent or cut its reply off. `underlyingError` is the `URLError`.
    public static var connection: Self { Self(description: "connection") }
    /// The redirects do not end, lead to an unusable address, or kept a mutation from being applied.
    public static var redirect: Self { Self(description: "redirect") }
    /// The reply is over the size limit.
    public static var responseTooLarge: Self { Self(description: "responseTooLarge") }
    /// The server answered with a status that the key does not accept.
    public static var status: Self { Self(description: "status") }
    /// The token was rejected, and no refresh could mend that.
    public static var authenticationRefused: Self { Self(description: "authenticationRefused") }
    /// An HTML page came where JSON was expected.
    public static var unexpectedHTML: Self { Self(description: "unexpectedHTML") }
    /// The body does not fit the key's result type. See `fieldPath`.
    public static var decoding: Self { Self(description: "decoding") }

    /// Whether `error` is an ``HTTPError`` with this kind, also inside a `WrappingError`.
    public static func ~= (kind: Kind, error: any Error) -> Bool {
      error.unwrapped.contains { ($0 as? HTTPError)?.kind == kind }
    }
  }

  /// The step that failed.
  public let kind: Kind
  /// The reply, if a whole one arrived.
  public private(set) var response: HTTPResponse?
  /// The field that did not decode, such as `books[2].title`.
  public let fieldPath: String?
  /// The error behind this one.
  public private(set) var underlyingError: (any Error)?
  /// How long the server asked to be left alone, no more than the configuration's `maxRetryAfter`.
  public internal(set) var retryAfter: Duration?

  /// Whether the key retries the reply's status.
  var hasRetryableStatus: Bool = false
  /// The server answered the request with a redirect to its result, and only fetching that failed.
  var followsAnswer: Bool = false

  private var reason: String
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

  /// Whether trying again is pointless. It is not for a lost connection or a retryable status: by default 408, 429 and 5xx.
  public var isPermanent: Bool {
    if kind == .connection { return (underlyingError as? URLError)?.isPermanent ?? false }
    return !hasRetryableStatus
  }

  /// The same error, naming the request that it came from.
  func naming(_ request: HTTPRequest) -> HTTPError {
    var named = self
    named.request = self.request ?? request.description
    return named
  }

  func hiding(_ secrets: Secrets) -> HTTPError {
    var clean = self
    clean.response = response.map(secrets.hidden)
    clean.reason = secrets.hidden(in: reason)
    // A decoder's error quotes the value that it could not read.
    if let cause = underlyingError.map({ "\($0)" }), secrets.hidden(in: cause) != cause { clean.underlyingError = nil }
    return clean
  }
}

extension HTTPError: RetryAdvising {
  /// Follows `isPermanent` and `retryAfter`.
  public var retryAdvice: RetryAdvice { RetryAdvice(isPermanent: isPermanent, delay: retryAfter) }
}

extension HTTPError: LocalizedError, CustomStringConvertible {
  /// The cause, after the method and address of the request.
  public var description: String { request.map { "\($0): \(reason)" } ?? reason }

  /// The cause alone.
  public var errorDescription: String? { reason }
}

extension HTTPError: SendFailure {
  /// A gateway sends these when it has passed a request on, and got no usable answer. The last two are Cloudflare's.
  private static let gatewayFaults: Set<Int> = [502, 504, 520, 524]

  package var sendOutcome: SendOutcome {
    if followsAnswer { return .unknown }
    switch kind {
    case .connection: return underlyingError?.sendFailure?.sendOutcome ?? .unknown
    case .status where status == 409: return .conflict
    case .status: return status.map(Self.gatewayFaults.contains) == true ? .unknown : .refused
    // The server answered, but what it said could not be read.
    case .decoding, .unexpectedHTML, .responseTooLarge: return .unknown
    default: return .refused
    }
  }

  package var serverReply: (status: Int, body: Data)? { response.map { ($0.status, $0.body) } }
}
