import QueryCore

/// A query that is an HTTP request.
///
/// ```swift
/// struct RemoteBook: HttpQueryKey {
///   typealias Result = Book
///   let id: Int
///   var url: String { "/books/\(id)" }
/// }
/// ```
///
/// A refetch sends the cached value's `ETag` and `Last-Modified`, and a 304 renews that value without decoding.
public protocol HttpQueryKey: QueryKey, HTTPEndpoint where Output == Result {
  /// `Data` and a `QueryFile` are sent as they are, a `String` as text, a ``MultipartForm`` as a form, and anything else as JSON.
  associatedtype Body: Encodable = NoContent

  /// The body, for a query that goes by `POST`. By default there is none.
  var body: Body { get async throws }
}

extension HttpQueryKey {
  /// `GET`.
  public var method: HTTPMethod { .get }

  /// Sends the request with the HTTP configuration of the client that runs the key.
  public func run() async throws -> Result {
    try await Exchange(self, url: url, body: RequestBody(body, encoder: encoder)).fetch(for: self)
  }

  /// Sends the request, and returns its reply as server-sent events. Call it from your own `run()`.
  public func events() async throws -> ServerEvents {
    try await Exchange(self, url: url, body: RequestBody(body, encoder: encoder), delivery: .events).events()
  }
}

extension HttpQueryKey where Body == NoContent {
  /// None.
  public var body: NoContent { NoContent() }
}
