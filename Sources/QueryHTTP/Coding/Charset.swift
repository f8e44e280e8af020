import Foundation

extension HTTPResponse {
  /// The `charset` of `Content-Type`, in lowercase.
  var charset: String? {
    contentType.split { "; =\"".contains($0) }.drop { $0 != "charset" }.dropFirst().first.map(String.init)
  }

  /// The body as text, or nil if it is not in its charset. Without a known one, that is UTF-8.
  var decodedText: String? { String(data: body, encoding: textEncoding) }

  /// The body for `JSONDecoder`, which reads Unicode by itself but knows nothing of a declared charset.
  var jsonBody: Data {
    // It takes this one mark, of UTF-32, for that of UTF-16.
    if body.starts(with: [0xFF, 0xFE, 0, 0]) { return Data(body.dropFirst(4)) }
    guard charset?.hasPrefix("utf") == false, let text = decodedText else { return body }
    return Data(text.utf8)
  }

  private var textEncoding: String.Encoding {
    guard let charset else {
      return body.starts(with: [0xFF, 0xFE]) || body.starts(with: [0xFE, 0xFF]) ? .utf16 : .utf8
    }
    guard ["iso-8859-1", "latin1", "windows-1252", "us-ascii"].contains(charset) else {
      return String.Encoding(charset: charset) ?? .utf8
    }
    // Many servers put these labels on UTF-8.
    return String(data: body, encoding: .utf8) == nil ? .windowsCP1252 : .utf8
  }
}

extension String.Encoding {
  fileprivate init?(charset: String) {
    #if canImport(Darwin)
      let encoding = CFStringConvertIANACharSetNameToEncoding(charset as CFString)
      guard encoding != kCFStringEncodingInvalidId else { return nil }
      self.init(rawValue: CFStringConvertEncodingToNSStringEncoding(encoding))
    #elseif compiler(>=6.3)
      self.init(ianaName: charset)
    #else
      return nil
    #endif
  }
}
