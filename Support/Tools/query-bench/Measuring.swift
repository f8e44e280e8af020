import Foundation

/// A workload gave a wrong result, so its time means nothing.
struct WrongResult: Error, CustomStringConvertible {
  let description: String
}

func check<Value: Equatable>(_ value: Value, is expected: Value, _ what: String) throws {
  if value != expected { throw WrongResult(description: "\(what) is \(value), not \(expected)") }
}

/// Nanoseconds for each of the `operations` that `body` performs.
func time(
  _ operations: Int, isolation: isolated (any Actor)? = #isolation, _ body: () async throws -> Void
) async rethrows -> Double {
  let start: ContinuousClock.Instant = .now
  try await body()
  return start.duration(to: .now) / .nanoseconds(1) / Double(operations)
}

/// The process's resident memory. Where there is no `/proc`, its peak.
func residentBytes() throws -> Double {
  #if os(Linux)
    let fields: [Substring] = try String(contentsOfFile: "/proc/self/statm", encoding: .utf8).split(separator: " ")
    guard fields.count > 1, let pages = Double(fields[1]) else {
      throw WrongResult(description: "/proc/self/statm has no resident size")
    }
    return pages * Double(sysconf(Int32(_SC_PAGESIZE)))
  #else
    var usage = rusage()
    getrusage(RUSAGE_SELF, &usage)
    return Double(usage.ru_maxrss)
  #endif
}

/// The most resident memory that the process has had.
func peakResidentBytes() throws -> Double {
  #if os(Linux)
    // `getrusage` would count the peak of the process that started this one.
    let lines = try String(contentsOfFile: "/proc/self/status", encoding: .utf8).split(separator: "\n")
    guard let kilobytes = lines.first(where: { $0.hasPrefix("VmHWM") }).flatMap({ Double($0.filter(\.isNumber)) })
    else {
      throw WrongResult(description: "/proc/self/status has no peak size")
    }
    return kilobytes * 1024
  #else
    try residentBytes()
  #endif
}
