import Foundation
import QueryCore

/// Usage: query-bench [--json] [--quick] [--peer TANSTACK.json] [WORKLOAD...]
///
/// Each figure is the least of RUNS runs (default 5) on fresh clients, in nanoseconds unless its name says otherwise.
/// A wrong result is an error. A missed target is only marked, as it may be the machine's doing.
@main struct Bench {
  private var figures: [String: Double] = [:]
  private var peer: [String: Double] = [:]

  static func main() async {
    do {
      if CommandLine.arguments.last == FileServer.flag { return try FileServer.run() }
      // Detached, so that only the workloads that need the main actor run on it.
      try await Task.detached {
        var bench = Bench()
        try await bench.run(Array(CommandLine.arguments.dropFirst()))
      }.value
    } catch {
      FileHandle.standardError.write(Data("query-bench: \(error)\n".utf8))
      exit(1)
    }
  }

  private mutating func run(_ arguments: [String]) async throws {
    var names = arguments.filter { $0 != "--json" && $0 != "--quick" }
    if let flag = names.firstIndex(of: "--peer"), flag + 1 < names.count {
      let file = URL(fileURLWithPath: names[flag + 1])
      peer = try JSONDecoder().decode([String: Double].self, from: Data(contentsOf: file))
      names.removeSubrange(flag...flag + 1)
    }
    if let unknown = names.first(where: { name in !Workload.all.contains { $0.name == name } }) {
      throw WrongResult(description: "\(unknown) is neither an option nor a workload")
    }
    let isQuick = arguments.contains("--quick")
    let runs = isQuick ? 1 : max(1, ProcessInfo.processInfo.environment["RUNS"].flatMap { Int($0) } ?? 5)

    let chosen = Workload.all.filter { names.isEmpty ? !(isQuick && $0.isLarge) : names.contains($0.name) }
    // What is compared with a floor is measured in three rounds, so that a slow spell of the machine spoils neither.
    for _ in 0..<(names.isEmpty && !isQuick ? 2 : 0) {
      for workload in chosen where workload.isFloorOrComparedWithOne {
        figures[workload.name] = min(
          figures[workload.name] ?? .infinity, try await workload.leastInOwnProcess(of: runs))
      }
    }
    print(Bench.row(["workload", "ours", "measured", "target", peer.isEmpty ? "" : "TanStack"]))
    for workload in chosen {
      let figure = try await names.count == 1 ? workload.least(of: runs) : workload.leastInOwnProcess(of: runs)
      report(workload.name, min(figures[workload.name] ?? .infinity, figure), target: workload.target)
    }
    guard arguments.contains("--json") else { return }
    let encoder = JSONEncoder()
    encoder.outputFormatting = .sortedKeys
    print(String(decoding: try encoder.encode(figures.mapValues { ($0 * 10).rounded() / 10 }), as: UTF8.self))
  }

  private mutating func report(_ name: String, _ figure: Double, target: Workload.Target?) {
    figures[name] = figure
    var cells: [String] = [
      name, String(format: "%.0f", figure), "", "", peer[name].map { String(format: "%.0f", $0) } ?? "",
    ]
    if let target, let floor = target.floor.map({ figures[$0] }) ?? 1 {
      if target.floor != nil { cells[2] = String(format: "%.1f ", figure / floor) + target.label }
      cells[3] = (figure > target.factor * floor ? "MISSED " : "") + String(format: "%g ", target.factor) + target.label
    }
    print(Bench.row(cells))
  }

  private static func row(_ cells: [String]) -> String {
    let figures = cells.dropFirst().map { String(repeating: " ", count: max(1, 15 - $0.count)) + $0 }
    return cells[0].padding(toLength: 30, withPad: " ", startingAt: 0) + figures.joined()
  }
}
