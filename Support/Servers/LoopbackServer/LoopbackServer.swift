import Foundation

/// A small HTTP/1.1 server on 127.0.0.1, for tests and demos. Each connection carries one request.
///
///     let server: LoopbackServer = try LoopbackServer { request in .json(#"{"id": 1}"#) }
///     defer { server.stop() }
///
/// Sockets are read and written on threads of their own, never on Swift's cooperative pool.
public final class LoopbackServer: Sendable {
  /// Answers a request. Its task is cancelled if the client hangs up, and an error becomes a 500.
  public typealias Handler = @Sendable (Request) async throws -> Response

  private let listener: Listener
  private let journal: Journal = Journal()

  /// Starts listening on a port that the system chooses.
  ///
  /// `beforeReading` runs on each connection's thread, and can block it to hold an upload back.
  public init(handler: @escaping Handler, beforeReading: @escaping @Sendable () -> Void = {}) throws {
    listener = try Listener { [journal] socket in
      Connection(socket: socket, journal: journal).serve(handler, beforeReading: beforeReading)
    }
  }

  deinit { stop() }

  /// The port that the server listens on.
  public var port: Int { listener.port }

  /// The server's address, without a trailing slash.
  public var url: String { "http://127.0.0.1:\(port)" }

  /// Every request that has arrived whole, oldest first.
  public var requests: [Request] { journal.requests }

  /// Returns once `count` requests have arrived in all. Cancelling the task or stopping the server ends the wait too.
  public func waitForRequests(_ count: Int) async {
    await journal.wait { $0.requests.count >= count }
  }

  /// Returns once `count` clients in all have hung up before their reply was complete.
  /// Cancelling the task or stopping the server ends the wait too.
  public func waitForHangUps(_ count: Int) async {
    await journal.wait { $0.hangUps >= count }
  }

  /// Stops listening and drops the open connections. Releasing the server does the same.
  public func stop() {
    listener.stop()
    journal.close()
  }
}
