import Foundation
import QueryCore

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// Sends through a URLSession that belongs to the client's account, so no cookie or connection reaches another.
struct DefaultTransport: HTTPTransport {
  var sendsBodyFiles: Bool { true }

  func send(_ request: HTTPRequest) async throws -> HTTPResponse {
    try await Self.current().send(request)
  }

  func stream(_ request: HTTPRequest, to writer: HTTPStreamWriter) async throws {
    try await Self.current().stream(request, to: writer)
  }

  private static func current() throws -> URLSessionTransport {
    let client = try QueryClient.requireRunning()
    let session = QueryContext.current?.session ?? client.session
    guard session.isCurrent else { throw QueryError.cancelled }
    let own = session.attachment(orAdopt: SessionTransport(client: client))
    own.takeCookies(of: session.account)
    return own.transport
  }
}

/// The cookies of a client's accounts between their sessions, in memory.
private struct KeptCookies: Sendable {
  let byAccount: Locked<[String?: [HTTPCookie]]> = Locked([:])
}

/// One session's URLSession, and the passing of its cookies to the account's next.
private struct SessionTransport: SessionAttachment {
  let transport: URLSessionTransport
  private let cookies: HTTPCookieStorage?
  private let kept: KeptCookies
  private weak var client: QueryClient?

  init(client: QueryClient) {
    let configuration = URLSessionConfiguration.ephemeral
    transport = URLSessionTransport(configuration: configuration)
    cookies = configuration.httpCookieStorage
    kept = client.setAttachment(KeptCookies(), replaces: false)
    self.client = client
  }

  /// Takes the account's kept cookies, and those from a time without an account, which may hold its sign-in.
  func takeCookies(of account: String?) {
    kept.byAccount.withLock { kept in
      let earlier = (kept.removeValue(forKey: account) ?? []) + (kept.removeValue(forKey: nil) ?? [])
      guard !earlier.isEmpty else { return }
      // Its own are the newest, so they are set last.
      for cookie in earlier + (cookies?.cookies ?? []) { cookies?.setCookie(cookie) }
    }
  }

  func didWipeClosedStore(of account: String?) { kept.byAccount.withLock { $0[account] = nil } }

  func sessionDidEnd(account: String?, wasWiped: Bool) {
    takeCookies(of: account)
    if !wasWiped { kept.byAccount.withLock { $0[account] = cookies?.cookies } }
    // The next session may end in a wipe before it sends anything.
    if let client { _ = client.session.attachment(orAdopt: SessionTransport(client: client)) }
  }
}
