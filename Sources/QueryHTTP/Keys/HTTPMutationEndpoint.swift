import Foundation
import QueryCore

/// What ``HttpMutationKey`` and ``HttpJsonMutationKey`` have in common: a request that depends on a parameter.
///
/// Each try of one mutation carries the same `Idempotency-Key`, and the upload's progress reaches its observer.
public protocol HTTPMutationEndpoint: MutationKey, HTTPEndpoint {
  /// The address for one mutation. By default, `url`.
  func url(for parameter: Parameter) -> String

  /// The query items for one mutation, added after `queryItems`. By default there are none.
  func queryItems(for parameter: Parameter) -> [URLQueryItem]

  /// Makes last changes to the request, such as an `If-Match` field. By default it does nothing.
  func prepare(_ request: inout HTTPRequest, for parameter: Parameter) async throws
}

extension HTTPMutationEndpoint {
  /// `POST`.
  public var method: HTTPMethod { .post }

  /// `url`.
  public func url(for parameter: Parameter) -> String { url }

  /// None.
  public func queryItems(for parameter: Parameter) -> [URLQueryItem] { [] }

  /// Does nothing.
  public func prepare(_ request: inout HTTPRequest, for parameter: Parameter) {}

  func send(_ parameter: Parameter, encode: () async throws -> RequestBody?) async throws -> Result {
    let exchange = try await exchange(for: parameter, streams: false, encode: encode)
    return try exchange.result(ofWrite: await exchange.send())
  }

  func events(for parameter: Parameter, encode: () async throws -> RequestBody?) async throws -> ServerEvents {
    try await exchange(for: parameter, streams: true, encode: encode).events(isWrite: true)
  }

  /// A durable mutation sends the body that was encoded at its submission, and any other the one from `encode`.
  private func exchange(for parameter: Parameter, streams: Bool, encode: () async throws -> RequestBody?) async throws
    -> Exchange<Self>
  {
    let payload = await QueryContext.current?.payload(for: self)
    let body = if let payload { RequestBody(payload: payload) } else { try await encode() }
    var exchange = try await Exchange(
      self, url: url(for: parameter), queryItems: queryItems(for: parameter), body: body, streams: streams)
    if let context = QueryContext.current {
      exchange.request.headers.setIfAbsent("Idempotency-Key", to: context.idempotencyKey?.uuidString)
      exchange.request.onUploadProgress = { context.reportProgress($0) }
    }
    try await prepare(&exchange.request, for: parameter)
    return exchange
  }
}
