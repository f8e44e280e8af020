import Foundation

/// A mutation that is an HTTP request with a raw body, or with none.
///
/// ```swift
/// struct UploadCover: HttpMutationKey {
///   typealias Result = NoContent
///   var url: String { "/covers" }
///   var headers: HTTPHeaders { ["Content-Type": "image/jpeg"] }
///   func bodyData(for image: Data) -> Data { image }
/// }
/// ```
public protocol HttpMutationKey: HTTPMutationEndpoint {
  /// `Data` is sent as it is, a `String` as text, and anything else as JSON. Nil is no body.
  associatedtype Body: Encodable = NoContent
  /// What each mutation is given. It is declared again so that `bodyData(for:)` can imply it.
  associatedtype Parameter

  /// The body for one mutation. By default there is none.
  func bodyData(for parameter: Parameter) async throws -> Body

  /// The address for one mutation. It is declared again so that it can imply `Parameter` where there is no body.
  func url(for parameter: Parameter) -> String
}

extension HttpMutationKey {
  /// Sends the request with the HTTP configuration of the client that runs the key.
  public func run(parameter: Parameter) async throws -> Result {
    try await send(parameter) { try await encodedBody(for: parameter) }
  }

  /// Sends the request, and returns its reply as server-sent events. Call it from your own `run(parameter:)`.
  public func events(for parameter: Parameter) async throws -> ServerEvents {
    try await events(for: parameter) { try await encodedBody(for: parameter) }
  }

  /// For the library's own use: encodes the body that every try of a durable mutation sends.
  public func _payloadEncoder(for parameter: Parameter) -> (@Sendable () async throws -> Data)? {
    { RequestBody.payload(of: try await encodedBody(for: parameter)) }
  }

  private func encodedBody(for parameter: Parameter) async throws -> RequestBody? {
    try await RequestBody(bodyData(for: parameter), encoder: encoder)
  }
}

extension HttpMutationKey where Body == NoContent {
  /// None.
  public func bodyData(for parameter: Parameter) -> NoContent { NoContent() }
}
