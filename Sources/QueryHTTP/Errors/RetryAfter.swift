import Foundation

extension HTTPResponse {
  /// The wait that `Retry-After` asks for (RFC 9110, section 10.2.3), or nil if it is missing or malformed.
  func retryAfter(now: Date) -> Duration? {
    guard let value = headers["Retry-After"] else { return nil }
    let wait: Double
    if value.utf8.allSatisfy({ $0.isDigit || $0 == UInt8(ascii: ".") }), let seconds = Double(value) {
      wait = seconds
    } else if let date = Date(httpDate: value, now: now) {
      // Measured against the server's own clock, a wrong date on the device does no harm.
      wait = date.timeIntervalSince(self.date("Date", now: now) ?? now)
    } else {
      return nil
    }
    return .seconds(min(max(wait, 0), Double(Int32.max)))
  }

  func date(_ field: String, now: Date) -> Date? { headers[field].flatMap { Date(httpDate: $0, now: now) } }
}
