#if canImport(FoundationNetworking)
  import Foundation
  import FoundationNetworking

  extension HTTPCookieStorage {
    /// The `Cookie` field for a request (RFC 6265, section 5.4). Linux itself chooses cookies by their host alone.
    func field(for url: URL) -> String? {
      let path = url.path(percentEncoded: true) + "/"
      let chosen = (cookies(for: url) ?? []).filter { cookie in
        (url.scheme == "https" || !cookie.isSecure) && cookie.expiresDate ?? .distantFuture > Date()
          && path.hasPrefix(cookie.path.hasSuffix("/") ? cookie.path : cookie.path + "/")
      }
      let pairs = chosen.sorted { ($1.path.count, $0.name) < ($0.path.count, $1.name) }.map { "\($0.name)=\($0.value)" }
      return pairs.isEmpty ? nil : pairs.joined(separator: "; ")
    }
  }
#endif
