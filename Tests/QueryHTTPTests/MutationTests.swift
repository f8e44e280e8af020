import Foundation
import LoopbackServer
import QueryHTTP
import QueryTesting
import Testing

private struct Upload: HttpMutationKey {
  typealias Result = NoContent
  var url: String { "/covers" }
  var headers: [String: String] { ["Content-Type": "image/png"] }
  func bodyData(for image: Data) -> Data? { image.isEmpty ? nil : image }
}

private struct Delete: HttpMutationKey {
  typealias Result = NoContent
  var url: String { "/books" }
  var method: HTTPMethod { .delete }
  func url(for book: Book) -> String { "\(url)/\(book.id)" }
  func queryItems(for book: Book) -> [URLQueryItem] { [URLQueryItem(name: "title", value: book.title)] }
  func prepare(_ request: inout HTTPRequest, for book: Book) { request.headers["If-Match"] = "*" }
}

private struct Rate: HttpJsonMutationKey {
  typealias Result = NoContent
  var url: String { "/ratings" }
  func bodyData(for stars: Double) -> [String: Double] { ["stars": stars] }
}

@MainActor @Suite(.timeLimit(.minutes(5))) struct MutationTests {
  let test = TestQueryClient()

  @Test func everyTryOfAMutationHasOneIdempotencyKey() async throws {
    let site = try Site(client: test.client, replies: Reply(status: 503), .dropped, .json(Book.emmaJSON, status: 201))
    let first = test.start { try await site.client.mutate(Send(retryLimit: 2), parameter: .emma) }
    await test.advance(by: .seconds(60))
    #expect(try await first.value == .emma)
    _ = try await site.client.mutate(Send(), parameter: .emma)
    let keys = site.sent("Idempotency-Key").compactMap { $0.flatMap(UUID.init(uuidString:)) }
    try #require(keys.count == 4)
    #expect(Set(keys[..<3]).count == 1 && keys[3] != keys[0])
    #expect(site.server.requests.allSatisfy { $0.method == "POST" && $0.text == Book.emmaJSON })
    #expect(site.sent("Content-Type").first == "application/json")
  }

  @Test func anUploadReportsProgress() async throws {
    // A late report gives the total so far, so the server reads nothing, of more than sockets buffer, until the first.
    let reported = DispatchSemaphore(value: 0)
    let server = try LoopbackServer(handler: { _ in Reply(status: 204) }, beforeReading: { reported.wait() })
    let site = Site(client: test.client, server: server)
    let fractions = Locked<[Double]>([])
    let (sent, release) = (Promise<Void>(), Promise<Void>())
    site.client.http.middleware = [
      HTTPMiddleware { original, next in
        var request = original
        request.onUploadProgress = { fraction in
          fractions.withLock { $0.append(fraction) }
          reported.signal()
          original.onUploadProgress?(fraction)
        }
        let response = try await next(request)
        sent.resolve(.success(()))
        try await release.value()
        return response
      }
    ]
    let observer = MutationObserver(client: test.client, key: Upload())
    let image = Data(repeating: 7, count: 12_000_000)
    observer.mutate(parameter: image)
    try await sent.value()
    await test.settle()
    #expect(observer.isPending && observer.progress == 1)
    release.resolve(.success(()))
    await test.settle()
    let seen = fractions.withLock { $0 }
    #expect(observer.isSuccess && seen == seen.sorted() && seen.contains { $0 > 0 && $0 < 1 })
    #expect(site.server.requests.map(\.body) == [image] && site.sent("Content-Type") == ["image/png"])
  }

  @Test func theParameterShapesTheRequest() async throws {
    let site = try Site(replies: Reply(status: 204))
    _ = try await site.client.mutate(Delete(), parameter: Book(id: 7, title: "a+b"))
    _ = try await site.client.mutate(Upload(), parameter: Data())
    #expect(
      site.server.requests.map { "\($0.method) \($0.target)" } == ["DELETE /books/7?title=a%2Bb", "POST /covers"])
    #expect(site.server.requests.allSatisfy { $0.body.isEmpty } && site.sent("If-Match") == ["*", nil])
  }

  @Test func aBodyThatCannotBeSentIsRefused() async throws {
    let site = try Site(replies: Reply(status: 204))
    let unencodable = try await failure { try await site.client.mutate(Rate(), parameter: .nan) }
    #expect(unencodable.kind == .invalidRequest && unencodable.fieldPath == "stars")
    let misplaced = try await failure { try await site.client.mutate(Send(method: .get), parameter: .emma) }
    #expect(misplaced.description.contains("GET request cannot have a body"))
    #expect(site.server.requests.isEmpty)
  }
}
