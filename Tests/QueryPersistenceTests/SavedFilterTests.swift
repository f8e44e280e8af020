import Foundation
import QueryPersistence
import QueryTesting
import Testing

private struct Genre: PersistentQueryKey {
  struct Opaque: Hashable {}
  static let persistentName = "genre"
  static let shelf = UUID(uuid: (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16))
  let name: String
  var queryPath: QueryPath { QueryPath("genres", Self.shelf, Opaque(), name) }
  func run() async throws -> Book { Book(title: name) }
}

private let keys: [any QueryIdentity] = [
  SavedBook(id: 1), SavedBook(id: 2), SavedBook(id: 3), SavedSearch(term: "a"), SavedSearch(term: "ab"),
  Screen.shelf(owner: "ann"), Screen.shelf(owner: "bob"), Genre(name: "poetry"), Genre(name: "prose"),
]

/// Each with the indices of the keys that it picks.
private let filters: [(filter: QueryFilter, picks: [Int])] = [
  (.all, Array(0...8)), (.key(QueryPath()), Array(0...8)), (.tag("odd"), [0, 2]), (.tag("none"), []),
  (.key(SavedBook(id: 2)), [1]), (.key(SavedBook(id: 2), exact: true), [1]), (.type(SavedBook.self), [0, 1, 2]),
  (.type(SavedBook.self, where: { $0.id > 1 }), [1, 2]), (.key("books"), [3, 4]), (.key("book"), []),
  (.key("books", exact: true), []), (.key(["books", "search", "a"]), [3]), (.key(SavedSearch(term: "ab")), [4]),
  (.key(Screen.shelf(owner: "bob")), [6]), (.key(QueryPath("genres", Genre.shelf)), [7, 8]),
  (.key(QueryPath("genres", UUID())), []), (.key(Genre(name: "prose")), [8]), (.all.active(), []),
  (.tag("odd").active(false), [0, 2]), (.where { $0.tags.contains("even") }, [1]),
]

@MainActor struct SavedFilterTests {
  enum Moment: CaseIterable { case beforeSaving, beforeWriting, afterRelaunch }

  let scratch = Scratch()

  private func populated() -> Launch {
    let app = Launch(scratch)
    for key in keys { app.client.setQueryData(key: key, data: Book(title: "Saved")) }
    app.client.lifecycle.reportMemoryPressure()
    return app
  }

  private func launch(at moment: Moment, after change: (QueryClient) async -> Void) async throws -> Launch {
    var app = populated()
    if moment != .beforeSaving {
      try await app.quit()
      app = Launch(scratch)
    }
    await change(app.client)
    if moment == .beforeWriting { return app }
    try await app.quit()
    return Launch(scratch)
  }

  @Test(arguments: filters.indices, Moment.allCases)
  func filtersReachRowsThatAreNotInMemory(index: Int, moment: Moment) async throws {
    let (filter, picks) = filters[index]
    let invalidated = try await launch(at: moment) { await $0.invalidateQueries(filter: filter) }
    #expect(keys.map { invalidated.isInvalidated($0) } == keys.indices.map(picks.contains))
    try await invalidated.quit()
    let removed = try await launch(at: moment) { $0.removeQueries(filter: filter) }
    #expect(keys.indices.filter { removed.isInvalidated(keys[$0]) == nil } == picks)
  }

  @Test(arguments: Moment.allCases) func wildcardReachesEveryPayloadOfACase(moment: Moment) async throws {
    let app = try await launch(at: moment) { await $0.invalidateQueries(key: Screen.shelf(owner: ""), exact: false) }
    #expect(keys.indices.filter { app.isInvalidated(keys[$0]) == true } == [5, 6])
  }

  @Test(arguments: Moment.allCases) func conditionSeesTheDataTypeOfAKnownKeyType(moment: Moment) async throws {
    let app = try await launch(at: moment) { client in
      client.setQueryData(key: Screen.comments, data: ["old"])
      client.lifecycle.reportMemoryPressure()
      client.removeQueries(filter: .type(Screen.self).where { $0.dataType == Book.self })
    }
    #expect(keys.indices.filter { app.isInvalidated(keys[$0]) == nil } == [5, 6])
    #expect(app.comments == ["old"])
  }

  @Test(arguments: Moment.allCases) func resetReachesRows(moment: Moment) async throws {
    let app = try await launch(at: moment) { $0.resetQueries(filter: .tag("even")) }
    #expect((1...3).map(app.title) == ["Saved", nil, "Saved"])
  }

  @Test(arguments: 1...8 as ClosedRange<UInt64>) func diskAgreesWithAModel(seed: UInt64) async throws {
    var state = seed
    func random(_ count: Int) -> Int {
      state = state &* 6_364_136_223_846_793_005 &+ 1_442_695_040_888_963_407
      return Int(state >> 33) % count
    }
    var model: [Int: (title: String, isInvalidated: Bool)] = [:]
    var app = Launch(scratch)
    for step in 0..<300 {
      let index = random(keys.count)
      let (filter, picks) = filters[random(filters.count)]
      switch random(20) {
      case 0..<7:
        app.client.setQueryData(key: keys[index], data: Book(title: "\(step)"))
        model[index] = ("\(step)", false)
      case 7..<9:
        await app.client.invalidateQueries(filter: filter)
        for pick in picks { model[pick]?.isInvalidated = true }
      case 9:
        app.client.removeQueries(filter: filter)
        for pick in picks { model[pick] = nil }
      case 10..<13:
        app.client.lifecycle.reportMemoryPressure()
      case 13:
        // Not awaited, so that the write races with the steps that follow.
        app.test.isAppActive.toggle()
      case 14 where random(8) == 0:
        app.client.clear()
        model = [:]
      case 15 where random(3) == 0:
        try await app.quit()
        app = Launch(scratch)
      default:
        #expect(app.client.getQueryData(key: keys[index], as: Book.self)?.title == model[index]?.title, "step \(step)")
        #expect(app.isInvalidated(keys[index]) == model[index]?.isInvalidated, "step \(step)")
      }
    }
    try await app.quit()
    #expect(app.problems == [])
  }
}
