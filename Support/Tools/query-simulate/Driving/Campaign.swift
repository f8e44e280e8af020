#if os(Linux) || os(macOS)
  import Foundation

  /// Shares the seeds out among worker processes, one for each core, and reports what they find.
  ///
  /// A run is one chain of events on the main actor, so only processes can use a second core. They also turn a trap or
  /// a hang into a failure with a seed.
  struct Campaign: Sendable {
    /// With fewer runs, a kind of fault can be missing by chance.
    private static let runsForEveryFault: Int = 200
    private static let failuresExplained: Int = 3
    private static let failuresListed: Int = 40

    let seeds: Range<Int>
    let repeatEvery: Int
    let folder: URL

    /// Returns whether all is well.
    func run() async throws -> Bool {
      let workerCount = min(ProcessInfo.processInfo.activeProcessorCount, seeds.count)
      let outcomes = try await withThrowingTaskGroup(of: [Outcome].self) { group in
        for worker in 0..<workerCount {
          let bounds = [worker, worker + 1].map { seeds.lowerBound + seeds.count * $0 / workerCount }
          group.addTask { try self.outcomes(of: bounds[0]..<bounds[1]) }
        }
        return try await group.reduce([], +).sorted { $0.seed < $1.seed }
      }

      let failures = outcomes.filter { $0.rule != nil }
      if seeds.count == 1 && failures.isEmpty { try printTrace(of: seeds.lowerBound) }
      for (index, failure) in failures.prefix(Self.failuresListed).enumerated() {
        print("Seed \(failure.seed) fails, \(failure.rule?.rawValue ?? ""): \(failure.message)")
        guard index < Self.failuresExplained, failure.rule != .notRepeatable, failure.rule != .crash else { continue }
        try printTrace(of: failure.seed)
        print("Replay it with: make simulate ARGS=\"--seed \(failure.seed) --runs 1\"\n")
      }

      let counts = Fault.allCases.map { fault in (fault, outcomes.reduce(0) { $0 + $1.faults[fault, default: 0] }) }
      let missing = seeds.count < Self.runsForEveryFault ? [] : counts.filter { $0.1 == 0 }
      print("Injected:", counts.map { "\($0) \($1)" }.joined(separator: ", "))
      for (fault, _) in missing { print("Never injected: \(fault)") }
      print("Digest of all traces:", Digest(outcomes.map(\.digest).joined().utf8))
      let failureCount = failures.count + missing.count
      print("\(outcomes.count) runs, \(outcomes.reduce(0) { $0 + $1.stepCount }) steps, \(failureCount) failures")
      return failureCount == 0
    }

    private func outcomes(of seeds: Range<Int>) throws -> [Outcome] {
      var outcomes: [Outcome] = []
      while let next = seeds.dropFirst(outcomes.count).first {
        let output = try work(.play, on: next..<seeds.upperBound)
        outcomes += try output.split(separator: UInt8(ascii: "\n")).map {
          try JSONDecoder().decode(Outcome.self, from: $0)
        }
        if let fatal = seeds.dropFirst(outcomes.count).first {
          outcomes.append(Outcome(seed: fatal, rule: .crash, message: "It trapped or hung."))
        }
      }
      return outcomes
    }

    private func printTrace(of seed: Int) throws {
      print(String(decoding: try work(.explain, on: seed..<seed + 1), as: UTF8.self), terminator: "")
    }

    private func work(_ job: Worker.Job, on seeds: Range<Int>) throws -> Data {
      let (process, pipe) = (Process(), Pipe())
      process.executableURL = Bundle.main.executableURL
      process.arguments = [
        "--seed", "\(seeds.lowerBound)", "--runs", "\(seeds.count)", "--repeat-every", "\(repeatEvery)",
      ]
      process.environment = ProcessInfo.processInfo.environment.merging(Worker(job: job, folder: folder).environment) {
        $1
      }
      process.standardOutput = pipe
      try process.run()
      defer { process.waitUntilExit() }
      return try pipe.fileHandleForReading.readToEnd() ?? Data()
    }
  }
#endif
