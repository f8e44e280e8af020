import Foundation
import QueryCore

/// Usage: query-bench [--json] [--quick] [--peer tanstack.js] [WORKLOAD...]
///        query-bench --tour SCALE [FOLDER]
///
/// Each figure is the least of several runs on fresh clients, in nanoseconds unless its name says otherwise. A wrong result
/// or a missed count is an error. A missed time is only marked, as it may be the machine's doing.
@main struct Bench {
  private var figures: [String: Double] = [:]
  private var peerFigures: [String: Double] = [:]
  private var missedCounts: [String] = []
  private var peerScript: String?

  static func main() {
    let arguments = Array(CommandLine.arguments.dropFirst())
    #if os(Linux)
      if arguments.first == "--tour" { Tour.main(Array(arguments.dropFirst())) }
    #endif
    // Detached, so that only the workloads that need the main actor run on it.
    Task.detached {
      var bench = Bench()
      do { try await bench.run(arguments) } catch { fail(with: error) }
      exit(0)
    }
    dispatchMain()
  }

  static func fail(with error: any Error) -> Never {
    FileHandle.standardError.write(Data("query-bench: \(error)\n".utf8))
    exit(1)
  }

  /// Unlike `print`, it holds nothing back when the output is a file or a pipe.
  static func write(_ line: String) { FileHandle.standardOutput.write(Data((line + "\n").utf8)) }

  static func write(json figures: [String: Double]) throws {
    let encoder = JSONEncoder()
    encoder.outputFormatting = .sortedKeys
    write(String(decoding: try encoder.encode(figures.mapValues { ($0 * 100).rounded() / 100 }), as: UTF8.self))
  }

  private mutating func run(_ arguments: [String]) async throws {
    if arguments == [FileServer.flag] { return try FileServer.run() }
    var names = arguments.filter { !["--json", "--quick", "--figures"].contains($0) }
    if let flag = names.firstIndex(of: "--peer"), flag + 1 < names.count {
      peerScript = names[flag + 1]
      names.removeSubrange(flag...flag + 1)
    }
    if let unknown = names.first(where: { name in !Workload.all.contains { $0.yields(name) } }) {
      throw WrongResult(description: "\(unknown) is neither an option nor a workload")
    }
    let isQuick = arguments.contains("--quick")
    let runs = isQuick ? 1 : max(1, ProcessInfo.processInfo.environment["RUNS"].flatMap { Int($0) } ?? 3)
    let chosen = Workload.all.filter { names.isEmpty ? !(isQuick && $0.isLarge) : names.contains(where: $0.yields) }
    // This is how a workload's own process is started.
    if arguments.contains("--figures"), let workload = chosen.first {
      return try Bench.write(json: try await workload.least(of: runs))
    }

    // What is compared with a floor is measured in two rounds, so that a slow spell of the machine spoils neither.
    for workload in chosen where names.isEmpty && !isQuick && workload.isFloorOrComparedWithOne {
      try await measure(workload, runs: runs, inOwnProcess: true)
    }
    Bench.write(Bench.row(["workload", "ours", "measured", "target", peerScript == nil ? "" : "TanStack"]))
    for workload in chosen {
      try await measure(workload, runs: runs, inOwnProcess: chosen.count > 1)
      for figure in workload.figures { report(figure) }
    }
    if arguments.contains("--json") { try Bench.write(json: figures) }
    guard missedCounts.isEmpty else {
      throw WrongResult(description: "over the limit: \(missedCounts.joined(separator: ", "))")
    }
  }

  /// TanStack Query gets the same runs, straight after ours.
  private mutating func measure(_ workload: Workload, runs: Int, inOwnProcess: Bool) async throws {
    let runs = workload.runsOnce ? 1 : runs
    let ours = try await inOwnProcess ? workload.leastInOwnProcess(of: runs) : workload.least(of: runs)
    figures.merge(ours, uniquingKeysWith: min)
    guard let peerScript else { return }
    let theirs = try readFigures(from: "/usr/bin/env", ["node", peerScript, workload.name], runs: runs)
    peerFigures.merge(theirs, uniquingKeysWith: min)
  }

  private mutating func report(_ figure: Workload.Figure) {
    guard let value = figures[figure.name] else { return }
    func text(_ value: Double) -> String {
      String(format: value < 100 && value != value.rounded() ? "%.1f" : "%.0f", value)
    }

    var cells = [figure.name, text(value), "", "", peerFigures[figure.name].map(text) ?? ""]
    if let target = figure.target, let floor = target.floor.map({ figures[$0] }) ?? 1 {
      let isMissed = value > target.factor * floor
      if target.floor != nil { cells[2] = String(format: "%.1f ", value / floor) + target.label }
      cells[3] = (isMissed ? "MISSED " : "") + String(format: "%g ", target.factor) + target.label
      if isMissed && target.isCount { missedCounts.append(figure.name) }
    }
    Bench.write(Bench.row(cells))
  }

  private static func row(_ cells: [String]) -> String {
    let figures = cells.dropFirst().map { String(repeating: " ", count: max(1, 15 - $0.count)) + $0 }
    return cells[0].padding(toLength: 36, withPad: " ", startingAt: 0) + figures.joined()
  }
}
