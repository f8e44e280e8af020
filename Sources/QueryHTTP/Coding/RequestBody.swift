import Foundation

/// A key's body as bytes, with the type that they have unless the key names one.
struct RequestBody {
  let data: Data
  let contentType: String

  private init(data: Data, contentType: String) {
    self.data = data
    self.contentType = contentType
  }

  init<Value: Encodable>(json value: Value, encoder: JSONEncoder) throws {
    do {
      self.init(data: try encoder.encode(value), contentType: "application/json")
    } catch {
      throw HTTPError.encoding(Value.self, error)
    }
  }

  /// Nil for `NoContent` and for nil.
  init?(_ value: some Encodable, encoder: JSONEncoder) throws {
    switch value as Any {
    case is NoContent, Optional<Any>.none: return nil
    case let data as Data: self.init(data: data, contentType: "application/octet-stream")
    case let text as String: self.init(data: Data(text.utf8), contentType: "text/plain; charset=utf-8")
    default: try self.init(json: value, encoder: encoder)
    }
  }
}

// MARK: In the outbox

extension RequestBody {
  /// The type, a line break and the bytes. No body is an empty payload. It is saved, so its format is fixed.
  static func payload(of body: RequestBody?) -> Data {
    body.map { Data("\($0.contentType)\n".utf8) + $0.data } ?? Data()
  }

  init?(payload: Data) {
    guard let end = payload.firstIndex(of: UInt8(ascii: "\n")) else { return nil }
    self.init(data: Data(payload[end...].dropFirst()), contentType: String(decoding: payload[..<end], as: UTF8.self))
  }
}
