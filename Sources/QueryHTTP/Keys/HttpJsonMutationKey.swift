import Foundation

/// A mutation that is an HTTP request with a JSON body.
///
/// ```swift
/// struct AddBook: HttpJsonMutationKey {
///   typealias Result = Book
///   var url: String { "/books" }
///   func bodyData(for draft: Draft) -> Draft { draft }
/// }
/// ```
public protocol HttpJsonMutationKey: HTTPMutationEndpoint {
  /// What is encoded as the body.
  associatedtype Body: Encodable
  /// What each mutation is given. It is declared again so that `bodyData(for:)` can imply it.
  associatedtype Parameter

  /// The body for one mutation.
  func bodyData(for parameter: Parameter) async throws -> Body
}

extension HttpJsonMutationKey {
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
    try await RequestBody(json: bodyData(for: parameter), encoder: encoder)
  }
}
