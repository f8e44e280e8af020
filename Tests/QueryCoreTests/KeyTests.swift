import Foundation
import QueryTesting
import Testing

private enum Keys: QueryKey {
  case book(id: String)
  case shelf(owner: String, sort: String)
  case page(Int)
  case settings, profile
}

private struct Colliding: QueryKey, CustomStringConvertible {
  let id: Int
  var description: String { "same" }
  func hash(into hasher: inout Hasher) {}
}

private struct Twin: QueryKey { let id: Int }
private struct OtherTwin: QueryKey { let id: Int }

private struct Typed: QueryKey {
  let id: Int
  var queryPath: QueryPath { QueryPath("books", id) }
  var queryOptions: QueryOptions { QueryOptions(tags: ["typed"]) }
  func run() async throws -> String { "fetched \(id)" }
}

@Suite struct KeyTests {
  let world = World()
  var client: QueryClient { world.client }

  private func matches(_ filter: QueryFilter) -> [Int] {
    let indexed = client.getQueriesData(filter: filter, as: Int.self).map(\.data).sorted()
    let scanned = client.queryCache.queries().filter(filter.matches).compactMap { $0.data(as: Int.self) }.sorted()
    #expect(indexed == scanned)
    return indexed
  }

  @Test func stringsArraysAndPathsAreOneFamily() {
    client.setQueryData(key: "a", data: 1)
    client.setQueryData(key: [7, 8], data: 2)
    #expect(client.getQueryData(key: ["a"]) == 1)
    #expect(client.getQueryData(key: QueryPath("a")) == 1)
    #expect(client.getQueryData(key: QueryPath(Int32(7), UInt8(8))) == 2)
    #expect(client.getQueryData(key: ["7", "8"], as: Int.self) == nil)
    #expect(client.getQueryData(key: [["a"]], as: Int.self) == nil)
    #expect(client.getQuery(key: "a")?.typedKey(as: String.self) == "a")
    #expect(client.getQuery(key: [7, 8])?.typedKey(as: [Int].self) == [7, 8])
  }

  @Test func identityIsTypeAndEquality() {
    for id in 0..<50 { client.setQueryData(key: Colliding(id: id), data: id) }
    client.setQueryData(key: Twin(id: 1), data: 100)
    client.setQueryData(key: [Twin(id: 1)], data: 101)
    client.removeQueries(filter: .type(Colliding.self) { $0.id % 2 == 0 })
    for id in 0..<50 { #expect(client.getQueryData(key: Colliding(id: id)) == (id % 2 == 0 ? nil : id)) }
    #expect(client.getQueryData(key: OtherTwin(id: 1), as: Int.self) == nil)
    #expect(client.getQueryData(key: [OtherTwin(id: 1)], as: Int.self) == nil)
    #expect(client.getQueryData(key: Twin(id: 1)) == 100)
  }

  @Test func aPathNeverDecidesIdentity() {
    client.setQueryData(Typed(id: 1), data: "typed")
    #expect(client.getQueryData(key: QueryPath("books", 1), as: String.self) == nil)
    #expect(client.queryCache.queries(filter: .key(QueryPath("books", 1))).count == 1)
    #expect(client.queryCache.queries(filter: .key(QueryPath("books", 1), exact: true)).isEmpty)
  }

  @Test func oneKeyWithTwoTypesHasTwoEntriesAndAWarning() async {
    client.setQueryData(key: "a", data: 1)
    client.setQueryData(key: "a", data: "one")
    #expect(client.getQueryData(key: "a") == 1)
    #expect(client.getQueryData(key: "a") == "one")
    #expect(world.test.warnings == ["The key a is used for both Int and String. Each type has its own entry."])
    await client.invalidate(key: "a")
    #expect(client.queryCache.queries().map(\.isInvalidated) == [true, true])
  }

  @Test func defaultPathsAreTypeCaseAndValues() {
    let keys: [Keys] = [.book(id: "5"), .book(id: "6"), .shelf(owner: "5", sort: "a"), .page(1), .settings, .profile]
    for (index, key) in keys.enumerated() { client.setQueryData(key: key, data: index) }
    #expect(matches(.key(Keys.book(id: "5"))) == [0])
    #expect(matches(.key(Keys.book(id: ""))) == [])
    #expect(matches(.key(Keys.settings)) == [4])
    #expect(matches(.key(Keys.page(1))) == [3])
    #expect(matches(.type(Keys.self)) == [0, 1, 2, 3, 4, 5])
  }

  @Test func emptyStringsAtTheEndAreWildcardsWhenInvalidatingByKey() async {
    let keys: [Keys] = [.book(id: "5"), .book(id: "6"), .shelf(owner: "5", sort: "a"), .shelf(owner: "6", sort: "a")]
    for (index, key) in keys.enumerated() { client.setQueryData(key: key, data: index) }
    await client.invalidateQueries(key: Keys.book(id: ""), exact: true)
    await client.invalidateQueries(key: Keys.shelf(owner: "", sort: "a"))
    #expect(matches(.where(\.isInvalidated)) == [])
    await client.invalidateQueries(key: Keys.shelf(owner: "5", sort: ""))
    #expect(matches(.where(\.isInvalidated)) == [2])
    await client.invalidateQueries(key: Keys.book(id: ""))
    #expect(matches(.where(\.isInvalidated)) == [0, 1, 2])
  }

  @Test func pathsDeeperThanTheIndexStillMatchExactly() {
    let stem = Array(0..<20_000)
    client.setQueryData(key: stem + [1], data: 1)
    client.setQueryData(key: stem + [2], data: 2)
    #expect(matches(.key(stem)) == [1, 2])
    #expect(matches(.key(stem + [2])) == [2])
  }

  @Test(arguments: 0..<4) func indexesAgreeWithAModel(seed: UInt64) {
    var random = SeededGenerator(state: seed)
    var model: [[Int]: Int] = [:]
    for step in 0..<600 {
      let path = (0..<Int.random(in: 1...3, using: &random)).map { _ in Int.random(in: 0..<5, using: &random) }
      switch Int.random(in: 0..<10, using: &random) {
      case 0:
        client.removeQueries(filter: .key(path))
        model = model.filter { !$0.key.starts(with: path) }
      case 1: #expect(matches(.key(path)) == model.filter { $0.key.starts(with: path) }.values.sorted())
      case 2, 3: #expect(client.getQueryData(key: path) == model[path])
      default:
        client.setQueryData(key: path, data: step)
        model[path] = step
      }
    }
  }

  @Test func aFilterByPrefixAsksEachKeyForItsPathOnce() {
    struct Counting: QueryKey {
      static let asked = Shared(0)
      let id: Int
      var queryPath: QueryPath {
        Self.asked.update { $0 += 1 }
        return QueryPath("counted", id)
      }
    }
    for id in 0..<100 { client.setQueryData(key: Counting(id: id), data: id) }
    #expect(Counting.asked.value == 0)
    for id in 0..<10 { #expect(client.queryCache.queries(filter: .key(QueryPath("counted", id))).count == 1) }
    #expect(Counting.asked.value == 100)
  }

  @Test func aWrittenEntryHasItsKeysTagsAndFetcher() async {
    client.setQueryData(Typed(id: 1), data: "written")
    client.setQueryData(key: "no fetcher", data: "written")
    await client.refetchQueries(filter: .tag("typed"))
    await client.refetchQueries(key: "no fetcher")
    #expect(client.getQueryData(Typed(id: 1)) == "fetched 1")
    #expect(client.getQuery(key: "no fetcher")?.status == .success)
    client.removeQueries(filter: .tag("typed"))
    #expect(world.cachedKeys == ["no fetcher"])
  }

  @Test func aKeyWithoutRunSaysSo() async {
    func fetch<Key: QueryKey>(_ key: Key) async throws { _ = try await client.fetchQuery(key) }
    let error = await #expect(throws: QueryError.self) { try await fetch(Twin(id: 1)) }
    #expect(error?.description.hasPrefix("Twin has no run()") == true)
  }

  @MainActor @Test func filtersByActivityAndStaleness() async {
    let fresh = world.observe("fresh", QueryOptions(staleTime: .forever))
    let stale = world.observe("stale")
    let disabled = world.observe("disabled", QueryOptions(enabled: false))
    #expect(client.fetchingCount() == 2)
    #expect(client.fetchingCount(filter: .key("fresh")) == 1)
    await world.wait(1)
    func keys(_ filter: QueryFilter) -> [String] {
      client.queryCache.queries(filter: filter).map { "\($0.key)" }.sorted()
    }
    #expect(keys(.all.active()) == ["fresh", "stale"])
    #expect(keys(.all.active(false)) == ["disabled"])
    #expect(keys(.all.active().stale()) == ["stale"])
    #expect(keys(.all.stale(false)) == ["fresh"])
    #expect(keys(.type(String.self) { $0.hasPrefix("d") }) == ["disabled"])
    #expect(client.fetchingCount() == 0)
    withExtendedLifetime([fresh, stale, disabled]) {}
  }

  @Test func anOptionalPartIsWhatItWraps() {
    #expect(QueryPath("u", "5" as String?, 6 as Int?) == QueryPath("u", "5", 6))
    #expect(QueryPath("u", nil as String?) != QueryPath("u"))
    #expect(QueryPath("u", 6)[1, as: Int.self] == 6 && QueryPath("u")[1, as: Int.self] == nil)
    client.setQueryData(key: Int64(5), data: 1)
    #expect(client.getQueryData(key: 5) == 1 && client.getQuery(key: 5)?.typedKey(as: Int64.self) == 5)
  }

  @Test func anOptionalIsStoredAsItIsIfItsTypeIsNamed() async throws {
    client.setQueryData(key: "maybe", data: nil, as: Int?.self)
    #expect(try await client.ensureQueryData(QueryRequest<Int?>(key: "maybe") { 1 }) == nil)
  }

  @Test func dataOfAnotherTypeThanTheKeysIsLogged() {
    client.setQueryData(key: Typed(id: 1)) { (_: Int?) in 1 }
    #expect(world.test.warnings == ["The key Typed(id: 1) fetches String, but is used here for Int."])
  }
}
