import Foundation
import QueryCore

/// A request's body as a transport gets it.
enum BodyContent: Sendable {
  case bytes(Data)
  /// `draft` keeps a file that was made for this request, for as long as the request is held.
  case file(URL, size: Int64, draft: DraftFile?)

  var size: Int64 {
    switch self {
    case .bytes(let data): Int64(data.count)
    case .file(_, let size, _): size
    }
  }

  /// URLSession sends one file, so a large form is first joined into one.
  init(_ body: RequestBody) async throws {
    try HTTPRequest.refuseLocalIDs(in: body.pieces.map(\.bytes))
    if let bytes = body.bytes {
      self = .bytes(bytes)
      return
    }
    // A form may have more files than can be open at once, so each is opened to be measured, and again to be read.
    let files = try body.pieces.compactMap { try $0.open().map { (url: $0.url, size: $0.size) } }
    let size = files.reduce(body.pieces.reduce(0) { $0 + Int64($1.bytes.count) }) { $0 + $1.size }
    guard size > FileReader.smallSize, let largest = files.max(by: { $0.size < $1.size }) else {
      self = .bytes(try body.pieces.reduce(into: Data()) { $0.append(try $1.open()?.contents() ?? $1.bytes) })
      return
    }
    // An upload task may announce the size of a link, and not that of its file.
    self =
      body.pieces.count == 1
      ? .file(largest.url.resolvingSymlinksInPath(), size: size, draft: nil)
      : try await Self.join(body.pieces, expectedSize: size, for: largest.url)
  }

  private static func join(_ pieces: [RequestBody.Piece], expectedSize: Int64, for subject: URL) async throws -> Self {
    try Task.checkCancellation()
    let isSaved = pieces.contains { if case .copy = $0 { true } else { false } }
    let draft = try DraftFile(at: isSaved ? QueryFile.mutationFiles?.makeBodyURL() : nil, for: subject)
    try draft.requireRoom(for: expectedSize)
    for piece in pieces {
      try draft.append(piece.bytes)
      guard let reader = try piece.open() else { continue }
      for offset in reader.offsets {
        try draft.append(reader.chunk(at: offset))
        // The thread is shared with every other task.
        await Task.yield()
        try Task.checkCancellation()
      }
    }
    return .file(draft.url, size: try FileReader(draft.url).size, draft: draft)
  }
}

extension RequestBody.Piece {
  /// Empty for a file.
  fileprivate var bytes: Data { if case .bytes(let data) = self { data } else { Data() } }

  /// Nil unless it is a file.
  fileprivate func open() throws -> FileReader? {
    switch self {
    case .bytes:
      return nil
    case .file(let file):
      return try FileReader(file.url)
    case .copy(let original, let size):
      // The original is no stand-in, as it may have changed since an earlier try.
      guard let reader = try QueryFile.copies?.copy(of: original).map(FileReader.init), reader.size == size else {
        throw QueryFileError(.notReadable, original, "its copy in the store has been deleted or damaged")
      }
      return reader
    }
  }
}
