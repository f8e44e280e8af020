import Foundation

extension HTTPResponse {
  /// The body as UTF-8 without a byte-order mark. Bytes that fit no encoding are left for the decoder to refuse.
  var utf8Body: Data {
    if body.starts(with: [0xEF, 0xBB, 0xBF]) { return Data(body.dropFirst(3)) }
    guard let encoding = wideEncoding ?? legacyEncoding,
      let text = String(data: body, encoding: encoding)
    else { return body }
    return Data(text.utf8.dropFirst(text.unicodeScalars.first == "\u{FEFF}" ? 3 : 0))
  }

  /// Told by the mark, or else by the zeros in the first character, which in JSON is ASCII.
  private var wideEncoding: String.Encoding? {
    let start = body.prefix(4).map(Int.init) + [-1, -1, -1, -1]
    switch (start[0], start[1], start[2], start[3]) {
    case (0, 0, _, _): return .utf32BigEndian
    case (0xFF, 0xFE, 0, 0), (_, 0, 0, 0): return .utf32LittleEndian
    case (0xFE, 0xFF, _, _), (0, _, _, _): return .utf16BigEndian
    case (0xFF, 0xFE, _, _), (_, 0, _, _): return .utf16LittleEndian
    default: return nil
    }
  }

  /// Many servers label UTF-8 as Latin-1, so the label counts only for a body that is not UTF-8.
  private var legacyEncoding: String.Encoding? {
    let parameters = contentType.split { "; =\"".contains($0) }
    guard !Set(parameters).isDisjoint(with: ["iso-8859-1", "latin1", "windows-1252"]),
      String(data: body, encoding: .utf8) == nil
    else { return nil }
    return .windowsCP1252
  }
}
