// Kills an app that is writing to its store, again and again, and checks what each relaunch finds.
//
// Usage: query-kill-test [--kills COUNT] [--seed NUMBER]
import Foundation

let arguments: [String] = Array(CommandLine.arguments.dropFirst())

if let victim: Victim = Victim(arguments: arguments) {
  try await victim.run()
  exit(0)
}

var options: [String: Int] = ["--kills": 200, "--seed": 1]
for index in stride(from: 0, to: arguments.count, by: 2) {
  guard options[arguments[index]] != nil, let value = arguments.dropFirst(index + 1).first.flatMap({ Int($0) }),
    value > 0
  else {
    FileHandle.standardError.write(Data("Usage: query-kill-test [--kills COUNT] [--seed NUMBER], both above 0\n".utf8))
    exit(2)
  }
  options[arguments[index]] = value
}

#if os(Linux) || os(macOS)
  let tally: Tally = try await Killer(seed: UInt64(options["--seed", default: 1])).run(
    kills: options["--kills", default: 1])
  print("\(tally.applied) mutations applied, \(tally.replayed) repeated requests ignored, \(tally.restored) restored")
  print("\(tally.created) created under local ids, \(tally.found) found by alreadyApplied")
  print("\(tally.kills) kills, \(tally.lost) lost, \(tally.duplicated) duplicated, \(tally.corrupt) corrupt")
  exit(tally.lost + tally.duplicated + tally.corrupt == 0 ? 0 : 1)
#else
  FileHandle.standardError.write(Data("query-kill-test runs on Linux and macOS\n".utf8))
  exit(2)
#endif
