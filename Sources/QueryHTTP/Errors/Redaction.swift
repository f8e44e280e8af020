import Foundation

extension HTTPResponse {
  /// The reply as an error may keep it.
  var withoutCredentials: HTTPResponse {
    var clean = self
    clean.headers = HTTPHeaders(headers.filter { !Secrets.replyFields.contains(where: $0.key.hasSuffix) })
    clean.headers["Location"] = headers["Location"].map(URLBuilder.redact)
    clean.url = url.flatMap { URL(string: URLBuilder.redact($0.absoluteString)) }
    return clean
  }
}

/// The credentials that an exchange has sent. Some servers quote the one that they reject, and apps log errors.
struct Secrets {
  /// How the names of fields that hold credentials end, and what else gives them away in a request.
  fileprivate static let replyFields: [String] = [
    "authorization", "cookie", "token", "secret", "password", "api-key", "apikey",
  ]
  private static let requestFields: [String] = replyFields + ["auth", "key", "session", "credential", "jwt"]

  private var values: Set<[UInt8]> = []

  /// Adds the last word of a field's value, which follows a scheme such as `Bearer`.
  mutating func insert(_ value: some StringProtocol) {
    // A short value would match ordinary words.
    if let secret = value.split(separator: " ").last, secret.utf8.count >= 8 { values.insert(Array(secret.utf8)) }
  }

  mutating func insert(from headers: HTTPHeaders) {
    for (name, value) in headers where name != "idempotency-key" && Self.requestFields.contains(where: name.contains) {
      guard name == "cookie" else {
        insert(value)
        continue
      }
      for cookie in value.split(separator: ";") { insert(cookie.drop { $0 != "=" }.dropFirst()) }
    }
  }

  func hidden(in response: HTTPResponse) -> HTTPResponse {
    guard !values.isEmpty else { return response }
    var clean = response
    clean.headers = HTTPHeaders(response.headers.map { (key: $0.key, value: hidden(in: $0.value)) })
    clean.body = Data(hidden(in: Array(response.body)))
    return clean
  }

  func hidden(in text: String) -> String { String(decoding: hidden(in: Array(text.utf8)), as: UTF8.self) }

  private func hidden(in bytes: [UInt8]) -> [UInt8] {
    // The longest first, as one secret may be part of another.
    values.sorted { $0.count > $1.count }.reduce(bytes) { bytes, secret in
      var clean: [UInt8] = []
      var rest = bytes[...]
      while let byte = rest.first {
        if let after = rest.dropping(spellingOf: secret) {
          clean += "<hidden>".utf8
          rest = after
        } else {
          clean.append(byte)
          rest.removeFirst()
        }
      }
      return clean
    }
  }
}

extension ArraySlice<UInt8> {
  /// What follows `secret`, if this starts with it, each byte either plain or escaped.
  fileprivate func dropping(spellingOf secret: [UInt8]) -> Self? {
    var rest = self
    for byte in secret {
      guard let after = rest.dropping(escapeOf: byte) ?? (rest.first == byte ? rest.dropFirst() : nil) else {
        return nil
      }
      rest = after
    }
    return rest
  }

  /// Knows the escapes of JSON, also inside a string of JSON, and those of URLs and HTML.
  private func dropping(escapeOf byte: UInt8) -> Self? {
    switch first {
    case UInt8(ascii: "\\"):
      let escape = dropFirst(prefix(3).prefix { $0 == first }.count)
      if escape.first == byte, !byte.isAlphanumeric { return escape.dropFirst() }
      return escape.first == UInt8(ascii: "u") && escape.dropFirst().prefix(4).number(radix: 16) == byte
        ? escape.dropFirst(5) : nil
    case UInt8(ascii: "%"):
      return dropFirst().prefix(2).number(radix: 16) == byte ? dropFirst(3) : nil
    case UInt8(ascii: "&"):
      let name = dropFirst().prefix(8).prefix { $0 != UInt8(ascii: ";") }
      let isHex = name.starts(with: "#x".utf8) || name.starts(with: "#X".utf8)
      let named = Self.entities[String(decoding: name, as: UTF8.self)].map(UInt8.init(ascii:))
      let value = name.first == UInt8(ascii: "#") ? name.dropFirst(isHex ? 2 : 1).number(radix: isHex ? 16 : 10) : named
      return value == byte ? dropFirst(name.count + 2) : nil
    default:
      return nil
    }
  }

  private static let entities: [String: Unicode.Scalar] = ["amp": "&", "lt": "<", "gt": ">", "quot": "\"", "apos": "'"]

  private func number(radix: Int) -> UInt8? { UInt8(String(decoding: self, as: UTF8.self), radix: radix) }
}
