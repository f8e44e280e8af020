import Foundation

/// What a server needs to say that a cached value is still current, and what that holds for.
///
/// It is saved with the value, so its format is fixed, and it has digests where addresses could hold credentials.
struct Validator {
  let entityTag: String?
  let lastModified: String?
  /// A date says nothing about another address or language, which the same key can come to ask for.
  let request: String
  /// Nor about another target of a redirect.
  let resource: String

  init?(of response: HTTPResponse, to request: HTTPRequest, now: Date) {
    // A resource that changed in the second of the reply can change again under that date (RFC 9110, 8.8.2.2).
    let modified = response.date("Last-Modified", now: now)
    let isDateSettled = modified.map { $0 < response.date("Date", now: now) ?? .distantFuture } ?? false
    entityTag = response.headers["ETag"].flatMap {
      $0.isEmpty || $0.utf8.contains(where: \.isControlCharacter) ? nil : $0
    }
    lastModified = isDateSettled ? response.headers["Last-Modified"] : nil
    self.request = Self.digest(request)
    resource = Self.digest(resourceOf: response)
    guard (200..<300).contains(response.status), entityTag != nil || lastModified != nil else { return nil }
  }

  /// Four lines. Later versions may add more.
  var stored: String { [entityTag ?? "", lastModified ?? "", request, resource].joined(separator: "\n") }

  init?(stored: String) {
    let lines = stored.split(separator: "\n", omittingEmptySubsequences: false).map(String.init)
    guard lines.count >= 4 else { return nil }
    entityTag = lines[0].isEmpty ? nil : lines[0]
    lastModified = lines[1].isEmpty ? nil : lines[1]
    request = lines[2]
    resource = lines[3]
  }

  static func digest(_ request: HTTPRequest) -> String {
    digest([request.url.absoluteString, request.headers["Accept"] ?? "", request.headers["Accept-Language"] ?? ""])
  }

  /// Without the query, which in a signed address differs every time.
  static func digest(resourceOf response: HTTPResponse) -> String {
    digest([URLBuilder.redact(response.url?.absoluteString ?? "")])
  }

  /// FNV-1a, because `Hasher` differs from launch to launch.
  private static func digest(_ parts: [String]) -> String {
    let hash = parts.joined(separator: "\n").utf8.reduce(0xCBF2_9CE4_8422_2325) {
      ($0 ^ UInt64($1)) &* 0x100_0000_01B3
    }
    return String(hash, radix: 16)
  }
}
