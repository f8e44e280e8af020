import Foundation

/// A process that plays seeds for a campaign, and writes a line for each.
struct Worker {
  enum Job: String {
    case play, explain
  }

  let job: Job
  let folder: URL

  /// Nil unless a campaign started this process.
  static var current: Worker? {
    let environment = ProcessInfo.processInfo.environment
    guard let job = environment["SIMULATION_JOB"].flatMap(Job.init), let path = environment["SIMULATION_FOLDER"]
    else { return nil }
    return Worker(job: job, folder: URL(fileURLWithPath: path))
  }

  var environment: [String: String] { ["SIMULATION_JOB": job.rawValue, "SIMULATION_FOLDER": folder.path] }

  /// Each seed that `repeatEvery` divides is played twice.
  @MainActor func run(_ seeds: Range<Int>, repeatEvery: Int) async throws {
    let player = Player(folder: folder.appendingPathComponent("\(getpid())"))
    for seed in seeds {
      let text =
        switch job {
        case .play: try JSONEncoder().encode(await player.outcome(of: seed, twice: seed.isMultiple(of: repeatEvery)))
        case .explain: Data(await player.explain(seed).map { "  " + $0 }.joined(separator: "\n").utf8)
        }
      // Not `print`, whose buffer a trap would lose.
      try FileHandle.standardOutput.write(contentsOf: text + Data("\n".utf8))
    }
  }
}
