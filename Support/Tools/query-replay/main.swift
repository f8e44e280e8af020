// Reads one scenario per line from standard input, and prints what was seen after each of its steps.
import Foundation
import Replay

struct Report: Encodable {
  let name: String
  let see: [[String]]
}

var lineNumber: Int = 0
var hasFailed: Bool = false
while let line: String = readLine() {
  lineNumber += 1
  guard !line.allSatisfy(\.isWhitespace) else { continue }
  do {
    let scenario = try JSONDecoder().decode(Scenario.self, from: Data(line.utf8))
    let report = Report(name: scenario.name, see: try await Replay.run(scenario))
    print(String(decoding: try JSONEncoder().encode(report), as: UTF8.self))
  } catch {
    FileHandle.standardError.write(Data("query-replay: line \(lineNumber): \(error)\n".utf8))
    hasFailed = true
  }
}
exit(hasFailed ? 1 : 0)
