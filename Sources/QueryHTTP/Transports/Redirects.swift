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

/// Where redirects led a request.
struct Redirect {
  let target: URL
  let turnedIntoGetBy: Int?

  /// Nil if the reply came straight from the request's address.
  init?(from request: HTTPRequest, to response: HTTPResponse) {
    target = response.url ?? request.url
    turnedIntoGetBy = response.turnedIntoGetBy
    // A transport may spell the same address another way.
    let isSame =
      Origin(target) == Origin(request.url)
      && target.path.split(separator: "/") == request.url.path.split(separator: "/")
    if isSame && turnedIntoGetBy == nil { return nil }
  }

  /// Whether a mutation was not applied, however well its last reply looks.
  func losesWrite(_ request: HTTPRequest, endingIn response: HTTPResponse, isAccepted: Bool) -> Bool {
    switch turnedIntoGetBy {
    // The old address turned it away, and the new one never saw its body.
    case 301: true
    // The server has dealt with it, and points to the result.
    case 303: false
    // That may be so too, but this is also how a gateway asks for a sign-in.
    default: isAccepted && response.isWebPage && request.headers["Accept"]?.lowercased().contains("html") != true
    }
  }
}
