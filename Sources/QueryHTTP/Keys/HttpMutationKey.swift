/// A mutation that is an HTTP request with a raw body, a file, a form, or no body.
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
  /// `Data` and a `QueryFile` are sent as they are, a `String` as text, a ``MultipartForm`` as a form, and anything else as
  /// JSON. Nil is no body.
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
  public func run(parameter: Parameter) async throws -> Result { try await send(parameter) }

  /// For the library's own use: the body for one mutation.
  public func _body(for parameter: Parameter) async throws -> any Encodable { try await bodyData(for: parameter) }
}

extension HttpMutationKey where Body == NoContent {
  /// None.
  public func bodyData(for parameter: Parameter) -> NoContent { NoContent() }
}
