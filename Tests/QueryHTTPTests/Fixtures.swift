import Foundation
import LoopbackServer
import QueryCore
import QueryHTTP
import QueryPersistence
import QueryTesting
import Testing

struct Book: Codable, Hashable {
  var id = 1
  var title: String

  static let emma = Book(title: "Emma")
  static let emmaJSON = #"{"id":1,"title":"Emma"}"#
}

/// A query with every part of its request given.
struct Get<Result: Decodable & Sendable>: HttpQueryKey {
  var url = "/book"
  var method = HTTPMethod.get
  var queryItems: [URLQueryItem] = []
  var headers: [String: String] = [:]
  var usesAuthentication = true
  var isLongPoll = false
}

struct Send: HttpJsonMutationKey {
  typealias Result = Book
  var url = "/books"
  var method = HTTPMethod.post
  var retryLimit = 0
  func bodyData(for book: Book) -> Book { book }
}

struct Post: HttpMutationKey, DurableMutationKey {
  typealias Result = NoContent
  static let persistentName = "post"
  var retryLimit = 0
  var url: String { "/posts" }
  func bodyData(for text: String) -> String { text }
}

/// A place for a store, which is removed with it.
final class Folder: Sendable {
  let url = FileManager.default.temporaryDirectory.appending(path: UUID().uuidString)

  deinit { try? FileManager.default.removeItem(at: url) }
}

typealias Reply = LoopbackServer.Response

/// A client, and a server of its own as its base URL.
struct Site {
  let server: LoopbackServer
  let client: QueryClient

  init(client: QueryClient = QueryClient(), _ handler: @escaping LoopbackServer.Handler) throws {
    self.init(client: client, server: try LoopbackServer(handler: handler))
  }

  init(client: QueryClient, server: LoopbackServer) {
    self.server = server
    self.client = client
    client.http = HTTPConfiguration(baseURL: server.url)
  }

  /// Gives the replies in turn, and the last from then on.
  init(client: QueryClient = QueryClient(), replies: Reply...) throws {
    let next = Locked(0)
    try self.init(client: client) { _ in
      next.withLock { index in
        defer { index += 1 }
        return replies[min(index, replies.count - 1)]
      }
    }
  }

  @discardableResult
  func book(_ url: String = "/book") async throws -> Book { try await client.fetchQuery(Get<Book>(url: url)) }

  func get<Value: Decodable & Sendable>(_ type: Value.Type) async throws -> Value {
    try await client.fetchQuery(Get<Value>())
  }

  func sent(_ header: String) -> [String?] { server.requests.map { $0.header(header) } }
}

extension TestQueryClient {
  /// Lets the client's HTTP keys reach only `respond`.
  @discardableResult
  func serve(_ respond: @escaping @Sendable (HTTPRequest) async throws -> HTTPResponse) -> StubTransport {
    let stub = StubTransport(respond: respond)
    client.http = HTTPConfiguration(baseURL: "https://a.test", transport: stub)
    return stub
  }

  @MainActor func observe<Key: QueryKey>(_ key: Key, _ options: QueryOptions = .default) -> QueryObserver<Key.Output> {
    let observer = QueryObserver(client: client, request: QueryRequest(key, options: options))
    observer.subscribe()
    return observer
  }
}

extension StubTransport {
  var paths: [String] { requests.map(\.url.path) }

  var bodies: [String] { requests.map { String(decoding: $0.body ?? Data(), as: UTF8.self) } }

  func sent(_ header: String) -> [String?] { requests.map { $0.headers[header] } }
}

func failure<Value>(
  isolation: isolated (any Actor)? = #isolation, sourceLocation: SourceLocation = #_sourceLocation,
  of work: () async throws -> Value
) async throws -> HTTPError {
  var thrown: HTTPError?
  do { _ = try await work() } catch let error as HTTPError { thrown = error }
  return try #require(thrown, "Nothing was thrown.", sourceLocation: sourceLocation)
}

/// All that a log could show of a value.
func everythingPrintable(_ value: Any) -> String {
  var text = "\(value) \(String(reflecting: value)) \((value as? any Error)?.localizedDescription ?? "")"
  dump(value, to: &text)
  return text
}
