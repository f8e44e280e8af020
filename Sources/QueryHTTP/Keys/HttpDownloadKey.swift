import Foundation
import QueryCore

/// A query whose reply goes straight to a file, however large it is. Its data is `destination`.
///
/// ```swift
/// struct Export: HttpDownloadKey {
///   let destination: URL
///   var url: String { "/me/export.zip" }
/// }
/// ```
///
/// Its observers see its `progress`, if the server says how large the reply is. A refetch sends the `ETag` and
/// `Last-Modified` of the file that is there, and a 304 leaves that as it is. `decode(_:)` is not called.
public protocol HttpDownloadKey: QueryKey, HTTPEndpoint where Result == URL, Output == URL {
  /// Where the file goes. What is there is replaced only once the whole reply has arrived. Missing folders are made.
  var destination: URL { get }
}

extension HttpDownloadKey {
  /// `GET`.
  public var method: HTTPMethod { .get }

  /// Downloads the file with the HTTP configuration of the client that runs the key.
  public func run() async throws -> URL {
    let download = try Download(to: destination)
    let exchange = try await Exchange(self, url: url, body: nil, delivery: .file(download))
    return try await exchange.fetch(for: self, into: download.destination) {
      try await exchange.finish(download, with: $0)
    }
  }
}
