import Foundation

let usage: String = """
  Usage: query-demo                      the example app's story, against its own server
         query-demo URL                  sharing, caching and retrying, with a JSON address of yours
         query-demo --observers [URL]    the same, printing observers' states instead of screens
         query-demo --serve              runs the example app's server until interrupted
  """

do {
  try await Command(arguments: CommandLine.arguments.dropFirst()).run()
} catch let error as Command.UsageError {
  leave("\(error.description)\n\(usage)", status: 2)
} catch {
  leave("\(error)", status: 1)
}
