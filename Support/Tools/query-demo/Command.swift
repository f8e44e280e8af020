import BookshelfServer
import Foundation

/// What the command line asks for.
@MainActor struct Command {
  struct UsageError: Error {
    let description: String
  }

  private static let timeLimit: Int = 19

  private var address: String?
  private var serves: Bool = false
  private var showsScreens: Bool = true

  init(arguments: ArraySlice<String>) throws {
    for argument in arguments where !argument.isEmpty {
      switch argument {
      case "--serve": serves = true
      case "--observers": showsScreens = false
      case _ where argument.hasPrefix("-"): throw UsageError(description: "There is no option \(argument).")
      case _ where address != nil: throw UsageError(description: "Give one address at most.")
      default: address = try Self.validated(argument)
      }
    }
    if serves && (address != nil || !showsScreens) { throw UsageError(description: "--serve takes nothing else.") }
  }

  func run() async throws {
    if serves { return try await serve() }
    Task.detached { [limit = Self.timeLimit] in
      try await Task.sleep(for: .seconds(limit))
      leave("Stopped, because it did not finish within \(limit) seconds.", status: 1)
    }
    if let address {
      try await BasicsStory(source: .remote(address), stage: stage).play()
    } else {
      try await playOnOwnServer()
    }
    say("\nEvery check passed.")
  }

  private var stage: Stage {
    #if os(Linux)
      if showsScreens { return .screens }
    #endif
    return .observers
  }

  private func playOnOwnServer() async throws {
    let server = BookshelfServer()
    let address = try await server.start(latency: .milliseconds(50))
    #if os(Linux)
      if showsScreens { return try await BookshelfStory(server: server, address: address).play() }
    #endif
    try await BasicsStory(source: .local(server, at: address), stage: stage).play()
  }

  private func serve() async throws {
    let server = BookshelfServer()
    let address = try await server.start(latency: .milliseconds(300))
    say("BOOKSHELF_SERVER=\(address)")
    say("Sign in with any name and the password \"\(BookshelfServer.password)\". Tokens expire each minute.")
    for second in 1... {
      try await Task.sleep(for: .seconds(1))
      for line in await server.takeLog() { say(line) }
      if second.isMultiple(of: 60) { await server.expireAccessTokens() }
    }
  }

  private static func validated(_ address: String) throws -> String {
    guard let url = URL(string: address), ["http", "https"].contains(url.scheme?.lowercased()),
      url.host?.isEmpty == false
    else { throw UsageError(description: "\"\(address)\" is not an address that starts with http:// or https://.") }
    return address
  }
}
