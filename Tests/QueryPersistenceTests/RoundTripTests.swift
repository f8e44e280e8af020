import Foundation
import QueryPersistence
import QueryTesting
import Testing

/// The store serves a value as it was saved, or reports that it cannot.
@MainActor struct RoundTripTests {
  private struct Key<Value: Codable & Sendable>: PersistentQueryKey {
    static var persistentName: String { "value" }
    var persistentDataType: (any Codable.Type)? { Value.self }
  }

  /// Reads seconds since 1970, and leaves encoding to the compiler, which counts from 2001.
  private struct Article: Codable {
    var created = Date(timeIntervalSince1970: 1_735_689_600)

    init() {}

    init(from decoder: any Decoder) throws {
      let seconds = try decoder.container(keyedBy: CodingKeys.self).decode(Double.self, forKey: .created)
      created = Date(timeIntervalSince1970: seconds)
    }
  }

  /// Its `==` cannot see that `note` is not encoded.
  private struct Row: Codable, Hashable {
    enum CodingKeys: CodingKey { case id }

    var id = 1
    var note = ""

    static func == (lhs: Row, rhs: Row) -> Bool { lhs.id == rhs.id }
    func hash(into hasher: inout Hasher) { hasher.combine(id) }
  }

  private enum Shape: Codable {
    case point, line
    case rows([Row])
  }

  private final class Object<Value: Codable & Sendable>: Codable, Sendable {
    let value: Value
    init(_ value: Value) { self.value = value }
  }

  /// The problem that saving `value` causes. It is served after a relaunch exactly if there is none.
  private func problem<Value: Codable & Sendable>(saving value: Value) async throws -> String? {
    let scratch = Scratch()
    let app = Launch(scratch)
    app.client.setQueryData(key: Key<Value>(), data: value)
    try await app.quit()
    let isServed = Launch(scratch).client.getQueryData(key: Key<Value>(), as: Value.self) != nil
    #expect(app.problems == (isServed ? [] : [.notEncodable]))
    return app.store.problems.first?.description
  }

  @Test func changedPropertyIsNamed() async throws {
    struct Patch: Codable { var due: String?? }
    #expect(try await problem(saving: Article())?.contains("Article.created") == true)
    #expect(try await problem(saving: [Row(), Row(note: "x")])?.contains("[1].note") == true)
    #expect(try await problem(saving: Patch(due: .some(nil)))?.contains("Patch.due") == true)
  }

  @Test func changeIsFoundInAnyContainer() async throws {
    let row = Row(note: "x")
    #expect(try await problem(saving: Set([row])) != nil)
    #expect(try await problem(saving: ["a": row]) != nil)
    #expect(try await problem(saving: [row: 1]) != nil)
    #expect(try await problem(saving: Shape.rows([row])) != nil)
    #expect(try await problem(saving: InfiniteData(pages: [[row]], pageParams: [0])) != nil)
    #expect(try await problem(saving: [Object(Article())]) != nil)
  }

  @Test func faithfulValuesAreServed() async throws {
    struct Model: Codable {
      var numbers: [Double] = [.nan, .infinity, -0.0, 0.1, 1e-300]
      var single: Float = 0.1
      var price = Decimal(string: "19.99")
      var date = Date(timeIntervalSinceReferenceDate: 0.123_456_789)
      var link = URL(string: "b", relativeTo: URL(string: "https://example.test/a/"))
      var id = UUID()
      var bytes = Data([1, 2, 3]).dropFirst()
      var tags = Set(0..<50)
      var rows = Dictionary(uniqueKeysWithValues: (0..<50).map { ("\($0)", Row(id: $0)) })
      var shapes: [Shape?] = [.point, .line, nil, .rows([Row()])]
      var range = 1..<3
      var zone = TimeZone(secondsFromGMT: 3600)
      var object = Object(Set(0..<50))
    }
    #expect(try await problem(saving: Model()) == nil)
  }

  @Test func olderRowOfTheKeyIsNotServedEither() async throws {
    let scratch = Scratch()
    let app = Launch(scratch)
    for note in ["", "x"] {
      app.client.setQueryData(key: Key<Row>(), data: Row(id: note.count, note: note))
      try await app.store.flush()
    }
    #expect(Launch(scratch).client.getQueryData(key: Key<Row>(), as: Row.self) == nil)
  }
}
