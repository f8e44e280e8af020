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
  /// It writes dates as ISO 8601 in UTC, with milliseconds or microseconds where there are any. It sorts keys, so that a retried
  /// mutation sends the same bytes.
  public static func http(keys: KeyEncodingStrategy = .useDefaultKeys) -> JSONEncoder {
    let encoder = JSONEncoder()
    encoder.keyEncodingStrategy = keys
    encoder.outputFormatting = [.sortedKeys, .withoutEscapingSlashes]
    encoder.dateEncodingStrategy = .custom { date, target in
      guard let text = date.iso8601 else {
        let context = EncodingError.Context(
          codingPath: target.codingPath, debugDescription: "The date is outside the years 1 to 9999.")
        throw EncodingError.invalidValue(date.timeIntervalSince1970, context)
      }
      try text.encode(to: target)
    }
    return encoder
  }
}

extension Date {
  /// Unlike `ISO8601Format`, it can keep to the Gregorian calendar before 1582, as servers do.
  private static let formatter: DateFormatter = {
    let formatter = DateFormatter()
    formatter.locale = Locale(identifier: "en_US_POSIX")
    formatter.timeZone = TimeZone(secondsFromGMT: 0)
    formatter.gregorianStartDate = .distantPast
    formatter.dateFormat = "yyyy-MM-dd'T'HH:mm:ss"
    return formatter
  }()

  /// The years 1 to 9999, in seconds from the reference date.
  private static let writable: ClosedRange<Double> = -63_113_904_000...252_423_993_600

  /// Foundation writes no more than milliseconds, so the fraction is added here.
  fileprivate var iso8601: String? {
    // What stands for "always" or "never" can lie just outside: `distantPast`, or an end with a time zone's offset.
    let time = min(max(timeIntervalSinceReferenceDate, Self.writable.lowerBound), Self.writable.upperBound)
    guard abs(time - timeIntervalSinceReferenceDate) <= 2 * 86_400 else { return nil }
    guard time < Self.writable.upperBound else { return "9999-12-31T23:59:59.999999Z" }
    let seconds = time.rounded(.down)
    let milliseconds = ((time - seconds) * 1e3).rounded()
    // Centuries away a date is coarser than a microsecond, and further digits would be noise.
    let microseconds = seconds + milliseconds / 1e3 == time ? milliseconds * 1e3 : ((time - seconds) * 1e6).rounded()
    let (carry, fraction) = Int(microseconds).quotientAndRemainder(dividingBy: 1_000_000)
    let digits = String(1_000_000 + fraction).dropFirst().prefix(fraction % 1000 == 0 ? 3 : 6)
    let whole = Self.formatter.string(from: Date(timeIntervalSinceReferenceDate: seconds + Double(carry)))
    return fraction == 0 ? "\(whole)Z" : "\(whole).\(digits)Z"
  }
}
