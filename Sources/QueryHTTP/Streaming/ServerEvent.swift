import Foundation

/// One server-sent event.
public struct ServerEvent: Sendable {
  /// Its `event` field, or `message` without one.
  public var name: String
  /// Its `data` fields, joined by line feeds.
  public var data: String
  /// The latest `id` that the stream has given, with this event or an earlier one.
  public var id: String?
  /// The decoder of the key that asked for it.
  var decoder: JSONDecoder?

  /// An event, as a test would pass to a source's `write(_:to:)`.
  public init(name: String = "message", data: String, id: String? = nil) {
    self.name = name
    self.data = data
    self.id = id
  }

  /// Decodes ``data`` as JSON, with the decoder of the key that asked for it.
  ///
  /// - Throws: An `HTTPError` that names the field at fault.
  public func decode<Value: Decodable>(_ type: Value.Type = Value.self) throws -> Value {
    try HTTPResponse.json(data).decode(type, using: decoder ?? .http())
  }
}
