import Foundation
import QueryCore

/// A body of text fields and files, sent as `multipart/form-data` (RFC 7578).
///
/// ```swift
/// func bodyData(for reply: Reply) -> MultipartForm {
///   [.text("text", reply.text), .file("photo", reply.photo)]
/// }
/// ```
public struct MultipartForm: Sendable, ExpressibleByArrayLiteral {
  /// One field. Several may have the same name.
  public struct Part: Sendable {
    fileprivate let name: String
    fileprivate var filename: String?
    fileprivate var contentType: String?
    fileprivate let contents: RequestBody.Piece

    /// A text field, sent as UTF-8.
    public static func text(_ name: String, _ value: String) -> Part {
      Part(name: name, contents: .bytes(Data(value.utf8)))
    }

    /// A file whose bytes are in memory. Without a `contentType`, the extension of `filename` decides that.
    public static func data(_ name: String, _ data: Data, filename: String, contentType: String? = nil) -> Part {
      Part(name: name, filename: filename, contentType: contentType ?? MediaType.of(filename), contents: .bytes(data))
    }

    /// A file on disk, by default under its own name. Without a `contentType`, the name's extension decides that.
    public static func file(_ name: String, _ file: QueryFile, filename: String? = nil, contentType: String? = nil)
      -> Part
    {
      let filename = filename ?? file.original.lastPathComponent
      return Part(
        name: name, filename: filename, contentType: contentType ?? MediaType.of(filename), contents: .file(file))
    }
  }

  private let parts: [Part]

  /// A form with these parts, in this order.
  public init(_ parts: [Part]) { self.parts = parts }

  /// A form with these parts, in this order.
  public init(arrayLiteral parts: Part...) { self.init(parts) }

  /// Every try of one mutation has the same boundary, and so the same bytes. Nobody can know it before the submission.
  func body() throws -> RequestBody {
    let boundary = "boundary-\(QueryContext.current?.idempotencyKey ?? UUID())"
    let pieces = try parts.flatMap { part -> [RequestBody.Piece] in
      [.bytes(Data("--\(boundary)\r\n\(try part.head())\r\n".utf8)), part.contents, .bytes(Data("\r\n".utf8))]
    }
    return RequestBody(
      pieces: pieces + [.bytes(Data("--\(boundary)--\r\n".utf8))],
      contentType: "multipart/form-data; boundary=\(boundary)")
  }
}

extension MultipartForm: Encodable {
  /// Throws. A form conforms only so that it can be a key's `Body`, and cannot be part of another value.
  public func encode(to encoder: any Encoder) throws {
    let advice = "A MultipartForm must be the whole body, of a key other than an HttpJsonMutationKey."
    throw EncodingError.invalidValue(
      "", EncodingError.Context(codingPath: encoder.codingPath, debugDescription: advice))
  }
}

extension MultipartForm.Part {
  fileprivate func head() throws -> String {
    guard contentType?.utf8.contains(where: \.isControlCharacter) != true else {
      throw HTTPError(
        .invalidRequest,
        "The content type of the part \(name.debugDescription) contains a line break or another control character.")
    }
    let file = filename.map { "; filename=\(Self.quoted($0))" } ?? ""
    let type = contentType.map { "Content-Type: \($0)\r\n" } ?? ""
    return "Content-Disposition: form-data; name=\(Self.quoted(name))\(file)\r\n\(type)"
  }

  /// Quotes and line breaks are percent-encoded, as browsers do. A backslash is doubled, or it could escape the last quote.
  private static func quoted(_ text: String) -> String {
    let escaped = text.unicodeScalars.map { scalar in
      if scalar == "\\" { return "\\\\" }
      let needsEscape = scalar == "\"" || (scalar.isASCII && UInt8(scalar.value).isControlCharacter)
      return needsEscape ? String(format: "%%%02X", scalar.value) : String(scalar)
    }
    return "\"\(escaped.joined())\""
  }
}
