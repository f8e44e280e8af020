import Foundation
import QueryCore

/// A request on its way to the server, as middleware and transports see it.
public struct HTTPRequest: Sendable {
  /// The complete address.
  public var url: URL
  /// The method.
  public var method: HTTPMethod
  /// The header fields.
  public var headers: HTTPHeaders
  /// How long the connection may stay silent.
  public var timeout: Duration = HTTPConfiguration.defaultTimeout
  /// The most bytes that the reply's body may have, after decompression.
  public var maxResponseSize: Int = HTTPConfiguration.defaultMaxResponseSize
  /// A transport calls this with the fraction of `body` that it has sent, from 0 to 1.
  public var onUploadProgress: (@Sendable (Double) -> Void)?

  var content: BodyContent?
  /// A body that `prepare` or middleware has set. That of a key is checked as it is made, when its files can be left out.
  private var uncheckedBody: Data?

  /// The body, if there is one. Where that is ``bodyFile``, reading this maps the file, and setting it replaces the file.
  public var body: Data? {
    get {
      switch content {
      case .bytes(let data): data
      case .file(let url, _, _): try? Data(contentsOf: url, options: .alwaysMapped)
      case nil: nil
      }
    }
    set { (content, uncheckedBody) = (newValue.map(BodyContent.bytes), newValue) }
  }

  /// The file that holds the body, if that is a `QueryFile` or a form with one, and has over a megabyte.
  ///
  /// It is sure to last only while the request is being sent.
  public var bodyFile: URL? { if case .file(let url, _, _) = content { url } else { nil } }

  /// A request with the default timeout and size limit.
  public init(url: URL, method: HTTPMethod = .get, headers: HTTPHeaders = [:], body: Data? = nil) {
    self.url = url
    self.method = method
    self.headers = headers
    self.body = body
  }

  /// The same request, for a transport that cannot send a file.
  func withBodyInMemory() throws -> HTTPRequest {
    var request = self
    if let bodyFile { request.body = try FileReader(bodyFile).contents() }
    return request
  }

  /// Between a second and a week, because timers trap on huge durations.
  var boundedTimeout: Duration { min(max(timeout, .seconds(1)), .seconds(7 * 86_400)) }

  /// Refuses what would corrupt the request on the wire, or what URLSession would drop in silence.
  func validate() throws {
    try URLBuilder.validate(url)
    guard Self.isToken(method.rawValue) else {
      throw HTTPError(.invalidRequest, "\(method.rawValue.debugDescription) is not an HTTP method.")
    }
    guard content == nil || !method.isRetrieval else {
      throw HTTPError(.invalidRequest, "A \(method) request cannot have a body. Use POST, or query items.")
    }
    try Self.refuseLocalIDs(
      in: [Data(url.absoluteString.utf8), uncheckedBody ?? Data()] + headers.map { Data($0.value.utf8) })
    for (name, value) in headers {
      guard Self.isToken(name) else {
        // What follows the first stray character may be a value, and so a credential.
        let start = name.prefix { Self.isToken(String($0)) }
        throw HTTPError(
          .invalidRequest, "A header name is empty or has a character that HTTP forbids after \"\(start)\".")
      }
      guard !value.utf8.contains(where: { $0.isControlCharacter && $0 != UInt8(ascii: "\t") }) else {
        throw HTTPError(.invalidRequest, "The header \"\(name)\" contains a line break or another control character.")
      }
    }
  }

  static func refuseLocalIDs(in texts: [Data]) throws {
    guard texts.contains(where: LocalID.isSpelled) else { return }
    let advice = "Keep it as a ServerID in the key or the parameter, so that its create is waited for."
    throw HTTPError(.invalidRequest, "The request has a local id in its text. \(advice)")
  }

  private static func isToken(_ text: String) -> Bool {
    !text.isEmpty && text.utf8.allSatisfy { $0.isAlphanumeric || "!#$%&'*+-.^_`|~".utf8.contains($0) }
  }
}

extension HTTPRequest: CustomStringConvertible, CustomReflectable {
  /// The method and the address without its query, which may hold credentials.
  public var description: String { "\(method) \(URLBuilder.redact(url.absoluteString))" }

  /// A mirror that leaves out the query and the body.
  public var customMirror: Mirror { Mirror(self, children: ["headers": headers]) }
}
