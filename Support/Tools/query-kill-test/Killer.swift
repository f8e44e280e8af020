import Foundation
import LoopbackServer

// Only these systems can start a process.
#if os(Linux) || os(macOS)
  /// Launches victims and kills them.
  struct Killer {
    /// A new store is begun this often, so that kills also fall on its creation.
    private static let killsPerStore: Int = 20
    /// How long a launch may take to make its next report, or the last to empty its outbox, before it counts as stuck.
    private static let patience: TimeInterval = 60

    /// Some time after a number of the victim's reports, so that a slow machine gets as far as a fast one.
    private struct Moment {
      let reports: Int
      let delay: TimeInterval
    }

    let seed: UInt64

    func run(kills: Int) async throws -> Tally {
      let ledger = Ledger(seed: ~seed)
      let server = try LoopbackServer { await ledger.respond(to: $0) }
      let root = FileManager.default.temporaryDirectory.appendingPathComponent("query-kill-test-\(UUID())")
      defer {
        server.stop()
        try? FileManager.default.removeItem(at: root)
      }

      var random = SplitMix(state: seed)
      for first in stride(from: 0, to: kills, by: Self.killsPerStore) {
        let directory = root.appendingPathComponent("\(first)")
        let end = min(first + Self.killsPerStore, kills)
        for launch in first...end {
          let victim = Victim(directory: directory, server: server.url, launch: launch, isLast: launch == end)
          // A quarter of the moments fall on starting up: on creation, recovery and replay.
          let isEarly = Int.random(in: 0..<4, using: &random) == 0
          let moment = Moment(
            reports: isEarly ? 0 : Int.random(in: 1...40, using: &random),
            delay: Double.random(in: 0..<(isEarly ? 0.08 : 0.03), using: &random))
          await ledger.willStart(launch: launch)
          try await supervise(
            victim, until: victim.isLast ? Moment(reports: 1, delay: Self.patience) : moment, ledger: ledger)
          for fault in try Inspection.faults(of: directory.appendingPathComponent("default")) {
            await ledger.fail(\.corrupt, fault)
          }
        }
        await ledger.closeBooks()
        for name in (try? FileManager.default.contentsOfDirectory(atPath: directory.path + "/default/files")) ?? [] {
          await ledger.fail(\.corrupt, "the files of \(name) were left behind")
        }
      }
      return await ledger.tally
    }

    private func supervise(_ victim: Victim, until moment: Moment, ledger: Ledger) async throws {
      let (output, status) = try await withCheckedThrowingContinuation { continuation in
        Thread.detachNewThread {
          continuation.resume(with: Result { try Self.launch(victim.arguments, killingAt: moment) })
        }
      }
      let lines = output.split(separator: UInt8(ascii: "\n"))
      for line in lines { await ledger.hear(try JSONDecoder().decode(Report.self, from: line)) }
      if status != (victim.isLast ? 0 : SIGKILL) || lines.count < moment.reports {
        await ledger.fail(\.corrupt, "launch \(victim.launch) crashed or was stuck (status \(status))")
      } else if !victim.isLast {
        await ledger.countKill()
      }
    }

    /// Blocks until the process has ended, and returns what it printed and its exit status or signal.
    private static func launch(_ arguments: [String], killingAt moment: Moment) throws -> (Data, Int32) {
      let pipe = Pipe()
      let process = Process()
      let ended = DispatchSemaphore(value: 0)
      process.executableURL = Bundle.main.executableURL
      process.arguments = arguments
      process.standardOutput = pipe
      process.terminationHandler = { _ in ended.signal() }
      try process.run()

      let reader = pipe.fileHandleForReading
      defer { try? reader.close() }
      var output = Data()
      var readable = pollfd(fd: reader.fileDescriptor, events: Int16(POLLIN), revents: 0)
      while output.count(where: { $0 == UInt8(ascii: "\n") }) < moment.reports,
        poll(&readable, 1, Int32(patience * 1000)) > 0
      {
        let more = reader.availableData
        if more.isEmpty { break }
        output += more
      }
      if ended.wait(timeout: .now() + moment.delay) == .timedOut {
        kill(process.processIdentifier, SIGKILL)
        ended.wait()
      }
      return (output + reader.readDataToEndOfFile(), process.terminationStatus)
    }
  }
#endif
