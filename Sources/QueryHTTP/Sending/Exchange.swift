import Foundation
import QueryCore

/// One try of a key: its request, and the way from the reply to its result.
struct Exchange<Endpoint: HTTPEndpoint>: Sendable {
  private let endpoint: Endpoint
  private let deadline: Instant
  var pipeline: Pipeline
  var request: HTTPRequest

  var time: any TimeSource { pipeline.caller.time }

  init(_ endpoint: Endpoint, url address: String, queryItems: [URLQueryItem] = [], body: RequestBody?) async throws {
    guard !address.hasPrefix(URLBuilder.missingAddress) else {
      throw HTTPError(
        .invalidRequest,
        "\(Endpoint.self) has no address. Give it `url: String`, or `url(for:)` with the type of its parameter.")
    }
    self.endpoint = endpoint
    let caller = try Caller()
    try await caller.confirmAccount()
    let configuration = try QueryClient.requireRunning().http
    pipeline = Pipeline(for: endpoint, caller: caller, configuration: configuration)
    deadline = caller.time.now + Interval(endpoint.deadline)
    let url = try URLBuilder.url(address, base: configuration.baseURL, queryItems: endpoint.queryItems + queryItems)
    var headers = configuration.trusts(url) ? configuration.headers : configuration.headers.withoutCredentials
    headers.merge(try await endpoint.headers)
    headers.setIfAbsent("Accept", to: "application/json, */*;q=0.5")
    headers.setIfAbsent("Content-Type", to: body?.contentType)
    request = HTTPRequest(url: url, method: endpoint.method, headers: headers, body: body?.data)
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
      guard endpoint.accepts(status: response.status) else {
        throw HTTPError.status(response, isRetryable: endpoint.isRetryable(status: response.status))
      }
      return try endpoint.decode(response)
    } catch let error as DecodingError {
      throw completed(HTTPError.decoding(Endpoint.Result.self, from: response, error))
    } catch let error as HTTPError {
      throw completed(error)
    }
  }

  /// The result of a mutation, which a redirect may have kept from being applied.
  func result(ofWrite response: HTTPResponse) throws -> Endpoint.Result {
    let record = pipeline.record
    if let redirect = record.redirect,
      redirect.losesWrite(
        record.request ?? request, endingIn: response, isAccepted: endpoint.accepts(status: response.status))
    {
      throw completed(.lostWrite(redirect, response: response))
    }
    return try result(of: response)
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
