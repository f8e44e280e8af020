import Foundation
import QueryHTTP
import QueryTesting
import Testing

struct ServerIDTests {
  @Test func aServersIDIsItsBareValue() throws {
    let (number, text): (ServerID<Int64>, ServerID<String>) = (7, "a/b")
    #expect(number == ServerID(7) && number.value == 7 && "\(number)" == "7" && !number.isLocal)
    #expect(try JSONEncoder().encode([number]) == Data("[7]".utf8))
    #expect(try JSONDecoder().decode([ServerID<String>].self, from: Data(#"["a/b"]"#.utf8)) == [text])
    #expect("/x/\(segment: text)/\(segment: number)" == "/x/a%2Fb/7")
    #expect(URLQueryItem(name: "id", value: number) == URLQueryItem(name: "id", value: "7"))
  }

  @Test func aLocalIDKeepsItsOwnSpelling() throws {
    let id = ServerID<String>.local()
    #expect(id.isLocal && id.value == nil && id != .local())
    #expect(try JSONDecoder().decode(ServerID<String>.self, from: JSONEncoder().encode(id)) == id)
    let lookalike = try JSONDecoder().decode(ServerID<String>.self, from: JSONEncoder().encode(id.description))
    #expect(!lookalike.isLocal && lookalike != id)
  }

  @Test(arguments: ["null", #""7""#, #"{"local":"7"}"#]) func anythingElseDoesNotDecode(json: String) {
    #expect(throws: DecodingError.self) { try JSONDecoder().decode(ServerID<Int>.self, from: Data(json.utf8)) }
  }

  @Test func aRequestWithALocalIDInItsTextFailsUnsent() async throws {
    let (test, id) = (TestQueryClient(), ServerID<Int>.local())
    let stub = test.serve { _ in HTTPResponse(status: 204) }
    let keys = [
      Get<NoContent>(url: "/posts/\(id)"), Get(queryItems: [URLQueryItem(name: "post", value: id)]),
      Get(headers: ["If-Match": "\(id)"]),
    ]
    for key in keys { #expect(try await failure { try await test.client.fetchQuery(key) }.kind == .invalidRequest) }
    #expect(try await failure { try await test.client.mutate(Post(), parameter: "see \(id)") }.kind == .invalidRequest)
    #expect(stub.requests.isEmpty)
    try await test.client.mutate(Post(), parameter: "a local-id-like text stays text")
  }
}
