import Foundation
import LoopbackServer
import QueryHTTP
import QueryPersistence

/// Sizes on both sides of the one from which a body stays on disk.
let fileSizes = [0, 1000, 3_000_000]

func sampleBytes(_ count: Int, seed: UInt8 = 0) -> Data {
  let block = Data((0..<251).map { $0 &+ seed })
  return Data(repeatElement(block, count: count / block.count + 1).reduce(into: Data()) { $0.append($1) }.prefix(count))
}

extension Folder {
  var store: URL { url.appending(path: "store") }

  /// The files that the store has for its mutations.
  var copies: [String] { files(under: store.appending(path: "default/files")) }

  func write(_ data: Data, to name: String = "photo.jpg") throws -> URL {
    let file = url.appending(path: name)
    try FileManager.default.createDirectory(at: file.deletingLastPathComponent(), withIntermediateDirectories: true)
    try data.write(to: file)
    return file
  }

  func files(under folder: URL) -> [String] {
    let paths = (try? FileManager.default.subpathsOfDirectory(atPath: folder.path)) ?? []
    return paths.filter { access("\(folder.path)/\($0)/.", F_OK) != 0 }.map { URL(filePath: $0).lastPathComponent }
  }
}

struct PutFile: HttpMutationKey, DurableMutationKey {
  typealias Result = NoContent
  static let persistentName = "put-file"
  var url: String { "/file" }
  func bodyData(for file: QueryFile) -> QueryFile { file }
}

struct PostPhoto: HttpMutationKey, DurableMutationKey {
  typealias Result = NoContent
  static let persistentName = "post-photo"
  var retryLimit = 0
  var url: String { "/photos" }
  var retryDelay: Duration { .zero }
  func bodyData(for photo: QueryFile) -> MultipartForm { [.text("text", "The view"), .file("photo", photo)] }

  /// What it sends for a file named photo.jpg.
  static func body(with photo: Data, contentType: String?) -> Data {
    let boundary = contentType?.components(separatedBy: "boundary=").last ?? ""
    let start = """
      --\(boundary)\r\nContent-Disposition: form-data; name="text"\r\n\r\nThe view\r\n\
      --\(boundary)\r\nContent-Disposition: form-data; name="photo"; filename="photo.jpg"\r\n\
      Content-Type: image/jpeg\r\n\r\n
      """
    return Data(start.utf8) + photo + Data("\r\n--\(boundary)--\r\n".utf8)
  }
}

extension HTTPRequest {
  func posts(_ photo: Data) -> Bool { body == PostPhoto.body(with: photo, contentType: headers["Content-Type"]) }
}

extension LoopbackServer.Request {
  func posts(_ photo: Data) -> Bool { body == PostPhoto.body(with: photo, contentType: header("Content-Type")) }
}

/// A transport with only what the first release asked of one.
struct PlainTransport: HTTPTransport {
  func send(_ request: HTTPRequest) async throws -> HTTPResponse { try await URLSessionTransport().send(request) }
}

func fileFailure<Value>(isolation: isolated (any Actor)? = #isolation, of work: () async throws -> Value) async throws
  -> QueryFileError?
{
  do { _ = try await work() } catch let error as QueryFileError { return error }
  return nil
}
