import Foundation
import QueryCore

/// A key's body as a row of bytes and files, with the type that it has unless the key names one.
struct RequestBody: Sendable {
  enum Piece: Sendable {
    case bytes(Data)
    case file(QueryFile)
    /// The store's copy of a file, with the size that it had at submission.
    case copy(of: URL, size: Int64)
  }

  /// A value that is sent as JSON, even if it is text or bytes.
  struct JSON: Encodable {
    let value: any Encodable

    func encode(to encoder: any Encoder) throws { try value.encode(to: encoder) }
  }

  let pieces: [Piece]
  let contentType: String
}

extension RequestBody {
  /// Nil for `NoContent` and for nil.
  init?(_ value: any Encodable, encoder: JSONEncoder) throws {
    switch value as Any {
    case is NoContent, Optional<Any>.none: return nil
    case let data as Data: self.init(data, contentType: MediaType.unknown)
    case let text as String: self.init(Data(text.utf8), contentType: "text/plain; charset=utf-8")
    case let file as QueryFile:
      self.init(pieces: [.file(file)], contentType: MediaType.of(file.original.lastPathComponent))
    case let form as MultipartForm: self = try form.body()
    case let json as JSON: try self.init(json: json.value, encoder: encoder)
    default: try self.init(json: value, encoder: encoder)
    }
  }

  init(_ data: Data, contentType: String) { self.init(pieces: [.bytes(data)], contentType: contentType) }

  private init<Value: Encodable>(json value: Value, encoder: JSONEncoder) throws {
    // The server would get the file's address on this device, in place of its contents.
    let refuse = QueryFile.Visitor { file in
      let advice =
        "It holds the file \"\(file.original.lastPathComponent)\". Send that by itself, or in a MultipartForm."
      throw EncodingError.invalidValue(file, EncodingError.Context(codingPath: [], debugDescription: advice))
    }
    do {
      self.init(
        try QueryFile.$visitor.withValue(refuse) { try encoder.encode(value) }, contentType: "application/json")
    } catch {
      throw HTTPError.encoding(Value.self, error)
    }
  }

  /// The whole body, if it has no file.
  var bytes: Data? {
    var whole = Data()
    for piece in pieces {
      guard case .bytes(let data) = piece else { return nil }
      if whole.isEmpty { whole = data } else { whole.append(data) }
    }
    return whole
  }

  /// The `Content-Type` field, where the key or the client has given `declared`. A form is unreadable without its boundary.
  func contentType(declared: String?) -> String {
    guard let declared else { return contentType }
    guard let start = contentType.firstIndex(of: ";"), contentType.hasPrefix("multipart/") else { return declared }
    let parts = declared.lowercased().hasPrefix("multipart/") ? declared : String(contentType[..<start])
    let others = parts.split(separator: ";").filter { !$0.lowercased().drop { $0 == " " }.hasPrefix("boundary=") }
    return others.joined(separator: ";") + contentType[start...]
  }
}
