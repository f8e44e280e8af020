import Foundation

/// A Gregorian date and time in UTC. Unlike `Calendar`, it refuses 30 February, and costs nothing to set up.
struct CivilTime {
  var year: Int
  var month: Int
  var day: Int
  var hour: Int = 0
  var minute: Int = 0
  var second: Int = 0

  /// Nil if a field is out of range. A leap second counts as the second after it.
  var date: Date? {
    let isLeapYear = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
    let monthLengths: [Int] = [31, isLeapYear ? 29 : 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
    guard (1...9999).contains(year), (1...12).contains(month), (1...monthLengths[month - 1]).contains(day),
      (0..<24).contains(hour), (0..<60).contains(minute), (0...60).contains(second)
    else { return nil }
    let days = Self.days(before: year) - Self.days(before: 1970) + monthLengths[..<(month - 1)].reduce(day - 1, +)
    // In floating point, because `Int` has 32 bits on some watches.
    return Date(timeIntervalSince1970: Double(days) * 86_400 + Double(hour * 3600 + minute * 60 + second))
  }

  private static func days(before year: Int) -> Int {
    let past = year - 1
    return past * 365 + past / 4 - past / 100 + past / 400
  }
}
