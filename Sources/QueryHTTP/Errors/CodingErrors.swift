import Foundation

extension HTTPError {
  static func decoding(_ type: Any.Type, from response: HTTPResponse, _ error: DecodingError) -> HTTPError {
    let fault: (keys: [any CodingKey], reason: String) =
      switch error {
      case .keyNotFound(let key, let context): (context.codingPath + [key], "The field is missing.")
      case .valueNotFound(_, let context): (context.codingPath, "The value is null, but not optional.")
      case .typeMismatch(_, let context): (context.codingPath, context.debugDescription)
      case .dataCorrupted(let context): (context.codingPath, reason(for: context, in: response))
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

  /// `JSONDecoder` calls both a syntax error and a number that does not fit "not valid JSON". It says more only in
  /// the error beneath, and on Linux not at all, where a second parser has to tell the two apart.
  private static func reason(for context: DecodingError.Context, in response: HTTPResponse) -> String {
    guard context.codingPath.isEmpty, context.debugDescription.contains("not valid JSON") else {
      return context.debugDescription
    }
    let parsed = { try JSONSerialization.jsonObject(with: response.jsonBody, options: .fragmentsAllowed) }
    var cause = context.underlyingError
    if cause == nil, case .failure(let error) = Result(catching: parsed) { cause = error }
    let misfit = "A number does not fit the type of its field."
    guard let cause else { return "\(misfit) It has a fraction, or is out of range." }
    let detail = (cause as NSError).userInfo[NSDebugDescriptionErrorKey] as? String ?? cause.localizedDescription
    return "\(detail.contains("not representable") ? misfit : "It is not valid JSON.") \(detail)"
  }

  private static func fieldPath(_ keys: [any CodingKey]) -> String? {
    let path = keys.map { key in key.intValue.map { "[\($0)]" } ?? ".\(key.stringValue)" }.joined()
    return path.isEmpty ? nil : String(path.dropFirst(path.hasPrefix(".") ? 1 : 0))
  }
}
