import Foundation

extension Workload {
  func least(of runs: Int) async throws -> Double {
    defer { Workload.removeStores() }
    var least: Double = .infinity
    // A second reading of resident memory would only reuse the pages of the first.
    for _ in 0..<(isLarge || name.contains("rss") ? 1 : runs) { least = min(least, try await measure()) }
    return least
  }

  /// Measures on a fresh heap. One that earlier workloads have left in pieces costs cache misses of its own.
  func leastInOwnProcess(of runs: Int) async throws -> Double {
    #if os(Linux) || os(macOS)
      let (process, output): (Process, Pipe) = (Process(), Pipe())
      process.executableURL = Bundle.main.executableURL
      process.arguments = ["--json", name]
      process.environment = ProcessInfo.processInfo.environment.merging(["RUNS": "\(runs)"]) { $1 }
      process.standardOutput = output
      try process.run()
      let lines = output.fileHandleForReading.readDataToEndOfFile().split(separator: UInt8(ascii: "\n"))
      process.waitUntilExit()
      guard process.terminationStatus == 0, let last = lines.last,
        let figure = try JSONDecoder().decode([String: Double].self, from: last)[name]
      else { throw WrongResult(description: "\(name) failed") }
      return figure
    #else
      try await least(of: runs)
    #endif
  }
}
