import Foundation

extension LoopbackServer {
  /// A request as it arrived.
  public struct Request: Sendable {
    /// The method, such as `GET`.
    public let method: String
    /// The path and query, still percent-encoded.
    public let target: String
    /// The header fields by their lowercase names. Repeated fields are joined with commas.
    public let headers: [String: String]
    /// The body, without its transfer coding.
    public let body: Data

    /// The decoded path.
    public var path: String { Self.decode(target.prefix { $0 != "?" }) }

    /// The decoded query items. As on most servers, `+` stands for a space.
    public var query: [String: String] {
      let pairs = target.drop { $0 != "?" }.dropFirst()
        .replacingOccurrences(of: "+", with: " ").split(separator: "&")
        .map { item in (Self.decode(item.prefix { $0 != "=" }), Self.decode(item.drop { $0 != "=" }.dropFirst())) }
      return Dictionary(pairs) { _, last in last }
    }

    /// The body as UTF-8.
    public var text: String { String(decoding: body, as: UTF8.self) }

    /// The value of a header field, whatever the case of `name`.
    public func header(_ name: String) -> String? { headers[name.lowercased()] }

    /// Decodes the body as JSON.
    public func decode<Value: Decodable>(_ type: Value.Type = Value.self) throws -> Value {
      try JSONDecoder().decode(type, from: body)
    }

    private static func decode(_ text: Substring) -> String { text.removingPercentEncoding ?? String(text) }
  }
}
