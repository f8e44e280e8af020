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
  public func run(parameter: Parameter) async throws -> Result { try await send(parameter) }

  /// For the library's own use: the body for one mutation.
  public func _body(for parameter: Parameter) async throws -> any Encodable {
    RequestBody.JSON(value: try await bodyData(for: parameter))
  }
}
