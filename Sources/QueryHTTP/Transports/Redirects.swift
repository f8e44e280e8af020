import Foundation

extension HTTPRequest {
  /// The request that follows a redirect (RFC 9110, section 15.4), or nil if `response` is none.
  func redirected(by response: HTTPResponse) throws -> HTTPRequest? {
    guard [301, 302, 303, 307, 308].contains(response.status), let location = response.headers["Location"]
    else { return nil }
    var next = self
    do {
      next.url = try URLBuilder.url(location: location, relativeTo: url)
    } catch {
      throw HTTPError(.redirect, "The server's redirect cannot be followed. \(error)", response: response)
    }
    if Origin(next.url) != Origin(url) { next.headers = headers.withoutCredentials }
    if response.status == 303 ? method != .head : response.status <= 302 && method == .post {
      next.method = .get
      next.body = nil
      next.headers = HTTPHeaders(next.headers.filter { !$0.key.hasPrefix("content-") && $0.key != "idempotency-key" })
    }
    return next
  }
}
