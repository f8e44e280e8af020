import Foundation
import QueryCore

// A payload is a body as the outbox saves it, so its format is fixed. docs/store-format.md describes it.
extension RequestBody {
  private struct Outline: Codable {
    struct Piece: Codable {
      var bytes: Data?
      var file: URL?
      var size: Int64?
    }

    let contentType: String
    var pieces: [Piece] = []
  }

  /// It has the store copy any file that was not in the mutation's key or parameter.
  static func payload(of body: RequestBody?) async throws -> Data {
    guard let body else { return Data() }
    if let bytes = body.bytes { return Data("\(body.contentType)\n".utf8) + bytes }
    guard let files = QueryFile.mutationFiles else { throw QueryError.cancelled }
    var outline = Outline(contentType: body.contentType)
    for piece in body.pieces {
      switch piece {
      case .bytes(let data):
        outline.pieces.append(Outline.Piece(bytes: data))
      case .file(let file):
        outline.pieces.append(Outline.Piece(file: file.original, size: try FileReader(await files.keep(file)).size))
      case .copy(let original, let size):
        outline.pieces.append(Outline.Piece(file: original, size: size))
      }
    }
    return try Data("\n".utf8) + JSONEncoder.http().encode(outline)
  }

  init?(payload: Data) throws {
    guard let end = payload.firstIndex(of: UInt8(ascii: "\n")) else { return nil }
    let rest = Data(payload[end...].dropFirst())
    guard end == payload.startIndex else {
      self.init(rest, contentType: String(decoding: payload[..<end], as: UTF8.self))
      return
    }
    let outline = try JSONDecoder().decode(Outline.self, from: rest)
    let pieces: [Piece] = outline.pieces.map { piece in
      piece.file.map { .copy(of: $0, size: piece.size ?? 0) } ?? .bytes(piece.bytes ?? Data())
    }
    self.init(pieces: pieces, contentType: outline.contentType)
  }
}
