import Foundation
import QueryCore

/// Percent-encoding (RFC 3986, section 2). `URL(string:)` refuses spaces and accents before iOS 17, and from then on
/// encodes a half-encoded string twice; `URLComponents` leaves `+` for servers to read as a space.
enum PercentEncoding {
  private static let unreserved: String = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~"
  private static let allowedInText: CharacterSet = CharacterSet(charactersIn: unreserved)
  private static let allowedInTarget: CharacterSet = CharacterSet(charactersIn: unreserved + "!$&'()*+,;=:@/?%")

  /// Encodes everything that could have a meaning in a URL.
  static func text(_ text: String) -> String { encode(text, allowing: allowedInText) }

  /// Encodes only what cannot stand in a path or query, so that delimiters and existing escapes survive.
  static func completing(_ pathAndQuery: String) -> String {
    encode(pathAndQuery, allowing: allowedInTarget)
      .replacingOccurrences(of: "%(?![0-9A-Fa-f]{2})", with: "%25", options: .regularExpression)
  }

  private static func encode(_ text: String, allowing allowed: CharacterSet) -> String {
    // Only an unpaired surrogate, in a string from Objective-C, makes it nil. Going through UTF-8 mends that.
    String(decoding: text.utf8, as: UTF8.self).addingPercentEncoding(withAllowedCharacters: allowed) ?? ""
  }
}

extension DefaultStringInterpolation {
  /// Puts text into a URL as one path segment, so that `/`, `?`, `#` and `%` in it stay text.
  ///
  ///     var url: String { "/authors/\(segment: name)/books" }
  ///
  /// No URL can hold `.` or `..` as text, so a request with such a segment fails unsent.
  public mutating func appendInterpolation(segment text: String) {
    // The escapes tell these two from the steps of a path, for `URLBuilder` to refuse.
    let isDots = text == "." || text == ".."
    appendLiteral(isDots ? String(repeating: "%2E", count: text.count) : PercentEncoding.text(text))
  }

  /// Puts an id into a URL as one path segment.
  public mutating func appendInterpolation(segment id: some AnyServerID) {
    appendInterpolation(segment: id.description)
  }
}

extension URLQueryItem {
  /// An item whose value is an id.
  public init(name: String, value id: some AnyServerID) { self.init(name: name, value: id.description) }
}
