import Foundation
import QueryPersistence
import QueryTesting
import Testing

private struct Wrapped<Value: Codable & Hashable & Sendable>: PersistentQueryKey {
  static var persistentName: String { "wrapped" }
  var value: Value
  func run() async throws -> Double { 0 }
}

@MainActor struct KeyCodingTests {
  let scratch = Scratch()

  /// Saves under one value, and returns the key's text if an equal one finds it in the next launch.
  private func spelling<Value: Codable & Hashable & Sendable>(_ value: Value, _ equal: Value? = nil) async throws
    -> String?
  {
    let first = Launch(scratch)
    try await first.store.wipe()
    first.client.setQueryData(Wrapped(value: value), data: -.infinity)
    try await first.quit()
    let app = Launch(scratch)
    let found = app.client.getQueryData(Wrapped(value: equal ?? value))
    try await app.quit()
    guard found == -.infinity else { return nil }
    return try scratch.sql("SELECT key FROM entries").first.map { String($0.dropFirst(9).dropLast()) }
  }

  // These spellings are the format: a change would orphan every saved row.
  @Test func equalKeysHaveOneSpelling() async throws {
    enum Kind: Codable, Hashable {
      case plain
      case sized(width: Int, height: Int?)
    }
    #expect(try await spelling(Set(1...12), Set((1...12).reversed())) == "[1,10,11,12,2,3,4,5,6,7,8,9]")
    #expect(try await spelling([Set(["b", "a", "c"])] as [Set<String>?]) == #"[["a","b","c"]]"#)
    #expect(try await spelling(Set([Set([2, 1]), Set([3, 0])])) == "[[0,3],[1,2]]")
    #expect(try await spelling(["b": 1, "a": 2, "B": 3]) == #"{"B":3,"a":2,"b":1}"#)
    #expect(try await spelling([2.5: "x", 1.5: "z", 3.5: "y"]) == #"[1.5,"z",2.5,"x",3.5,"y"]"#)
    #expect(try await spelling([3, 1, 2]) == "[3,1,2]")
    #expect(try await spelling("e\u{301}", "\u{E9}").map { Array($0.utf8) } == Array("\"\u{E9}\"".utf8))
    #expect(try await spelling("'; --\"\\\n\0/") == #""'; --\"\\\u000a\u0000/""#)
    #expect(try await spelling(-0.0, 0.0) == "0.0")
    #expect(try await spelling([1e100, .infinity]) == #"[1e+100,"inf"]"#)
    #expect(try await spelling(Float(0.1)) == "0.10000000149011612")
    #expect(try await spelling(UInt64.max) == "18446744073709551615")
    #expect(try await spelling([true, nil]) == "[true,null]")
    #expect(try await spelling(Decimal(string: "1.50")!, Decimal(string: "1.5")!) == "1.5")
    #expect(try await spelling(Date(timeIntervalSinceReferenceDate: 1.25)) == "1.25")
    #expect(try await spelling([URL(string: "https://example.com/a?b")]) == #"["https://example.com/a?b"]"#)
    #expect(try await spelling(Data([1, 2, 3])) == #""AQID""#)
    #expect(
      try await spelling([Kind.plain, .sized(width: 1, height: nil)]) == #"[{"plain":{}},{"sized":{"width":1}}]"#)
  }

  @Test func keyThatDoesNotDecodeToItselfIsNotSaved() async throws {
    struct Lossy: Codable, Hashable {
      enum CodingKeys: CodingKey { case page }
      var page = 1
      var user = ""
    }
    let first = Launch(scratch)
    first.client.setQueryData(Wrapped(value: Lossy()), data: 1)
    first.client.setQueryData(Wrapped(value: Lossy(user: "ann")), data: 2)
    try await first.quit()
    #expect(first.problems == [.notEncodable])
    let app = Launch(scratch)
    #expect(app.client.getQueryData(Wrapped(value: Lossy(user: "bob"))) == nil)
    #expect(app.client.getQueryData(Wrapped(value: Lossy())) == 1)
  }

  @Test func keyNestedTooDeeplyIsRefused() async throws {
    struct Tree: Codable, Hashable { var children: [Tree] = [] }
    #expect(try await spelling((0..<20).reduce(Tree()) { tree, _ in Tree(children: [tree]) }) != nil)
    #expect(try await spelling((0..<40).reduce(Tree()) { tree, _ in Tree(children: [tree]) }) == nil)
  }

  @Test func twoTypesCannotShareAName() async throws {
    let app = Launch(scratch)
    app.client.setQueryData(Wrapped(value: 1 as Int), data: 1)
    #expect(app.client.getQueryData(Wrapped(value: 1 as Int8)) == nil)
    #expect(app.problems == [.notEncodable])
  }

  @Test func renamedTypesKeepTheirRowsAndNoTypeNameIsOnDisk() async throws {
    struct Volume: Codable { var title: String, subtitle: String? }
    struct Renamed: PersistentQueryKey {
      static let persistentName = "book"
      let id: Int
      func run() async throws -> Volume { throw Outage() }
    }
    let first = Launch(scratch)
    first.save("Saved", as: 1)
    try await first.quit()
    #expect(scratch.files(containing: "Book") == [])
    #expect(Launch(scratch).client.getQueryData(Renamed(id: 1))?.title == "Saved")
  }

  @Test func rowOfAnotherVersionIsASilentMiss() async throws {
    struct Second: PersistentQueryKey {
      static let persistentName = "book"
      static let persistentVersion = 2
      let id: Int
      func run() async throws -> Book { throw Outage() }
    }
    let first = Launch(scratch)
    first.save("Saved", as: 1)
    try await first.quit()
    let app = Launch(scratch)
    #expect(app.client.getQueryData(Second(id: 1)) == nil)
    #expect(app.problems == [])
  }

  @Test func rowThatNoLongerDecodesIsAMissAndIsReported() async throws {
    let first = Launch(scratch)
    first.save("Saved", as: 1)
    try await first.quit()
    try scratch.sql(#"UPDATE contents SET value = '{"name": 5}'"#)

    let test = TestQueryClient()
    let heard = Locked<[StoreError]>([])
    test.client.persist(in: scratch.directory) { problem in heard.withLock { $0.append(problem) } }
    for _ in 1...3 { #expect(test.client.getQueryData(SavedBook(id: 1)) == nil) }
    await test.settle()
    #expect(heard.withLock { $0.map(\.kind) } == [.notDecodable])
    #expect(heard.withLock { $0.first?.description.contains("SavedBook") } == true)
  }

  @Test func valueThatDoesNotEncodeSparesTheRest() async throws {
    struct Moody: Codable {
      func encode(to encoder: any Encoder) throws { throw Outage() }
    }
    struct MoodyKey: PersistentQueryKey {
      static let persistentName = "moody"
      func run() async throws -> Moody { Moody() }
    }
    let first = Launch(scratch)
    first.client.setQueryData(MoodyKey(), data: Moody())
    first.save("Saved", as: 1)
    try await first.quit()
    #expect(first.problems == [.notEncodable])
    #expect(first.test.warnings.count == 1)
    #expect(Launch(scratch).title(1) == "Saved")
  }
}
