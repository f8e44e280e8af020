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

  /// For the library's own use: what `bodyData(for:)` gives.
  func _body(for parameter: Parameter) async throws -> any Encodable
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

  /// None.
  public func _body(for parameter: Parameter) async throws -> any Encodable { NoContent() }

  /// For the library's own use: encodes the body that every try of a durable mutation sends.
  public func _payloadEncoder(for parameter: Parameter) -> (@Sendable () async throws -> Data)? {
    { try await RequestBody.payload(of: encodedBody(for: parameter)) }
  }

  /// Sends the request, and returns its reply as server-sent events. Call it from your own `run(parameter:)`.
  public func events(for parameter: Parameter) async throws -> ServerEvents {
    try await exchange(for: parameter, delivery: .events).events(isWrite: true)
  }

  func send(_ parameter: Parameter) async throws -> Result {
    let exchange = try await exchange(for: parameter, delivery: .whole)
    return try exchange.result(ofWrite: await exchange.send())
  }

  private func encodedBody(for parameter: Parameter) async throws -> RequestBody? {
    let body = try await _body(for: parameter)
    return try RequestBody(body, encoder: encoder)
  }

  /// A durable mutation sends the body that was encoded at its submission.
  private func exchange(for parameter: Parameter, delivery: ReplyDelivery) async throws -> Exchange<Self> {
    let payload = await QueryContext.current?.payload(for: self)
    let body = if let payload { try RequestBody(payload: payload) } else { try await encodedBody(for: parameter) }
    var exchange = try await Exchange(
      self, url: url(for: parameter), queryItems: queryItems(for: parameter), body: body, delivery: delivery)
    if let context = QueryContext.current {
      exchange.request.headers.setIfAbsent("Idempotency-Key", to: context.idempotencyKey?.uuidString)
      exchange.request.onUploadProgress = { context.reportProgress($0) }
    }
    try await prepare(&exchange.request, for: parameter)
    return exchange
  }
}
