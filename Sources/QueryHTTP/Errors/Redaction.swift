import Foundation

extension HTTPResponse {
  /// The reply as an error may keep it.
  var withoutCredentials: HTTPResponse {
    var clean = self
    clean.headers = HTTPHeaders(headers.filter { !HTTPHeaders.namesCredential($0.key) })
    clean.headers["Location"] = headers["Location"].map(URLBuilder.redact)
    clean.url = url.flatMap { URL(string: URLBuilder.redact($0.absoluteString)) }
    return clean
  }

  /// Some servers quote the credential that they reject, and apps log error bodies.
  func hidingCredentials(of request: HTTPRequest) -> HTTPResponse {
    var clean = self
    for (name, value) in request.headers where HTTPHeaders.namesCredential(name) {
      // A short value would match ordinary words.
      guard let secret = value.split(separator: " ").last, secret.count >= 8 else { continue }
      let hide: (String) -> String = { $0.replacingOccurrences(of: String(secret), with: "<hidden>") }
      clean.headers = HTTPHeaders(clean.headers.map { (key: $0.key, value: hide($0.value)) })
      if let text = String(data: clean.body, encoding: .utf8) { clean.body = Data(hide(text).utf8) }
    }
    return clean
  }
}

extension HTTPHeaders {
  /// Whether a lowercase field name is one of those that credentials usually go by.
  fileprivate static func namesCredential(_ name: String) -> Bool {
    ["authorization", "cookie", "token", "secret", "password", "api-key", "apikey"].contains(where: name.hasSuffix)
  }
}
