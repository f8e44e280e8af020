import Foundation

extension Workload {
  /// Where workloads keep their stores.
  static let scratch: URL = FileManager.default.temporaryDirectory.appendingPathComponent("query-bench-\(UUID())")

  func least(of runs: Int) async throws -> [String: Double] {
    defer { try? FileManager.default.removeItem(at: Workload.scratch) }
    var least: [String: Double] = [:]
    for _ in 0..<(runsOnce ? 1 : runs) {
      least.merge(zip(figures.map(\.name), try await measure()), uniquingKeysWith: min)
    }
    return least
  }

  /// Measures on a fresh heap. One that earlier workloads have left in pieces costs cache misses of its own.
  func leastInOwnProcess(of runs: Int) async throws -> [String: Double] {
    #if os(Linux) || os(macOS)
      try readFigures(from: Bundle.main.executablePath ?? "", ["--figures", name], runs: runs)
    #else
      try await least(of: runs)
    #endif
  }
}

/// Runs a program that prints one JSON object of figures.
func readFigures(from program: String, _ arguments: [String], runs: Int = 1) throws -> [String: Double] {
  #if os(Linux) || os(macOS)
    let (process, output) = (Process(), Pipe())
    process.executableURL = URL(fileURLWithPath: program)
    process.arguments = arguments
    process.environment = ProcessInfo.processInfo.environment.merging(["RUNS": "\(runs)"]) { $1 }
    process.standardOutput = output
    try process.run()
    let json = output.fileHandleForReading.readDataToEndOfFile()
    process.waitUntilExit()
    if process.terminationStatus == 0 { return try JSONDecoder().decode([String: Double].self, from: json) }
  #endif
  throw WrongResult(description: "\(arguments.joined(separator: " ")) failed")
}
