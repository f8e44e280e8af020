/// Percent-encoding (RFC 3986, section 2). `URL(string:)` refuses spaces and accents before iOS 17, and from then on
/// encodes a half-encoded string twice; `URLComponents` leaves `+` for servers to read as a space.
enum PercentEncoding {
  /// Encodes everything that could have a meaning in a URL.
  static func text(_ text: String) -> String {
    encode(Array(text.utf8)) { bytes, index in isUnreserved(bytes[index]) }
  }

  /// Encodes only what cannot stand in a path or query, so that delimiters and existing escapes survive.
  static func completing(_ pathAndQuery: String) -> String {
    encode(Array(pathAndQuery.utf8)) { bytes, index in
      guard bytes[index] == UInt8(ascii: "%") else {
        return isUnreserved(bytes[index]) || "!$&'()*+,;=:@/?".utf8.contains(bytes[index])
      }
      return index + 2 < bytes.count && bytes[index + 1].isHexDigit && bytes[index + 2].isHexDigit
    }
  }

  private static func isUnreserved(_ byte: UInt8) -> Bool { byte.isAlphanumeric || "-._~".utf8.contains(byte) }

  private static func encode(_ bytes: [UInt8], keeping keep: ([UInt8], Int) -> Bool) -> String {
    let digits: [UInt8] = Array("0123456789ABCDEF".utf8)
    var encoded: [UInt8] = []
    for (index, byte) in bytes.enumerated() {
      if keep(bytes, index) {
        encoded.append(byte)
      } else {
        encoded += [UInt8(ascii: "%"), digits[Int(byte >> 4)], digits[Int(byte & 0x0F)]]
      }
    }
    return String(decoding: encoded, as: UTF8.self)
  }
}

extension DefaultStringInterpolation {
  /// Puts text into a URL as one path segment, so that `/`, `?`, `#` and `%` in it stay text.
  ///
  ///     var url: String { "/authors/\(segment: name)/books" }
  public mutating func appendInterpolation(segment text: String) {
    // Left as they are, these two would step through the path.
    let isDots = text == "." || text == ".."
    appendLiteral(isDots ? String(repeating: "%2E", count: text.count) : PercentEncoding.text(text))
  }
}
