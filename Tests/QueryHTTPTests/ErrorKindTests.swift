import QueryHTTP
import QueryTesting
import Testing

struct ErrorKindTests {
  private struct Wrapper: WrappingError { let wrappedError: (any Error)? }

  private struct Missing: HttpQueryKey {
    typealias Result = Int
    var url: String { "https://example.com/missing" }
  }

  @Test func aCatchMatchesAnErrorByItsKind() async throws {
    let test = TestQueryClient()
    test.client.http.transport = StubTransport { _ in HTTPResponse(status: 404) }
    do {
      _ = try await test.client.send(Missing())
      Issue.record("It should have failed.")
    } catch let error where HTTPError.Kind.status ~= error {
      #expect(HTTPError.Kind.status ~= Wrapper(wrappedError: error))
      #expect(!(HTTPError.Kind.connection ~= error))
    }
  }
}
