import Foundation

/// Reads the ISO 8601 dates that servers send. Each of Foundation's parsers takes one exact form, and which one
/// differs between versions of the system.
struct ISO8601Reader {
  private var rest: Substring.UTF8View

  static func date(from text: String) -> Date? {
    var reader = ISO8601Reader(rest: text[...].utf8)
    let date = reader.dateAndTime()
    return reader.rest.isEmpty ? date : nil
  }

  private mutating func dateAndTime() -> Date? {
    guard let year = number(digits: 4), let month = field(after: "-"), let day = field(after: "-")
    else { return nil }
    var time = CivilTime(year: year, month: month, day: day)
    guard skip("T") || skip("t") || skip(" ") else { return time.date }
    guard let hour = number(digits: 2), let minute = field(after: ":") else { return nil }
    time.hour = hour
    time.minute = minute
    var fraction: Double = 0
    if let second = field(after: ":") {
      time.second = second
      if skip(".") || skip(",") {
        guard let digits = self.fraction() else { return nil }
        fraction = digits
      }
    }
    guard let offset = offset() else { return nil }
    return time.date?.addingTimeInterval(fraction - offset)
  }

  /// Seconds east of UTC. No offset means UTC.
  private mutating func offset() -> Double? {
    _ = skip(" ")
    if rest.isEmpty || skip("Z") || skip("z") { return 0 }
    let isWest = skip("-")
    guard isWest || skip("+"), let hours = number(digits: 2) else { return nil }
    let minutes = field(after: ":") ?? 0
    guard hours < 24, minutes < 60 else { return nil }
    return Double(hours * 3600 + minutes * 60) * (isWest ? -1 : 1)
  }

  private mutating func fraction() -> Double? {
    let digits = rest.prefix(while: \.isDigit)
    rest = rest[digits.endIndex...]
    return digits.isEmpty ? nil : Double("0." + String(decoding: digits, as: UTF8.self))
  }

  /// Two digits after a separator, which the basic format leaves out. Takes nothing unless the digits are there.
  private mutating func field(after separator: Unicode.Scalar) -> Int? {
    var ahead = self
    _ = ahead.skip(separator)
    guard let value = ahead.number(digits: 2) else { return nil }
    self = ahead
    return value
  }

  private mutating func number(digits count: Int) -> Int? {
    let digits = rest.prefix(count)
    guard digits.count == count, digits.allSatisfy(\.isDigit) else { return nil }
    rest = rest[digits.endIndex...]
    return digits.reduce(0) { $0 * 10 + Int($1 - UInt8(ascii: "0")) }
  }

  private mutating func skip(_ character: Unicode.Scalar) -> Bool {
    guard rest.first == UInt8(ascii: character) else { return false }
    rest = rest.dropFirst()
    return true
  }
}
