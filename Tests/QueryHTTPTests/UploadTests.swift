import Foundation
import LoopbackServer
import QueryHTTP
import QueryTesting
import Testing

private struct SendForm: HttpMutationKey {
  typealias Result = NoContent
  var headers: [String: String] = [:]
  var url: String { "/form" }
  func bodyData(for form: MultipartForm) -> MultipartForm { form }
}

private struct SendJSON<Value: Encodable & Sendable>: HttpJsonMutationKey {
  typealias Result = NoContent
  var url: String { "/json" }
  func bodyData(for value: Value) -> Value { value }
}

@MainActor @Suite(.timeLimit(.minutes(5))) struct UploadTests {
  private let test = TestQueryClient()
  private let folder = Folder()

  @Test(arguments: fileSizes, [false, true])
  func aFileAndAFormArriveWhole(size: Int, isPlainTransport: Bool) async throws {
    let site = try Site(replies: Reply(status: 204))
    if isPlainTransport { site.client.http.transport = PlainTransport() }
    let file = QueryFile(try folder.write(sampleBytes(size)))
    _ = try await site.client.mutate(PutFile(), parameter: file)
    _ = try await site.client.mutate(PostPhoto(), parameter: file)
    let (raw, form) = (site.server.requests[0], site.server.requests[1])
    #expect(raw.body == sampleBytes(size) && raw.header("Content-Type") == "image/jpeg")
    #expect(form.posts(sampleBytes(size)) && form.header("Content-Length") == "\(form.body.count)")
    #expect(site.sent("Transfer-Encoding") == [nil, nil])
  }

  @Test func aLargeBodyStaysOnDiskAndReportsProgress() async throws {
    let site = try Site(replies: Reply(status: 204))
    let (fractions, file) = (Locked<[Double]>([]), Locked<URL?>(nil))
    site.client.http.middleware = [
      HTTPMiddleware { request, next in
        #expect(request.posts(sampleBytes(3_000_000)))
        file.withLock { $0 = request.bodyFile }
        var request = request
        request.onUploadProgress = { fraction in fractions.withLock { $0.append(fraction) } }
        return try await next(request)
      }
    ]
    _ = try await site.client.mutate(PostPhoto(), parameter: QueryFile(try folder.write(sampleBytes(3_000_000))))
    let seen = fractions.withLock { $0 }
    #expect(seen.count > 2 && seen == seen.sorted() && seen.last == 1)
    #expect(file.withLock { $0 } != nil)
  }

  @Test func aRetryAndARedirectSendTheSameBytes() async throws {
    let site = try Site(replies: Reply(status: 503), .redirect(to: "/there", status: 307), Reply(status: 204))
    let photo = sampleBytes(3_000_000)
    _ = try await site.client.mutate(PostPhoto(retryLimit: 1), parameter: QueryFile(try folder.write(photo)))
    #expect(site.server.requests.map { $0.posts(photo) } == [true, true, true])
    #expect(Set(site.sent("Content-Type")).count == 1)
  }

  @Test func aLinkSendsItsFile() async throws {
    let site = try Site(replies: Reply(status: 204))
    let link = folder.url.appending(path: "link")
    try FileManager.default.createSymbolicLink(at: link, withDestinationURL: folder.write(sampleBytes(3_000_000)))
    _ = try await site.client.mutate(PutFile(), parameter: QueryFile(link))
    #expect(site.server.requests.first?.body == sampleBytes(3_000_000))
  }

  @Test func namesStayText() async throws {
    let stub = test.serve { _ in HTTPResponse(status: 204) }
    let form: MultipartForm = [.data("a\"; x=\"\r\nb", Data("1".utf8), filename: "Grüße\n\\")]
    _ = try await test.client.mutate(SendForm(), parameter: form)
    let lines = stub.bodies[0].components(separatedBy: "\r\n")
    #expect(lines[1] == #"Content-Disposition: form-data; name="a%22; x=%22%0D%0Ab"; filename="Grüße%0A\\""#)
    #expect(lines[2...4] == ["Content-Type: application/octet-stream", "", "1"])

    let forged: MultipartForm = [.data("a", Data(), filename: "a", contentType: "text/plain\r\nX: y")]
    #expect(try await failure { try await test.client.mutate(SendForm(), parameter: forged) }.kind == .invalidRequest)
  }

  @Test(arguments: [
    ("application/json", "multipart/form-data"), ("multipart/form-data; boundary=x", "multipart/form-data"),
    ("multipart/related", "multipart/related"),
  ])
  func aFormAlwaysNamesItsBoundary(declared: String, sent: String) async throws {
    let stub = test.serve { _ in HTTPResponse(status: 204) }
    _ = try await test.client.mutate(SendForm(headers: ["Content-Type": declared]), parameter: [])
    #expect(stub.sent("Content-Type") == ["\(sent); boundary=\(stub.bodies[0].dropFirst(2).dropLast(3))"])
  }

  @Test func aFileThatCannotBeReadFailsUnsent() async throws {
    let stub = test.serve { _ in HTTPResponse(status: 204) }
    let pipe = try folder.write(Data()).appendingPathExtension("pipe")
    mkfifo(pipe.path, 0o600)
    for url in [folder.url.appending(path: "gone.jpg"), folder.url, pipe, URL(string: "https://a.test/web.jpg")!] {
      let error = try await fileFailure {
        try await test.client.mutate(PostPhoto(retryLimit: 3), parameter: QueryFile(url))
      }
      #expect(error?.kind == .notReadable && error?.localizedDescription.contains(url.lastPathComponent) == true)
    }
    #expect(stub.requests.isEmpty)
  }

  @Test func aFileInsideJSONIsRefused() async throws {
    let stub = test.serve { _ in HTTPResponse(status: 204) }
    let file = QueryFile(try folder.write(Data()))
    let error = try await failure { try await test.client.mutate(SendJSON(), parameter: ["photo": file]) }
    #expect(error.kind == .invalidRequest && error.description.contains("photo.jpg"))
    let form = try await failure { try await test.client.mutate(SendJSON(), parameter: MultipartForm([])) }
    #expect(form.description.contains("whole body") && stub.requests.isEmpty)
  }

  @Test func aJSONKeySendsTextAsJSON() async throws {
    let stub = test.serve { _ in HTTPResponse(status: 204) }
    _ = try await test.client.mutate(SendJSON(), parameter: "a")
    _ = try await test.client.mutate(SendJSON(), parameter: Date(timeIntervalSince1970: 0))
    #expect(stub.bodies == [#""a""#, #""1970-01-01T00:00:00Z""#])
  }
}
