import BookshelfServer
import Foundation
import QueryHTTP

/// A JSON address, with ways to see its requests and to make one fail.
struct Source {
  let address: String
  let heading: String
  var middleware: [HTTPMiddleware] = []
  /// The requests since this was last called.
  let takeLog: () async -> [String]
  let failNext: () async -> Void

  static func local(_ server: BookshelfServer, at address: String) -> Self {
    Self(
      address: address + "/status", heading: "The server saw:", takeLog: { await server.takeLog() },
      failNext: { await server.spoilNext("GET /status", with: .status(503)) })
  }

  /// Somebody else's server cannot be watched or told to fail, so both happen on the way out.
  static func remote(_ address: String) -> Self {
    let tap = Tap()
    return Self(
      address: address, heading: "The client sent:",
      middleware: [HTTPMiddleware { request, next in try await tap.send(request, next) }],
      takeLog: { await tap.takeLog() }, failNext: { await tap.failNext() })
  }
}

private actor Tap {
  private var log: [String] = []
  private var failsNext: Bool = false

  func failNext() { failsNext = true }

  func takeLog() -> [String] {
    defer { log = [] }
    return log
  }

  func send(_ request: HTTPRequest, _ next: HTTPMiddleware.Next) async throws -> HTTPResponse {
    guard !failsNext else {
      failsNext = false
      log.append("GET \(request.url.path) → dropped by the demo")
      throw URLError(.networkConnectionLost)
    }
    let response = try await next(request)
    log.append("GET \(request.url.path) → \(response.status)")
    return response
  }
}
