import Foundation

extension Date {
  /// Reads the three formats that RFC 9110, section 5.6.7, obliges a recipient to accept:
  ///
  ///     Sun, 06 Nov 1994 08:49:37 GMT
  ///     Sunday, 06-Nov-94 08:49:37 GMT
  ///     Sun Nov  6 08:49:37 1994
  init?(httpDate text: String, now: Date) {
    var words = text.lowercased().split { " ,-:".contains($0) }
    if words.count == 7 { words = [0, 2, 1, 6, 3, 4, 5].map { words[$0] } + ["gmt"] }
    guard words.count == 8, words[7] == "gmt" || words[7] == "utc",
      let month = Self.months.firstIndex(of: words[2])
    else { return nil }
    let numbers: [Int] = [1, 3, 4, 5, 6].compactMap { Int(words[$0]) }
    guard numbers.count == 5 else { return nil }
    let year = words[3].count == 2 ? Self.year(endingIn: numbers[1], now: now) : numbers[1]
    let time = CivilTime(
      year: year, month: month + 1, day: numbers[0], hour: numbers[2], minute: numbers[3], second: numbers[4])
    guard let date = time.date else { return nil }
    self = date
  }

  /// The latest such year that is at most 50 years ahead.
  private static func year(endingIn digits: Int, now: Date) -> Int {
    let latest: Int = 1970 + 50 + (Int(exactly: (now.timeIntervalSince1970 / 31_556_952).rounded(.down)) ?? 0)
    return latest - (latest - digits) % 100
  }

  private static let months: [Substring] = [
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
  ]
}
