import Foundation
import QueryCore
import QueryHTTP
import Testing

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// Runs against the server that Scripts/test-nginx starts, and is skipped without it.
@Suite(.enabled(if: Nginx.url != nil), .timeLimit(.minutes(5))) struct NginxTests {
  private let client = QueryClient()
  private let replies = Locked<[HTTPResponse]>([])

  private var statuses: [Int] { replies.withLock { $0.map(\.status) } }

  init() {
    let recorder = HTTPMiddleware { [replies] request, next in
      let response = try await next(request)
      replies.withLock { $0.append(response) }
      return response
    }
    client.http = HTTPConfiguration(baseURL: Nginx.url, middleware: [recorder])
  }

  @Test(arguments: ["tagged", "dated", "zipped"])
  func revalidates(folder: String) async throws {
    let key = Get<[Book]>(url: "/\(folder)/livres d'été.json")
    try Nginx.publish([.emma], at: key.url, age: 100)
    #expect(try await [client.fetchQuery(key), client.fetchQuery(key)] == [[.emma], [.emma]])
    try Nginx.publish([Book(title: "Anna")], at: key.url, age: 50)
    #expect(try await client.fetchQuery(key) == [Book(title: "Anna")])
    #expect(statuses == [200, 304, 200])
    let tag = replies.withLock { $0[0].headers["ETag"] }
    #expect(tag?.prefix(1) == ["tagged": "\"", "zipped": "W"][folder])
  }

  @MainActor @Test func resumesAnEventStreamWithNothingLostOrRepeated() async throws {
    let room = UUID().uuidString
    let publisher = MutationObserver(
      client: QueryClient(), key: Publish(url: "\(Nginx.url ?? "")/publish?room=\(room)"))
    let network = NetworkMonitor(isConnected: true)
    let reader = QueryClient(network: network)
    reader.http = HTTPConfiguration(baseURL: Nginx.url)
    reader.setQueryData(Numbers(), data: [])
    let connection = reader.follow(NumberEvents(url: "/events?room=\(room)"))
    for number in 1...5 { try await publisher.mutateAsync(parameter: number) }
    #expect(try await reader.numbers(through: 5) == Array(1...5))
    network.isConnected = false
    for number in 6...10 { try await publisher.mutateAsync(parameter: number) }
    #expect(connection.status == .paused && reader.getQueryData(Numbers()) == Array(1...5))
    network.isConnected = true
    for number in 11...15 { try await publisher.mutateAsync(parameter: number) }
    #expect(try await reader.numbers(through: 15) == Array(1...15))
    #expect(connection.status == .connected)
  }

  @Test func decompressesWithinTheLimit() async throws {
    let books = Array(repeating: Book.emma, count: 5000)
    try Nginx.publish(books, at: "/zipped/many.json", age: 100)
    #expect(try await client.fetchQuery(Get<[Book]>(url: "/zipped/many.json")) == books)
    #expect(replies.withLock { $0[0].headers["Content-Encoding"] } == "gzip")
    client.clear()
    client.http.maxResponseSize = 50_000
    let error = try await failure { try await client.fetchQuery(Get<[Book]>(url: "/zipped/many.json")) }
    #expect(error.kind == .responseTooLarge)
  }

  @Test func redirectsKeepCredentialsToTheirOrigin() async throws {
    client.http.authentication = HTTPAuthentication(token: { "token" }, refresh: {})
    #expect(try await client.fetchQuery(Get<String>(url: "/moved")) == "GET [Bearer token]")
    #expect(try await client.fetchQuery(Get<String>(url: "/moved", method: .post)) == "POST [Bearer token]")
    #expect(try await client.fetchQuery(Get<String>(url: "/abroad")) == "GET []")
  }

  @Test func rateLimitIsWaitedOut() async throws {
    try Nginx.publish([.emma], at: "/limited/books.json", age: 100)
    let key = Get<[Book]>(url: "/limited/books.json")
    _ = try await client.fetchQuery(key)
    // With no delay of its own, the one retry can succeed only by obeying the server.
    let options = QueryOptions(retry: 1, retryDelay: { _, _ in 0 })
    #expect(try await client.fetchQuery(QueryRequest(key, options: options)) == [.emma])
    #expect(statuses == [200, 429, 304])
  }

  @Test func anUntrustedCertificateIsFinal() async throws {
    let url = try #require(ProcessInfo.processInfo.environment["NGINX_TLS_URL"])
    let error = try await failure { try await client.fetchQuery(Get<String>(url: url + "/echo")) }
    #expect(error.isPermanent && (error.underlyingError as? URLError)?.code == .serverCertificateUntrusted)
  }

  @Test func aFailedHandshakeSaysSo() async throws {
    let url = try #require(Nginx.url).replacingOccurrences(of: "http:", with: "https:")
    let error = try await failure { try await client.fetchQuery(Get<String>(url: url + "/echo")) }
    #expect((error.underlyingError as? URLError)?.code == .secureConnectionFailed)
  }

  @Test func errorPagesKeepTheirStatus() async throws {
    let error = try await failure { try await client.fetchQuery(Get<Book>(url: "/missing")) }
    #expect(error.status == 404 && error.response?.text.contains("nginx") == true)
  }
}

private enum Nginx {
  static let url = ProcessInfo.processInfo.environment["NGINX_URL"]

  static func publish(_ books: [Book], at path: String, age: TimeInterval) throws {
    let file = try #require(ProcessInfo.processInfo.environment["NGINX_ROOT"]) + path
    try JSONEncoder().encode(books).write(to: URL(fileURLWithPath: file))
    try FileManager.default.setAttributes([.modificationDate: Date(timeIntervalSinceNow: -age)], ofItemAtPath: file)
  }
}

private struct Publish: HttpJsonMutationKey {
  typealias Result = NoContent
  let url: String
  func bodyData(for number: Int) -> Int { number }
}
