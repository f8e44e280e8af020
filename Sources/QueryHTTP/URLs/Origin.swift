import Foundation

/// Scheme, host and port: the boundary that credentials do not cross (RFC 9110, section 4.3.1).
struct Origin: Hashable {
  let scheme: String
  let host: String
  let port: Int

  init?(_ url: URL) {
    guard let scheme = url.scheme?.lowercased(), scheme == "http" || scheme == "https",
      let host = url.host?.lowercased(), !host.isEmpty
    else { return nil }
    self.scheme = scheme
    self.host = host
    port = url.port ?? (scheme == "https" ? 443 : 80)
  }

  init?(address: String) {
    guard let url = try? URLBuilder.url(address, base: nil, queryItems: []) else { return nil }
    self.init(url)
  }
}
