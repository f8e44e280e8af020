import Foundation
import QueryCore

/// One try of a key: its request, and the way from the reply to its result.
struct Exchange<Endpoint: HTTPEndpoint> {
  private let endpoint: Endpoint
  private let configuration: HTTPConfiguration
  let time: any TimeSource
  var request: HTTPRequest

  init(_ endpoint: Endpoint, url address: String, queryItems: [URLQueryItem] = [], body: RequestBody?) async throws {
    self.endpoint = endpoint
    do {
      // Not held across a suspension, so that releasing the client ends the transfer.
      let client = try QueryClient.requireRunning()
      configuration = client.http
      time = client.environment.time
    }
    let url = try URLBuilder.url(
      address, base: configuration.baseURL, queryItems: endpoint.queryItems + queryItems)
    var headers =
      configuration.trusts(url) ? configuration.headers : configuration.headers.withoutCredentials
    headers.merge(try await endpoint.headers)
    headers.setIfAbsent("Accept", to: "application/json, */*;q=0.5")
    headers.setIfAbsent("Content-Type", to: body?.contentType)
    request = HTTPRequest(url: url, method: endpoint.method, headers: headers, body: body?.data)
    request.timeout = endpoint.timeout
    request.maxResponseSize = max(configuration.maxResponseSize, 0)
  }

  func send() async throws -> HTTPResponse {
    do {
      return try await configuration.send(request, authenticated: endpoint.usesAuthentication)
    } catch let error as HTTPError {
      throw error.naming(request)
    }
  }

  func result(of response: HTTPResponse) throws -> Endpoint.Result {
    do {
      guard endpoint.accepts(status: response.status) else {
        throw HTTPError.status(response, maxRetryAfter: configuration.maxRetryAfter, now: time.date)
      }
      return try endpoint.decode(response)
    } catch let error as DecodingError {
      throw HTTPError.decoding(Endpoint.Result.self, from: response, error).naming(request)
    } catch let error as HTTPError {
      throw error.naming(request)
    }
  }
}
