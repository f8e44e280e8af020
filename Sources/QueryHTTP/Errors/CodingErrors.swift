import Foundation

extension HTTPError {
  static func decoding(_ type: Any.Type, from response: HTTPResponse, _ error: DecodingError) -> HTTPError {
    let fault: (keys: [any CodingKey], reason: String) =
      switch error {
      case .keyNotFound(let key, let context): (context.codingPath + [key], "The field is missing.")
      case .valueNotFound(_, let context): (context.codingPath, "The value is null, but not optional.")
      case .typeMismatch(_, let context): (context.codingPath, context.debugDescription)
      case .dataCorrupted(let context): (context.codingPath, context.debugDescription + syntaxDetail(context))
      @unknown default: ([], "\(error)")
      }
    let path = fieldPath(fault.keys)
    return HTTPError(
      .decoding, "The reply does not decode as \(type)\(path.map { " at \($0)" } ?? ""): \(fault.reason)",
      response: response, fieldPath: path, underlyingError: error)
  }

  static func encoding(_ type: Any.Type, _ error: any Error) -> HTTPError {
    guard case EncodingError.invalidValue(_, let context) = error else {
      return HTTPError(.invalidRequest, "\(type) does not encode as JSON: \(error)", underlyingError: error)
    }
    // The error itself is dropped: it holds the value, which may be a password.
    let path = fieldPath(context.codingPath)
    return HTTPError(
      .invalidRequest, "\(type) does not encode as JSON\(path.map { " at \($0)" } ?? ""): \(context.debugDescription)",
      fieldPath: path)
  }

  /// Where the parser stopped, which it says only in the error beneath.
  private static func syntaxDetail(_ context: DecodingError.Context) -> String {
    let detail = context.underlyingError.flatMap { ($0 as NSError).userInfo[NSDebugDescriptionErrorKey] }
    return (detail as? String).map { " \($0)" } ?? ""
  }

  private static func fieldPath(_ keys: [any CodingKey]) -> String? {
    let path = keys.map { key in key.intValue.map { "[\($0)]" } ?? ".\(key.stringValue)" }.joined()
    return path.isEmpty ? nil : String(path.dropFirst(path.hasPrefix(".") ? 1 : 0))
  }
}
