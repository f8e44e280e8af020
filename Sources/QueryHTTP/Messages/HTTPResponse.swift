import Foundation

/// A server's complete reply.
public struct HTTPResponse: Sendable {
  /// The status code.
  public var status: Int
  /// The header fields.
  public var headers: HTTPHeaders
  /// The body, decompressed.
  public var body: Data
  /// The address that answered, after any redirects.
  public var url: URL?
  /// The decoder of the key that asked for it.
  var decoder: JSONDecoder?
  /// The status of the redirect after which the request went on as a `GET`, if there was one.
  var turnedIntoGetBy: Int?

  /// A reply, for a transport or middleware to return.
  public init(status: Int = 200, headers: HTTPHeaders = [:], body: Data = Data(), url: URL? = nil) {
    self.status = status
    self.headers = headers
    self.body = body
    self.url = url
  }

  /// A reply whose body is the JSON in `text`.
  public static func json(_ text: String, status: Int = 200, headers: HTTPHeaders = [:]) -> Self {
    var fields: HTTPHeaders = ["Content-Type": "application/json"]
    fields.merge(headers)
    return Self(status: status, headers: fields, body: Data(text.utf8))
  }

  /// A reply whose body is `value` as JSON.
  public static func encoding(_ value: some Encodable, status: Int = 200, headers: HTTPHeaders = [:]) throws -> Self {
    json(String(decoding: try JSONEncoder.http().encode(value), as: UTF8.self), status: status, headers: headers)
  }

  /// The body as text, in the charset that it declares or else UTF-8. Malformed bytes become U+FFFD.
  public var text: String { decodedText ?? String(decoding: body, as: UTF8.self) }

  /// `Content-Type` in lowercase, or nothing.
  var contentType: String { headers["Content-Type"]?.lowercased() ?? "" }
}

extension HTTPResponse: CustomStringConvertible, CustomReflectable {
  /// The status and the size of the body.
  public var description: String { "HTTP \(status), \(body.count) bytes" }

  /// A mirror that leaves out the address and the body.
  public var customMirror: Mirror { Mirror(self, children: ["headers": headers]) }
}
