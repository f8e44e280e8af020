import Foundation
import QueryHTTP
import QueryTesting

/// Holds each request until a step of the run says what becomes of it.
///
/// The library sends from many threads, so requests arrive here in no fixed order. None moves until the client has
/// settled, and they are then put in the order of their addresses. That is what makes a run repeat from its seed.
@MainActor final class Network {
  /// What can happen to a request next.
  enum Fate: Equatable {
    /// The server deals with it, and the reply stays on its way.
    case reachServer
    /// The reply arrives, after the server has dealt with the request if it has yet to.
    case answer
    case answerThroughRedirect
    case unreachable
    case dropRequest
    /// The client gives up while the server is still working on it.
    case timeOut
    case dropReply
    /// A gateway asks for a sign-in, with a web page.
    case redirectToSignIn
    /// A gateway answers in the server's place.
    case reject(status: Int)
    /// A gateway answers after the server has dealt with it.
    case replaceReply(status: Int)
  }

  /// A request on its way.
  @MainActor final class Flight {
    let request: HTTPRequest
    let label: String
    fileprivate(set) var reply: HTTPResponse?
    fileprivate var outcome: Result<HTTPResponse, any Error>?
    fileprivate let gate: Gate = Gate()

    fileprivate init(_ request: HTTPRequest) {
      self.request = request
      label = "\(request.method) \(request.url.path)"
    }

    fileprivate var isAbandoned: Bool { gate.isPassed }

    fileprivate func wait(on clock: TestClock) async throws -> HTTPResponse {
      await gate.wait(on: clock)
      return try (outcome ?? .failure(CancellationError())).get()
    }
  }

  private struct Transport: HTTPTransport {
    let carry: @MainActor (HTTPRequest) async throws -> HTTPResponse

    func send(_ request: HTTPRequest) async throws -> HTTPResponse { try await carry(request) }
  }

  nonisolated static let origin: String = "https://notes.example"

  private let server: Server
  private let trace: Trace
  private var arrivals: [Flight] = []
  private var failures: [Flight] = []

  /// Oldest first.
  private(set) var flights: [Flight] = []
  /// Whether anything gets through, whatever the device believes.
  var isUp: Bool = true

  init(server: Server, trace: Trace) {
    self.server = server
    self.trace = trace
  }

  func connect(_ test: TestQueryClient) {
    let clock = test.clock
    test.client.http.transport = Transport { [self] request in
      let flight = Flight(request)
      arrivals.append(flight)
      return try await flight.wait(on: clock)
    }
    // A token refresh that fails takes all its requests with it at once, so failures are let through one by one.
    test.client.http.middleware = [
      HTTPMiddleware { [self] request, next in
        do { return try await next(request) } catch { return try await hold(error, of: request, on: clock) }
      }
    ]
  }

  private func hold(_ error: any Error, of request: HTTPRequest, on clock: TestClock) async throws -> HTTPResponse {
    let flight = Flight(request)
    flight.outcome = .failure(error)
    failures.append(flight)
    return try await flight.wait(on: clock)
  }

  /// Lets one failure through. False if none is waiting.
  func releaseFailure() -> Bool {
    failures = failures.filter { !$0.isAbandoned }.sorted { $0.label > $1.label }
    guard let next = failures.popLast() else { return false }
    next.gate.open()
    return true
  }

  /// Takes in what the client has sent and cancelled. Call it once that has settled.
  func update() throws {
    for flight in flights where flight.isAbandoned { try abandon(flight) }
    // Whether a request that was cancelled at once got this far is up to the threads, so it never leaves.
    let sent = arrivals.filter { !$0.isAbandoned }.sorted { $0.label < $1.label }
    arrivals = []
    flights += sent
    for flight in sent { trace.note("sends \(flight.label)") }
  }

  /// The app has died, with its requests on their way.
  func abandonAll() throws {
    for flight in flights { try abandon(flight) }
  }

  private func abandon(_ flight: Flight) throws {
    flights.removeAll { $0 === flight }
    // Every other write reaches the server all the same.
    guard flight.reply == nil, isUp, flight.label.hasPrefix("POST /writes"), "02468".contains(flight.label.suffix(1))
    else { return trace.note("abandons \(flight.label)") }
    trace.note("abandons \(flight.label), which reaches the server")
    _ = try server.respond(to: flight.request, slowly: true)
  }

  /// False if no such request is on its way, or it is too late for that fate.
  func decide(_ fate: Fate, for label: String) throws -> Bool {
    guard let flight = flights.first(where: { $0.label == label }) else { return false }
    let isEarly = flight.reply == nil
    let fate = isUp ? fate : isEarly ? .unreachable : .dropReply
    func serve(slowly: Bool = false) throws -> HTTPResponse {
      if let reply = flight.reply { return reply }
      let reply = try server.respond(to: flight.request, slowly: slowly)
      flight.reply = reply
      if reply.status >= 400 { trace.note("the server says \(reply.status)") }
      if reply.status == 401 { trace.count(.unauthorized) }
      if reply.status == 409 { trace.count(.conflict) }
      return reply
    }
    func end(_ outcome: Result<HTTPResponse, any Error>, as fault: Fault?) {
      if let fault { trace.count(fault) }
      flights.removeAll { $0 === flight }
      flight.outcome = outcome
      flight.gate.open()
    }

    switch fate {
    case .reachServer where isEarly:
      _ = try serve()
      trace.count(.delayedReply)
    case .answer:
      end(.success(try serve()), as: flight === flights.first ? nil : .reordering)
    case .answerThroughRedirect:
      var reply = try serve()
      if reply.status == 200 { reply.url = URL(string: Self.origin + "/results") }
      end(.success(reply), as: .redirectToData)
    case .unreachable where isEarly:
      end(.failure(URLError(isUp ? .cannotConnectToHost : .dataNotAllowed)), as: .unreachableServer)
    case .dropRequest where isEarly:
      end(.failure(URLError(.timedOut)), as: .droppedRequest)
    case .timeOut where isEarly:
      _ = try serve(slowly: true)
      end(.failure(URLError(.timedOut)), as: .slowServer)
    case .dropReply:
      _ = try serve()
      end(.failure(URLError(.networkConnectionLost)), as: .droppedReply)
    case .redirectToSignIn where isEarly:
      let page = HTTPResponse(
        headers: ["Content-Type": "text/html"], body: Data("<!doctype html><title>Sign in</title>".utf8),
        url: URL(string: Self.origin + "/sign-in"))
      end(.success(page), as: .redirectToSignIn)
    case .reject(let status) where isEarly:
      let reply = HTTPResponse(status: status, headers: status == 429 ? ["Retry-After": "7"] : [:])
      end(.success(reply), as: status == 429 ? .rateLimit : .serverError)
    case .replaceReply(let status):
      _ = try serve()
      end(.success(HTTPResponse(status: status)), as: .gatewayError)
    default:
      return false
    }
    return true
  }
}
