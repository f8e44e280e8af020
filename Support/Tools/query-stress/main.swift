// Drives one client after another from nine threads at once, then soaks one for a virtual day.
// Scripts/stress builds it with Thread Sanitizer, which it needs.
import Foundation
import QueryTesting

let usage: String = "Usage: Scripts/stress [--short] [--operations COUNT] [--seed NUMBER]"
var (operations, seed): (Int, Int) = (1_000_000, 1)
var arguments: ArraySlice<String> = CommandLine.arguments.dropFirst()
while let argument: String = arguments.popFirst() {
  switch (argument, arguments.first.flatMap { Int($0) }) {
  case ("--planted-race", _): PlantedRace.run()
  case ("--short", _): operations = 30_000
  case ("--operations", let count?) where count >= 0: (operations, arguments) = (count, arguments.dropFirst())
  case ("--seed", let number?): (seed, arguments) = (number, arguments.dropFirst())
  default: Report.abort(usage, status: 2)
  }
}
guard let heap: Heap = Heap() else { Report.abort("Thread Sanitizer is not linked in. \(usage)", status: 2) }

let folder: URL = FileManager.default.temporaryDirectory.appendingPathComponent("query-stress-\(UUID())")
let elapsed: () -> String = { [start = ContinuousClock.now] in "\(start.duration(to: .now).components.seconds) s" }
Watchdog.start()
Server.reseed(seed)

let crew: Crew = Crew(size: 8, seed: seed)
var dice: Dice = Dice(seed: seed, stream: 0)
while Report.count(of: .operations) < operations && Report.isClean {
  await Round(folder: folder.appendingPathComponent("stress"), crew: crew, dice: dice.fork()).run()
  Report.say("\(elapsed()): \(Report.count(of: .operations)) operations")
}
if Report.isClean { await Soak(folder: folder.appendingPathComponent("soak"), heap: heap, dice: dice.fork()).run() }

try? FileManager.default.removeItem(at: folder)
Report.say("seed \(seed), \(elapsed()): \(Report.summary)")
exit(Report.isClean ? 0 : 1)
