import Foundation

extension HTTPResponse {
  /// Decodes the body as JSON, whatever its `Content-Type` says, with the decoder of the key that asked for it.
  ///
  /// `Data` gets the bytes, `String` the text of a reply that is not labelled as JSON, and `NoContent` ignores the
  /// body. An empty body gives nil or a struct without properties, and under status 204 also an empty collection.
  ///
  /// - Throws: An `HTTPError` that names the field at fault.
  public func decode<Value: Decodable>(_ type: Value.Type = Value.self) throws -> Value {
    try decode(type, using: decoder ?? .http())
  }

  /// Decodes the body as ``decode(_:)`` does, with another decoder.
  public func decode<Value: Decodable>(_ type: Value.Type = Value.self, using decoder: JSONDecoder) throws -> Value {
    if let whole = try unparsedBody(as: type), let value = whole as? Value { return value }
    do {
      return try decoder.decode(type, from: jsonBody)
    } catch _ where text.allSatisfy(\.isWhitespace) {
      return try emptyValue(using: decoder)
    } catch _ where isWebPage {
      throw HTTPError(
        .unexpectedHTML,
        "The server sent an HTML page where JSON was expected. The URL may be wrong, or the network may want a sign-in.",
        response: self)
    } catch let error as DecodingError {
      throw HTTPError.decoding(type, from: self, error)
    } catch {
      throw HTTPError(
        .decoding, "The reply does not decode as \(type): \(error)", response: self, underlyingError: error)
    }
  }

  /// Whether the body is HTML. The label alone does not say, as some servers put `text/html` on everything.
  var isWebPage: Bool {
    let start = text.drop(while: \.isWhitespace).prefix(14).lowercased()
    return contentType.hasPrefix("text/html") && start.hasPrefix("<")
      || ["<!doctype html", "<html", "<head", "<body"].contains(where: start.hasPrefix)
  }

  private func unparsedBody(as type: Any.Type) throws -> Any? {
    if type == NoContent.self { return NoContent() }
    if type == Data.self || (type == Data?.self && !body.isEmpty) { return body }
    guard type == String.self || (type == String?.self && !body.isEmpty), !isLabelledJSON else { return nil }
    if let decodedText { return decodedText }
    throw HTTPError(
      .decoding, "The reply cannot be read as text in the charset \(charset ?? "utf-8"). Make the result Data.",
      response: self)
  }

  private var isLabelledJSON: Bool { contentType.prefix { $0 != ";" && $0 != " " }.hasSuffix("json") }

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
