import Foundation

/// What a worker reports of one seed.
struct Outcome: Codable {
  let seed: Int
  var stepCount: Int = 0
  var faults: [Fault: Int] = [:]
  var digest: String = ""
  var rule: Violation.Rule?
  var message: String = ""
}

/// Plays seeds, and cuts a failing one down to the steps that matter.
@MainActor final class Player {
  private struct Playback {
    var steps: [Step] = []
    var lines: [String] = []
    var stepCount: Int = 0
    var faults: [Fault: Int] = [:]
    var violation: Violation?
  }

  /// A run takes milliseconds. One that takes this long hangs, and the alarm ends its process.
  private static let hangSeconds: UInt32 = 120

  private let folder: URL
  private var playCount: Int = 0

  init(folder: URL) { self.folder = folder }

  /// With `twice`, it also fails unless a second run leaves the same trace.
  func outcome(of seed: Int, twice: Bool) async -> Outcome {
    let first = await play(seed)
    var violation = first.violation
    if twice, violation == nil {
      let second = await play(seed)
      let same = zip(first.lines, second.lines).prefix { $0 == $1 }.count
      if first.lines != second.lines {
        let ends = [first, second].map { $0.lines.prefix(same + 3).suffix(12).joined(separator: "\n") }
        violation = Violation(.notRepeatable, "Two runs differ:\n\(ends[0])\n— and —\n\(ends[1])")
      }
    }
    return Outcome(
      seed: seed, stepCount: first.stepCount, faults: first.faults,
      digest: Digest(first.lines.joined().utf8).description, rule: violation?.rule, message: violation?.message ?? "")
  }

  /// The trace of a seed. If it fails, that of as few of its steps as still break the same rule.
  func explain(_ seed: Int) async -> [String] {
    var best = await play(seed)
    guard let rule = best.violation?.rule else { return best.lines }
    var size = max(best.steps.count / 2, 1)
    while size > 0 {
      let countBefore = best.steps.count
      for start in stride(from: 0, to: countBefore, by: size).reversed() where start < best.steps.count {
        var steps = best.steps
        steps.removeSubrange(start..<min(start + size, steps.count))
        let shorter = await play(seed, only: steps)
        if shorter.violation?.rule == rule { best = shorter }
      }
      if size > 1 || best.steps.count == countBefore { size /= 2 }
    }
    return best.lines + [best.violation?.message ?? ""]
  }

  private func play(_ seed: Int, only script: [Step]? = nil) async -> Playback {
    alarm(Self.hangSeconds)
    playCount += 1
    var chooser = Chooser(seed: seed)
    var playback = Playback()
    let files = folder.appendingPathComponent("\(seed)-\(playCount)")
    let run = Run(chooser.setup, in: files)
    do {
      try run.begin()
      for index in 0..<(script?.count ?? chooser.length) {
        let step = script?[index] ?? chooser.next(in: run)
        playback.steps.append(step)
        try await run.perform(step)
      }
      try await run.comeToRest()
    } catch {
      playback.violation = error as? Violation ?? Violation(.storeProblem, "\(error)")
    }
    (playback.lines, playback.stepCount, playback.faults) = (run.trace.lines, run.stepCount, run.trace.faults)
    await run.app.dispose()
    try? FileManager.default.removeItem(at: files)
    return playback
  }
}
