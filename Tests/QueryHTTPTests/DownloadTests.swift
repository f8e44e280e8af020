import Foundation
import LoopbackServer
import QueryHTTP
import QueryTesting
import Testing

private struct Export: HttpDownloadKey {
  let destination: URL
  var url = "/export"
  var retryLimit: Int { 0 }
}

@MainActor @Suite(.timeLimit(.minutes(5))) struct DownloadTests {
  private let test = TestQueryClient()
  private let folder = Folder()
  private var destination: URL { folder.url.appending(path: "exports/export.zip") }
  private var contents: Data? { try? Data(contentsOf: destination) }

  @Test(arguments: fileSizes, [false, true])
  func aReplyGoesToItsFileWhateverTheSizeLimit(size: Int, isPlainTransport: Bool) async throws {
    let site = try Site(replies: .redirect(to: "/there"), Reply(body: sampleBytes(size)))
    if isPlainTransport { site.client.http.transport = PlainTransport() }
    site.client.http.maxResponseSize = 100
    #expect(try await site.client.fetchQuery(Export(destination: destination)) == destination)
    #expect(contents == sampleBytes(size) && folder.files(under: folder.url) == ["export.zip"])
  }

  @Test(arguments: [
    (Reply.json("{}", status: 404), HTTPError.Kind.status),
    (Reply(headers: ["Content-Length": "1000"], body: Data("cut".utf8)), .connection),
    (Reply(status: 206, headers: ["Content-Range": "bytes 0-2/1000"], body: Data("cut".utf8)), .status),
    (.text("<html>Sign in</html>", headers: ["Content-Type": "text/html"]), .unexpectedHTML),
    (Reply(status: 500, body: sampleBytes(1000)), .responseTooLarge),
  ])
  func aBadReplyLeavesTheOldFile(reply: Reply, kind: HTTPError.Kind) async throws {
    let site = try Site(replies: reply)
    site.client.http.maxResponseSize = 100
    _ = try folder.write(Data("old".utf8), to: "exports/export.zip")
    #expect(try await failure { try await site.client.fetchQuery(Export(destination: destination)) }.kind == kind)
    #expect(contents == Data("old".utf8) && folder.files(under: folder.url) == ["export.zip"])
  }

  @Test func aPageThatWasAskedForIsKept() async throws {
    test.serve { _ in HTTPResponse(headers: ["Content-Type": "text/html"], body: Data("<html>".utf8)) }
    let page = try await test.client.fetchQuery(Export(destination: folder.url.appending(path: "page.html")))
    #expect(try Data(contentsOf: page) == Data("<html>".utf8))
  }

  @Test func itShowsProgressAndCancellingLeavesTheOldFile() async throws {
    let site = try Site(
      replies: .raw { writer in
        try await writer.head(headers: ["Content-Length": "2000"])
        try await writer.send(sampleBytes(1000))
        try await writer.stall()
      })
    _ = try folder.write(Data("old".utf8), to: "exports/export.zip")
    let key = Export(destination: destination)
    for await state in site.client.updates(of: key) where state.progress == 0.5 { break }
    site.client.cancelQueries(key: key)
    await site.server.waitForHangUps(1)
    #expect(contents == Data("old".utf8) && folder.files(under: folder.url) == ["export.zip"])
  }

  @Test func aRefetchIsConditionalWhileTheFileIsAsItWasLeft() async throws {
    let stub = test.serve { request in
      request.headers["If-None-Match"] == nil
        ? HTTPResponse(headers: ["ETag": #""1""#], body: Data("whole".utf8)) : HTTPResponse(status: 304)
    }
    for step in 0..<5 {
      if step == 3 { try FileManager.default.removeItem(at: destination) }
      if step == 4 { try Data("other".utf8).write(to: destination, options: .atomic) }
      _ = try await test.client.fetchQuery(Export(destination: destination))
      #expect(contents == Data("whole".utf8))
    }
    #expect(stub.sent("If-None-Match") == [nil, #""1""#, #""1""#, nil, nil])
  }

  @Test func aRefreshedTokenAndMiddlewareApply() async throws {
    let site = try Site { $0.header("Authorization") == "Bearer new" ? .text("file") : .text("expired", status: 401) }
    let token = Locked("old")
    site.client.http.authentication = HTTPAuthentication(
      token: { token.withLock { $0 } }, refresh: { token.withLock { $0 = "new" } })
    _ = try await site.client.fetchQuery(Export(destination: destination))
    #expect(contents == Data("file".utf8))
    site.client.http.middleware = [HTTPMiddleware { _, _ in HTTPResponse(body: Data("canned".utf8)) }]
    _ = try await site.client.fetchQuery(Export(destination: destination))
    #expect(contents == Data("canned".utf8))
  }

  @Test func aPlaceThatCannotTakeTheFileFailsUnsent() async throws {
    let stub = test.serve { _ in HTTPResponse() }
    for place in [folder.url, try folder.write(Data()).appending(path: "inside"), URL(string: "https://a.test/web")!] {
      let error = try await fileFailure { try await test.client.fetchQuery(Export(destination: place)) }
      #expect(error?.kind == .notWritable && error?.url == place)
    }
    #expect(stub.requests.isEmpty)
  }

  @Test func aReplyTooBigForTheDiskFailsAtOnce() async throws {
    let site = try Site(
      replies: .raw { writer in
        try await writer.head(headers: ["Content-Length": "900000000000000000"])
        try await writer.send(sampleBytes(1000))
        try await writer.stall()
      })
    let error = try await fileFailure { try await site.client.fetchQuery(Export(destination: destination)) }
    #expect(error?.kind == .diskFull && contents == nil)
  }
}
