import Foundation
import QueryCore

/// A paged query whose pages are HTTP requests. `Result` is one page, and each page is revalidated by itself.
///
/// ```swift
/// struct Shelves: HttpInfiniteQueryKey {
///   var url: String { "/shelves" }
///   var initialPageParam: Int { 0 }
///   func queryItems(for page: Int) -> [URLQueryItem] { [URLQueryItem(name: "page", value: "\(page)")] }
///   func nextPageParam(after page: Shelf, param: Int) -> Int? { page.hasMore ? param + 1 : nil }
/// }
/// ```
public protocol HttpInfiniteQueryKey: InfiniteQueryKey, HTTPEndpoint where Page == Result {
  /// `Data` is sent as it is, a `String` as text, and anything else as JSON.
  associatedtype Body: Encodable = NoContent
  /// One page. It is declared again, as is the method below, so that the method can imply `Result`.
  associatedtype Result

  /// The parameter of the page after the last one, or nil at the end of the list.
  func nextPageParam(after page: Result, param: PageParam) -> PageParam?

  /// The address of a page. By default, `url`.
  func url(for page: PageParam) -> String

  /// The query items that choose a page, added after `queryItems`. By default there are none.
  func queryItems(for page: PageParam) -> [URLQueryItem]

  /// The body, for pages that go by `POST`. By default there is none.
  func body(for page: PageParam) async throws -> Body
}

extension HttpInfiniteQueryKey {
  /// `GET`.
  public var method: HTTPMethod { .get }

  /// `url`.
  public func url(for page: PageParam) -> String { url }

  /// None.
  public func queryItems(for page: PageParam) -> [URLQueryItem] { [] }

  /// Sends the request for one page with the HTTP configuration of the client that runs the key.
  public func run(page: PageParam) async throws -> Page {
    try await Exchange(
      self, url: url(for: page), queryItems: queryItems(for: page),
      body: RequestBody(body(for: page), encoder: encoder)
    ).fetch(for: self)
  }
}

extension HttpInfiniteQueryKey where Body == NoContent {
  /// None.
  public func body(for page: PageParam) -> NoContent { NoContent() }
}
