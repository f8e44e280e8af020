import Foundation

/// What every HTTP key says about its request and its reply. Only the address is required.
///
/// Conform to ``HttpQueryKey``, ``HttpInfiniteQueryKey``, ``HttpDownloadKey``, ``HttpMutationKey`` or
/// ``HttpJsonMutationKey``.
public protocol HTTPEndpoint: Sendable {
  /// What the reply decodes to.
  associatedtype Result: Decodable & Sendable
  /// `[String: String]` or ``HTTPHeaders``.
  associatedtype Headers: Sequence<(key: String, value: String)> = HTTPHeaders

  /// The address: absolute, or relative to the client's `baseURL`. Spaces and accents are encoded for you.
  ///
  /// A mutation or a paged query may give `url(for:)` in its place.
  var url: String { get }

  /// The method. By default it is `GET` for a query and `POST` for a mutation.
  var method: HTTPMethod { get }

  /// Added to the address. Their names and values are plain text.
  var queryItems: [URLQueryItem] { get }

  /// Header fields on top of the client's, computed anew for each try.
  var headers: Headers { get async throws }

  /// How long the connection may stay silent. By default, the client's.
  var timeout: Duration { get }

  /// How long one try may take in all, however steadily its reply drips in. By default, the client's.
  var deadline: Duration { get }

  /// Whether the server keeps the request open until it has news. Such a request neither waits for others nor
  /// counts towards the client's `maxRequestsPerOrigin`. By default it is false.
  var isLongPoll: Bool { get }

  /// Whether the client's `authentication` applies. Turn it off for signing in and for refreshing the token.
  var usesAuthentication: Bool { get }

  /// Encodes a JSON body. By default, the client's.
  var encoder: JSONEncoder { get }

  /// Decodes the reply. By default, the client's.
  var decoder: JSONDecoder { get }

  /// Whether a reply with this status is decoded rather than thrown. By default, 200 to 299 are.
  func accepts(status: Int) -> Bool

  /// Whether another try may help after this status. By default, the client's `retryableStatuses` say.
  func isRetryable(status: Int) -> Bool

  /// Turns an accepted reply into the result, off the main actor. Write it to read headers, or another format.
  func decode(_ response: HTTPResponse) throws -> Result
}

extension HTTPEndpoint {
  /// No address, for a key that gives `url(for:)`. A request for it fails unsent.
  public var url: String { URLBuilder.missingAddress }

  /// None.
  public var queryItems: [URLQueryItem] { [] }

  /// The timeout of the client that is running the key.
  public var timeout: Duration { HTTPConfiguration.current.timeout }

  /// The deadline of the client that is running the key.
  public var deadline: Duration { HTTPConfiguration.current.deadline }

  /// False.
  public var isLongPoll: Bool { false }

  /// True.
  public var usesAuthentication: Bool { true }

  /// The encoder of the client that is running the key.
  public var encoder: JSONEncoder { HTTPConfiguration.current.encoder }

  /// The decoder of the client that is running the key.
  public var decoder: JSONDecoder { HTTPConfiguration.current.decoder }

  /// True for 200 to 299.
  public func accepts(status: Int) -> Bool { (200..<300).contains(status) }

  /// True for the `retryableStatuses` of the client that is running the key.
  public func isRetryable(status: Int) -> Bool { HTTPConfiguration.current.retryableStatuses.contains(status) }

  /// Decodes the body with ``decoder``.
  public func decode(_ response: HTTPResponse) throws -> Result { try response.decode(using: decoder) }
}

extension HTTPEndpoint where Headers == HTTPHeaders {
  /// None.
  public var headers: HTTPHeaders { [:] }
}
