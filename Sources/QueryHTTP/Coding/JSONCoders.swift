import Foundation

extension JSONDecoder {
  /// A new decoder like the one that HTTP keys use by default.
  ///
  /// It reads ISO 8601 dates with or without a time, fractions of a second or an offset. No offset means UTC.
  public static func http(keys: KeyDecodingStrategy = .useDefaultKeys) -> JSONDecoder {
    let decoder = JSONDecoder()
    decoder.keyDecodingStrategy = keys
    decoder.dateDecodingStrategy = .custom { source in
      let text = try? source.singleValueContainer().decode(String.self)
      if let date = text.flatMap(ISO8601Reader.date) { return date }
      let found = text.map { String($0.prefix(40)).debugDescription } ?? "The value"
      let advice =
        "\(found) is not an ISO 8601 date. For another format, set the decoder's dateDecodingStrategy."
      throw DecodingError.dataCorrupted(DecodingError.Context(codingPath: source.codingPath, debugDescription: advice))
    }
    return decoder
  }
}

extension JSONEncoder {
  /// A new encoder like the one that HTTP keys use by default.
  ///
  /// It writes dates as ISO 8601 in UTC, with milliseconds where there are any. It sorts keys, so that a retried
  /// mutation sends the same bytes.
  public static func http(keys: KeyEncodingStrategy = .useDefaultKeys) -> JSONEncoder {
    let encoder = JSONEncoder()
    encoder.keyEncodingStrategy = keys
    encoder.outputFormatting = [.sortedKeys, .withoutEscapingSlashes]
    encoder.dateEncodingStrategy = .custom { date, target in
      guard let text = date.iso8601WithMilliseconds else {
        let context = EncodingError.Context(
          codingPath: target.codingPath, debugDescription: "The date is out of range.")
        throw EncodingError.invalidValue(date.timeIntervalSince1970, context)
      }
      try text.encode(to: target)
    }
    return encoder
  }
}

extension Date {
  fileprivate var iso8601WithMilliseconds: String? {
    let total: Double = (timeIntervalSince1970 * 1000).rounded()
    guard abs(total) < 1e15 else { return nil }
    let seconds: Double = (total / 1000).rounded(.down)
    let milliseconds = Int(total - seconds * 1000)
    // Foundation truncates fractions, which turns .123 into .122.
    let whole = Date(timeIntervalSince1970: seconds).ISO8601Format()
    return milliseconds == 0 ? whole : "\(whole.dropLast()).\(String(1000 + milliseconds).dropFirst())Z"
  }
}
