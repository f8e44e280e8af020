import Foundation

extension HTTPResponse {
  /// Decodes the body as JSON, whatever its `Content-Type` says.
  ///
  /// `Data` gets the bytes, `String` the text of a reply that is not labelled as JSON, and `NoContent` ignores the
  /// body. An empty body gives nil or a struct without properties, and under status 204 also an empty collection.
  ///
  /// - Throws: An `HTTPError` that names the field at fault.
  public func decode<Value: Decodable>(_ type: Value.Type = Value.self, using decoder: JSONDecoder = .http()) throws
    -> Value
  {
    if let whole = unparsedBody(as: type), let value = whole as? Value { return value }
    let json = utf8Body
    guard let first = json.first(where: { !$0.isWhitespace }) else { return try emptyValue(using: decoder) }
    if first == UInt8(ascii: "<"), isHTML(json) {
      throw HTTPError(
        .unexpectedHTML,
        "The server sent an HTML page where JSON was expected. The URL may be wrong, or the network may want a sign-in.",
        response: self)
    }
    do {
      return try decoder.decode(type, from: json)
    } catch let error as DecodingError {
      throw HTTPError.decoding(type, from: self, error)
    } catch {
      throw HTTPError(
        .decoding, "The reply does not decode as \(type): \(error)", response: self, underlyingError: error)
    }
  }

  private func unparsedBody(as type: Any.Type) -> Any? {
    if type == NoContent.self { return NoContent() }
    if type == Data.self || (type == Data?.self && !body.isEmpty) { return body }
    if type == String.self || (type == String?.self && !body.isEmpty), !isLabelledJSON { return text }
    return nil
  }

  private var isLabelledJSON: Bool { contentType.prefix { $0 != ";" && $0 != " " }.hasSuffix("json") }

  private func isHTML(_ utf8: Data) -> Bool {
    let start = String(decoding: utf8.drop(while: \.isWhitespace).prefix(14), as: UTF8.self).lowercased()
    return contentType.hasPrefix("text/html")
      || ["<!doctype html", "<html", "<head", "<body"].contains(where: start.hasPrefix)
  }

  /// Never makes up a value with blank fields, which would replace good data in the cache.
  private func emptyValue<Value: Decodable>(using decoder: JSONDecoder) throws -> Value {
    for json in ["null", "{}", "[]"] {
      guard let value = try? decoder.decode(Value.self, from: Data(json.utf8)) else { continue }
      let isAllowed = status == 204 || !(value is any Collection)
      if isAllowed, Mirror(reflecting: value).children.isEmpty { return value }
    }
    throw HTTPError(
      .decoding, "The reply has no body to decode as \(Value.self). Make the result optional, or NoContent.",
      response: self)
  }
}
