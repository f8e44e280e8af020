/// An address cut into its parts, none of them checked or encoded. The fragment, which is never sent, is dropped.
struct URLText {
  /// The scheme, `://` and the authority. A relative address has at most `//` and an authority.
  var origin: String
  var path: String
  var query: String?

  /// Cuts by bytes, because a combining accent after a delimiter makes one `Character` with it.
  init(_ text: String, allowsSchemeless: Bool = false) {
    let bytes = Array(text.utf8).prefix { $0 != UInt8(ascii: "#") }
    let head = bytes.prefix { $0 != UInt8(ascii: "?") }
    let scheme = head.prefix { $0.isAlphanumeric || "+-.".utf8.contains($0) }
    var pathStart = 0
    if head.dropFirst(scheme.count).starts(with: "://".utf8) {
      pathStart = head.dropFirst(scheme.count + 3).firstIndex(of: UInt8(ascii: "/")) ?? head.count
    } else if allowsSchemeless, head.starts(with: "//".utf8) {
      pathStart = head.dropFirst(2).firstIndex(of: UInt8(ascii: "/")) ?? head.count
    }
    // URLSession on Linux knows a scheme only in lowercase.
    let authority = head[..<pathStart].dropFirst(scheme.count)
    origin =
      String(decoding: head[..<pathStart].prefix(scheme.count), as: UTF8.self).lowercased()
      + String(decoding: authority, as: UTF8.self)
    path = String(decoding: head[pathStart...], as: UTF8.self)
    query = head.count < bytes.count ? String(decoding: bytes.dropFirst(head.count + 1), as: UTF8.self) : nil
  }

  /// The path and query, encoded once.
  var encodedTarget: String { PercentEncoding.completing(path + (query.map { "?" + $0 } ?? "")) }

  /// Whether a segment is `.` or `..` in escapes. Servers take it for a step through the path all the same.
  var hasEscapedDotSegment: Bool {
    path.lowercased().split(separator: "/").contains { ["%2e", "%2e%2e", ".%2e", "%2e."].contains($0) }
  }

  mutating func appendQuery(_ more: String?) {
    guard let more, !more.isEmpty else { return }
    query = (query ?? "").isEmpty ? more : "\(query ?? "")&\(more)"
  }

  /// Joins with exactly one slash, and keeps both queries.
  mutating func append(_ relative: URLText) {
    if !relative.path.isEmpty {
      if path.utf8.last == UInt8(ascii: "/") { path.unicodeScalars.removeLast() }
      path += relative.path.utf8.first == UInt8(ascii: "/") ? relative.path : "/" + relative.path
    }
    appendQuery(relative.query)
  }
}
