import Foundation
import LoopbackServer
import QueryHTTP
import QueryPersistence

private struct Upload: HttpMutationKey, DurableMutationKey {
  typealias Result = Int
  static let persistentName: String = "upload"

  var url: String { "/files" }

  func bodyData(for file: QueryFile) -> MultipartForm { [.text("title", "A large file"), .file("file", file)] }
}

private struct Download: HttpDownloadKey {
  let destination: URL

  var url: String { "/files" }
}

/// The other end of the transfers. It has a process of its own, so that its memory is not counted.
enum FileServer {
  static let flag: String = "--serve-files"

  fileprivate static let blockSize: Int = 1_000_000
  fileprivate static let blockCount: Int = 200

  /// Prints its address, and serves until its input is closed. It answers an upload with the number of its intact blocks.
  static func run() throws {
    let server = try LoopbackServer { request in
      guard request.method == "GET" else {
        let start = request.body.range(of: block(0))?.lowerBound ?? 0
        let intact = (0..<blockCount).count {
          request.body.dropFirst(start + $0 * blockSize).prefix(blockSize) == block($0)
        }
        return .json("\(intact)")
      }
      return .raw { writer in
        try await writer.head(headers: ["Content-Length": "\(blockCount * blockSize)"])
        for index in 0..<blockCount { try await writer.send(block(index)) }
      }
    }
    FileHandle.standardOutput.write(Data(server.url.utf8))
    _ = FileHandle.standardInput.readDataToEndOfFile()
    server.stop()
  }

  fileprivate static func block(_ index: Int) -> Data { Data(repeating: UInt8(index), count: blockSize) }
}

extension Workload {
  static var files: [Workload] {
    [
      Workload("upload_rss_bytes", .atMost(20_000_000)) { try await withFileServer(upload) },
      Workload("download_rss_bytes", .atMost(20_000_000)) { try await withFileServer(download) },
    ]
  }

  /// A durable form with a file of 200 MB: its copy into the store, and its transfer.
  private static func upload(client: QueryClient, folder: URL) async throws -> Double {
    let url = folder.appendingPathComponent("large.bin")
    try Data().write(to: url)
    let file = try FileHandle(forWritingTo: url)
    for index in 0..<FileServer.blockCount { try file.write(contentsOf: FileServer.block(index)) }
    try file.close()

    let store = client.persist(in: folder, mutations: [Upload.self])
    let before = try residentBytes()
    let intact = try await client.mutate(Upload(), parameter: QueryFile(url))
    try await store.close()
    let rise = try peakResidentBytes() - before
    try check(intact, is: FileServer.blockCount, "the number of blocks that arrived intact")
    return rise
  }

  private static func download(client: QueryClient, folder: URL) async throws -> Double {
    let before = try residentBytes()
    let url = try await client.fetchQuery(Download(destination: folder.appendingPathComponent("large.bin")))
    let rise = try peakResidentBytes() - before
    let file = try FileHandle(forReadingFrom: url)
    let intact = try (0..<FileServer.blockCount).count {
      try file.read(upToCount: FileServer.blockSize) == FileServer.block($0)
    }
    try check(intact, is: FileServer.blockCount, "the number of blocks that arrived intact")
    return rise
  }

  private static func withFileServer(_ measure: (QueryClient, URL) async throws -> Double) async throws -> Double {
    #if os(Linux) || os(macOS)
      let (process, input, output) = (Process(), Pipe(), Pipe())
      process.executableURL = Bundle.main.executableURL
      process.arguments = [FileServer.flag]
      (process.standardInput, process.standardOutput) = (input, output)
      try process.run()
      let folder = FileManager.default.temporaryDirectory.appendingPathComponent("query-bench-\(UUID())")
      defer {
        try? input.fileHandleForWriting.close()
        try? FileManager.default.removeItem(at: folder)
      }
      try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
      let client = QueryClient()
      client.http = HTTPConfiguration(
        baseURL: String(decoding: output.fileHandleForReading.availableData, as: UTF8.self))
      return try await measure(client, folder)
    #else
      throw WrongResult(description: "only Linux and macOS can start the server's process")
    #endif
  }
}
