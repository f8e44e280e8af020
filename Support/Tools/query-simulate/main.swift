// Runs a model app against a model server over a bad network, from seeds. See docs/simulation.md.
import Foundation

let arguments: [String] = Array(CommandLine.arguments.dropFirst())
var options: [String: Int] = ["--seed": 1, "--runs": 10_000, "--repeat-every": 20]
for index in stride(from: 0, to: arguments.count, by: 2) {
  guard options[arguments[index]] != nil, let value = arguments.dropFirst(index + 1).first.flatMap({ Int32($0) }),
    value > 0
  else {
    let usage =
      "Usage: query-simulate [--seed FIRST] [--runs COUNT] [--repeat-every COUNT], all from 1 to \(Int32.max)\n"
    FileHandle.standardError.write(Data(usage.utf8))
    exit(2)
  }
  options[arguments[index]] = Int(value)
}
let firstSeed: Int = options["--seed", default: 1]
let seeds: Range<Int> = firstSeed..<firstSeed + options["--runs", default: 1]
let repeatEvery: Int = options["--repeat-every", default: 1]

if let worker = Worker.current {
  try await worker.run(seeds, repeatEvery: repeatEvery)
  exit(0)
}

#if os(Linux) || os(macOS)
  // The outbox waits for the disk at each commit, so the stores are kept in memory where the system has a place for that.
  let place: String = FileManager.default.isWritableFile(atPath: "/dev/shm") ? "/dev/shm" : NSTemporaryDirectory()
  let folder: URL = URL(fileURLWithPath: place).appendingPathComponent("query-simulate-\(getpid())")
  let passed: Bool = try await Campaign(seeds: seeds, repeatEvery: repeatEvery, folder: folder).run()
  try? FileManager.default.removeItem(at: folder)
  exit(passed ? 0 : 1)
#else
  FileHandle.standardError.write(Data("query-simulate runs on Linux and macOS\n".utf8))
  exit(2)
#endif
