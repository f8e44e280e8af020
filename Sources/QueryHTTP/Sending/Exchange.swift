import Foundation
import QueryCore

/// One try of a key: its request, and the way from the reply to its result.
struct Exchange<Endpoint: HTTPEndpoint>: Sendable {
  private let endpoint: Endpoint
  private let deadline: Instant
  var pipeline: Pipeline
  var request: HTTPRequest

  var time: any TimeSource { pipeline.caller.time }

  init(
    _ endpoint: Endpoint, url address: String, queryItems: [URLQueryItem] = [], body: RequestBody?,
    delivery: ReplyDelivery = .whole
  ) async throws {
    guard !address.hasPrefix(URLBuilder.missingAddress) else {
      throw HTTPError(
        .invalidRequest,
        "\(Endpoint.self) has no address. Give it `url: String`, or `url(for:)` with the type of its parameter.")
    }
    self.endpoint = endpoint
    let caller = try Caller()
    try await caller.confirmAccount()
    let configuration = try QueryClient.requireRunning().http
    pipeline = Pipeline(for: endpoint, caller: caller, configuration: configuration, delivery: delivery)
    deadline = caller.time.now + Interval(endpoint.deadline)
    let url = try URLBuilder.url(address, base: configuration.baseURL, queryItems: endpoint.queryItems + queryItems)
    var headers = configuration.trusts(url) ? configuration.headers : configuration.headers.withoutCredentials
    if let accepted = delivery.acceptedType { headers["Accept"] = accepted }
    headers.merge(try await endpoint.headers)
    headers.setIfAbsent("Accept", to: "application/json, */*;q=0.5")
    if let body { headers["Content-Type"] = body.contentType(declared: headers["Content-Type"]) }
    request = HTTPRequest(url: url, method: endpoint.method, headers: headers)
    if let body { request.content = try await BodyContent(body) }
    if request.bodyFile != nil, let context = caller.context {
      request.onUploadProgress = { context.reportProgress($0) }
    }
    request.timeout = endpoint.timeout
    request.maxResponseSize = max(configuration.maxResponseSize, 0)
  }

  func send() async throws -> HTTPResponse {
    do {
      return try await time.run(until: deadline, reason: "The request did not end by its deadline.") {
        try await pipeline.send(request)
      }
    } catch let error as HTTPError {
      throw completed(error)
    }
  }

  func result(of response: HTTPResponse) throws -> Endpoint.Result {
    do {
      try checkStatus(of: response)
      return try endpoint.decode(response)
    } catch let error as DecodingError {
      throw completed(HTTPError.decoding(Endpoint.Result.self, from: response, error))
    } catch let error as HTTPError {
      throw completed(error)
    }
  }

  /// Puts the reply of a download in its place, and returns that.
  func finish(_ download: Download, with response: HTTPResponse) async throws -> URL {
    do {
      try checkStatus(of: response)
      try await pipeline.caller.confirmAccount()
      try download.finish(with: response, to: pipeline.record.request ?? request)
      return download.destination
    } catch let error as HTTPError {
      throw completed(error)
    }
  }

  /// The result of a mutation, which a redirect may have kept from being applied.
  func result(ofWrite response: HTTPResponse) throws -> Endpoint.Result {
    try checkRedirect(ofWrite: response)
    return try result(of: response)
  }

  /// Sends a request for server-sent events, and returns once the server has accepted it.
  ///
  /// Status 204 is an empty stream. With `needsStream` it is an error, as that is how a server says to stop reconnecting.
  func events(isWrite: Bool = false, needsStream: Bool = false) async throws -> ServerEvents {
    defer { pipeline.takeStream()?.cancel() }
    let response = try await send()
    if isWrite { try checkRedirect(ofWrite: response) }
    do {
      try checkStatus(of: response)
      if response.status == 204 && needsStream {
        throw HTTPError(.status, "The server answered 204, which asks not to connect again.", response: response)
      }
      guard response.isEventStream || response.status == 204 else { throw HTTPError.notEventStream(response) }
    } catch let error as HTTPError {
      throw completed(error)
    }
    // A body means that middleware has answered in the server's place.
    return ServerEvents(
      response: response, stream: response.body.isEmpty ? pipeline.takeStream() : nil,
      maxEventSize: request.maxResponseSize, deadline: deadline, complete: { completed($0) })
  }

  private func checkStatus(of response: HTTPResponse) throws {
    guard !endpoint.accepts(status: response.status) else { return }
    throw HTTPError.status(response, isRetryable: endpoint.isRetryable(status: response.status))
  }

  private func checkRedirect(ofWrite response: HTTPResponse) throws {
    let record = pipeline.record
    if let redirect = record.redirect,
      redirect.losesWrite(
        record.request ?? request, endingIn: response, isAccepted: endpoint.accepts(status: response.status))
    {
      throw completed(.lostWrite(redirect, response: response))
    }
  }

  /// Every error leaves through here.
  private func completed(_ error: HTTPError) -> HTTPError {
    let record = pipeline.record
    var error = error.naming(request).hiding(record.secrets)
    if error.kind == .status, record.redirect?.turnedIntoGetBy != nil { error.followsAnswer = true }
    let limit = max(pipeline.configuration.maxRetryAfter, .zero)
    error.retryAfter = error.retryAfter ?? error.response?.retryAfter(now: time.date).map { min($0, limit) }
    return error
  }
}
