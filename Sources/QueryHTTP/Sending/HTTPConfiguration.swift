import Foundation

/// What all of a client's HTTP keys have in common.
///
///     client.http = HTTPConfiguration(baseURL: "https://api.example.com/v1")
public struct HTTPConfiguration: Sendable {
  static let defaultTimeout: Duration = .seconds(60)
  static let defaultMaxResponseSize: Int = 64 * 1024 * 1024
  static let passingFaults: Set<Int> = Set([408, 429] + (500..<600))

  /// What a key's relative `url` is appended to.
  ///
  /// Once it is set, the token and any default header that could be a credential go only to its origin and to
  /// `trustedOrigins`. Without either, they go to every URL that a key names.
  public var baseURL: String?
  /// Further origins that get credentials, such as `https://uploads.example.com`.
  public var trustedOrigins: [String] = []
  /// Header fields for every request. A key's own fields replace them.
  public var headers: HTTPHeaders
  /// Adds and refreshes a token.
  public var authentication: HTTPAuthentication?
  /// Steps around every request, outermost first. They run outside `authentication`, so they never see its token.
  public var middleware: [HTTPMiddleware]
  /// Decodes replies, unless a key has its own.
  public var decoder: JSONDecoder
  /// Encodes JSON bodies, unless a key has its own.
  public var encoder: JSONEncoder
  /// Carries the requests.
  public var transport: any HTTPTransport
  /// How long a connection may stay silent, rounded up to whole seconds. The default is 60 seconds.
  public var timeout: Duration = defaultTimeout
  /// How long one try may take in all, from waiting for its turn to the reply's last byte. By default there is no limit.
  public var deadline: Duration = .forever
  /// The most requests in flight to one origin. The default is 16.
  ///
  /// Further ones wait: mutations go first, then fetches that are awaited or on screen, then the rest. A token
  /// refresh, a long poll, an event stream and a request that has been out for ten seconds do not count.
  public var maxRequestsPerOrigin: Int = 16
  /// The statuses after which another try may help. By default they are 408, 429 and 500 to 599.
  public var retryableStatuses: Set<Int> = passingFaults
  /// The most bytes that a reply's body, or one server-sent event, may have after decompression. The default is 64 MB.
  ///
  /// It does not limit the file of an ``HttpDownloadKey``.
  public var maxResponseSize: Int = defaultMaxResponseSize
  /// The longest wait that a `Retry-After` field can impose. The default is one hour.
  public var maxRetryAfter: Duration = .seconds(3600)

  /// A configuration. Without a `transport`, it uses URLSession, with cookies in memory for each client and account.
  public init(
    baseURL: String? = nil, headers: HTTPHeaders = [:], authentication: HTTPAuthentication? = nil,
    middleware: [HTTPMiddleware] = [], decoder: JSONDecoder = .http(), encoder: JSONEncoder = .http(),
    transport: (any HTTPTransport)? = nil
  ) {
    self.baseURL = baseURL
    self.headers = headers
    self.authentication = authentication
    self.middleware = middleware
    self.decoder = decoder
    self.encoder = encoder
    self.transport = transport ?? DefaultTransport()
  }

  func trusts(_ url: URL) -> Bool {
    let addresses = trustedOrigins + (baseURL.map { [$0] } ?? [])
    return addresses.isEmpty || addresses.contains { Origin(address: $0) == Origin(url) }
  }
}
