import Foundation
import QueryCore

/// The words that the log and the inspector share.
enum Wording {
  private static let maxLength: Int = 300

  /// A value on one line of bounded length, so that an app's text can neither forge log lines nor flood them.
  static func brief(_ value: Any) -> String {
    let scalars = String(describing: value).unicodeScalars
    let head = scalars.prefix(maxLength).map { scalar in
      switch scalar.properties.generalCategory {
      case .control, .lineSeparator, .paragraphSeparator: scalar.escaped(asASCII: true)
      default: String(scalar)
      }
    }.joined()
    return scalars.dropFirst(maxLength).isEmpty ? head : head + "…"
  }

  /// The same for a value of any size, at a cost that does not grow with it.
  static func briefData(_ data: Any) -> String {
    let start = DescriptionStart(of: data, length: maxLength)
    return brief(start.isWhole ? data : start.text + "…")
  }

  /// `08:13:20.250`, in UTC.
  static func timeOfDay(_ date: Date) -> String {
    let day: Int = 86_400_000
    let total = Int64(exactly: (date.timeIntervalSince1970 * 1000).rounded()) ?? 0
    let time: Int = (Int(total % Int64(day)) + day) % day
    let clock: [String] = [time / 3_600_000, time / 60_000 % 60, time / 1000 % 60].map { padded($0, to: 2) }
    return clock.joined(separator: ":") + "." + padded(time % 1000, to: 3)
  }

  /// `5 min ago`.
  static func age(of date: Date, at now: Date) -> String {
    let seconds = now.timeIntervalSince(date)
    guard seconds >= 0 else { return "in the future" }
    let units: [(length: Double, name: String)] = [(86_400, "d"), (3600, "h"), (60, "min")]
    let unit = units.first { seconds >= $0.length } ?? (1, "s")
    return "\(Int(min(seconds / unit.length, 1e9))) \(unit.name) ago"
  }

  static func observers(of query: CachedQuery) -> String {
    count(query.observerCount, "observer") + (query.observerCount > 0 && !query.isActive ? ", inactive" : "")
  }

  static func count(_ count: Int, _ noun: String) -> String { "\(count) \(noun)\(count == 1 ? "" : "s")" }

  private static func padded(_ number: Int, to width: Int) -> String {
    String(repeating: "0", count: max(0, width - String(number).count)) + String(number)
  }
}
