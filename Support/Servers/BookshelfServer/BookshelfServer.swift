import Foundation
import LoopbackServer

/// The example app's backend, in memory and on loopback, with controls to make it misbehave.
package actor BookshelfServer {
  /// The password of every user.
  package static let password: String = "books"

  /// A line for each request that has been answered, such as `GET /feed?after=0 → 200`.
  package private(set) var log: [String] = []

  private var server: LoopbackServer?
  private var library: Library = Library()
  private var sessions: Sessions = Sessions()
  private var faults: [String: [Fault]] = [:]
  /// The reply to each `Idempotency-Key` that has been applied.
  private var replies: [String: Reply] = [:]

  package enum Fault: Sendable {
    /// Answers with this status, and does nothing.
    case status(Int)
    /// Does what was asked, and hangs up without a reply.
    case lostReply
  }

  package init() {}

  /// Starts listening, and returns the address.
  package func start(latency: Duration = .zero) throws -> String {
    let server: LoopbackServer = try LoopbackServer { [weak self] request in
      if latency > .zero { try await Task.sleep(for: latency) }
      return await self?.respond(to: request) ?? .dropped
    }
    self.server = server
    return server.url
  }

  package func stop() { server?.stop() }

  /// Returns the log, and starts a new one.
  package func takeLog() -> [String] {
    defer { log = [] }
    return log
  }

  /// Spoils the next request to a route, such as `GET /feed`.
  package func spoilNext(_ route: String, with fault: Fault) { faults[route, default: []].append(fault) }

  package func expireAccessTokens() { sessions.expireAccessTokens() }
  package func revokeSessions() { sessions = Sessions() }
  package func publish(_ title: String, by author: String) { library.publish(title, by: author) }
  package func like(book id: Int, as user: String) { _ = library.setLiked(true, book: id, user: user) }
  package func comments(onBook id: Int) -> [String] { library.comments(onBook: id)?.map(\.text) ?? [] }

  private func respond(to request: LoopbackServer.Request) -> LoopbackServer.Response {
    let route: String = "\(request.method) \(request.path)"
    let fault: Fault? = faults[route]?.isEmpty == false ? faults[route]?.removeFirst() : nil
    var reply: Reply
    if case .status(let status) = fault {
      reply = .failure(status)
    } else {
      reply = (try? answer(request)) ?? .failure(400)
    }
    if case .lostReply = fault { reply = Reply(outcome: "reply lost", response: .dropped) }
    log.append("\(request.method) \(request.target) → \(reply.outcome)")
    return reply.response
  }

  private func answer(_ request: LoopbackServer.Request) throws -> Reply {
    switch (request.method, request.path) {
    case ("GET", "/status"):
      return try .json(["books": library.bookCount])
    case ("POST", "/sessions"):
      let body: [String: String] = try request.decode()
      guard let user: String = body["user"], body["password"] == Self.password else { return .failure(401) }
      return try .json(sessions.open(for: user))
    case ("POST", "/sessions/renewal"):
      let body: [String: String] = try request.decode()
      return try body["refreshToken"].flatMap { sessions.renew($0) }.map(Reply.json) ?? .failure(401)
    default:
      guard let user: String = sessions.user(authorizedBy: request.header("Authorization")) else {
        return .failure(401)
      }
      let key: String? = request.header("Idempotency-Key")
      if let key, let earlier: Reply = replies[key] { return earlier }
      let reply: Reply = try library.answer(request, for: user)
      if let key { replies[key] = reply }
      return reply
    }
  }
}

struct Reply {
  /// For the log.
  let outcome: String
  let response: LoopbackServer.Response

  static func json(_ value: some Encodable) throws -> Self { Self(outcome: "200", response: try .encoding(value)) }

  static func failure(_ status: Int) -> Self { Self(outcome: "\(status)", response: .json("{}", status: status)) }
}
