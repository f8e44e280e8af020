import Foundation

/// Turns what a key or a server wrote into a URL that is safe to request.
enum URLBuilder {
  /// The `url` of a key that declares none. Its control character keeps it, and anything made from it, from being sent.
  static let missingAddress: String = "\0"

  /// A relative `address` is appended to `base`, path and all.
  static func url(_ address: String, base: String?, queryItems: [URLQueryItem]) throws -> URL {
    var parts = try parse(address)
    guard !parts.hasEscapedDotSegment else {
      throw invalid(address, "a segment is \".\" or \"..\", which would lead to another path")
    }
    if parts.origin.isEmpty {
      guard let base else {
        throw invalid(address, "it does not start with https://, and the client's HTTP configuration has no baseURL")
      }
      let relative = parts
      parts = try parse(base)
      guard !parts.origin.isEmpty else { throw invalid(base, "a base URL must start with https:// or http://") }
      parts.append(relative)
    }
    let items = queryItems.map { item in
      PercentEncoding.text(item.name) + (item.value.map { "=" + PercentEncoding.text($0) } ?? "")
    }
    parts.appendQuery(items.joined(separator: "&"))
    return try checked(
      URLComponents(string: parts.origin)?.url.flatMap {
        URL(string: $0.absoluteString + parts.encodedTarget)
      }, madeFrom: parts.origin + parts.path)
  }

  /// Resolves a `Location` field or a link as a browser would (RFC 3986, section 5).
  static func url(location: String, relativeTo current: URL?) throws -> URL {
    let parts = URLText(location, allowsSchemeless: true)
    return try checked(
      URL(string: parts.origin + parts.encodedTarget, relativeTo: current)?.absoluteURL, madeFrom: location)
  }

  static func validate(_ url: URL) throws {
    let address = url.absoluteString
    guard let origin = Origin(url) else { throw invalid(address, "it needs http or https, and a host") }
    guard (1...65_535).contains(origin.port) else { throw invalid(address, "its port is out of range") }
    guard !URLText(address).origin.utf8.contains(UInt8(ascii: "@")) else {
      throw invalid(address, "it contains a user name or password, which belong in a header")
    }
  }

  /// The address without the parts in which credentials travel.
  static func redact(_ address: String) -> String {
    let parts = URLText(address, allowsSchemeless: true)
    guard let userEnd = parts.origin.lastIndex(of: "@") else { return parts.origin + parts.path }
    return "\(parts.origin.prefix { $0 != "/" })//\(parts.origin[userEnd...].dropFirst())\(parts.path)"
  }

  private static func parse(_ address: String) throws -> URLText {
    guard !address.utf8.contains(where: \.isControlCharacter) else {
      throw invalid(address, "it contains a line break or another control character")
    }
    return URLText(String(address.drop { $0 == " " }))
  }

  private static func checked(_ url: URL?, madeFrom address: String) throws -> URL {
    guard let url else { throw invalid(address, "its host or port is malformed") }
    try validate(url)
    return url
  }

  private static func invalid(_ address: String, _ reason: String) -> HTTPError {
    HTTPError(.invalidRequest, "\(redact(address).debugDescription) is not a usable URL: \(reason).")
  }
}
