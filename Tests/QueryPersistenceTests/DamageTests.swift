import Foundation
import QueryTesting
import Testing

@testable import QueryPersistence

@MainActor struct DamageTests {
  let scratch = Scratch()
  /// About a dozen to a page.
  let texts = (0..<60).map { "<\($0)" + String(repeating: "x", count: 200) + "\($0)>" }

  private func queue(_ texts: [String]) async throws {
    let app = Launch(scratch, isConnected: false)
    app.save("Saved", as: 1)
    for text in texts { app.post(text) }
    try await app.quit()
  }

  /// Opens the store offline, uses its cache and its outbox, and returns what the launch after that still has queued.
  private func survivors(in scratch: Scratch) async throws -> (texts: [String], problems: [StoreError]) {
    let app = Launch(scratch, isConnected: false)
    _ = app.title(1)
    app.save("New", as: 2)
    try await app.quit()
    let next = Launch(scratch, isConnected: false)
    let texts = next.queuedTexts
    #expect(next.title(2) == "New")
    try await next.quit()
    return (texts, app.store.problems)
  }

  private func texts(in bytes: Data) -> [String] { texts.filter { bytes.range(of: Data($0.utf8)) != nil } }

  @Test(arguments: [0x00, 0xFF] as [UInt8]) func ruinedPageCostsOnlyItsOwnMutations(filler: UInt8) async throws {
    try await queue(texts)
    let whole = scratch.bytes(of: scratch.database)
    for start in stride(from: 0, to: whole.count, by: Scratch.pageSize) {
      let (copy, page) = (Scratch(), start..<start + Scratch.pageSize)
      var damaged = whole
      damaged.replaceSubrange(page, with: Data(repeating: filler, count: page.count))
      try copy.writeDatabase(damaged)
      // An inner page can have dead copies of rows in its unused space.
      let lost = whole[start] == 13 ? texts(in: whole[page]) : []

      let (kept, problems) = try await survivors(in: copy)
      #expect(Set(kept).isSuperset(of: Set(texts).subtracting(lost)), "at \(start)")
      #expect(kept == texts.filter(kept.contains))
      guard kept != texts else { continue }
      #expect(problems.map(\.kind) == [.damaged])
      #expect(problems.first?.description.contains("\(kept.count) kept and \(60 - kept.count) lost") == true)
    }
  }

  @Test func fileThatIsCutOffKeepsTheMutationsBeforeTheCut() async throws {
    try await queue(texts)
    let whole = scratch.bytes(of: scratch.database)
    var counts: [Int] = []
    for length in stride(from: whole.count - 100, to: 0, by: -3000) {
      let copy = Scratch()
      try copy.writeDatabase(whole.prefix(length))
      let (kept, problems) = try await survivors(in: copy)
      #expect(kept == texts.filter(kept.contains) && !problems.isEmpty, "at \(length)")
      let wholePages = stride(from: 0, through: length - Scratch.pageSize, by: Scratch.pageSize)
      let readable = wholePages.filter { whole[$0] == 13 }.flatMap { texts(in: whole[$0..<$0 + Scratch.pageSize]) }
      #expect(Set(kept).isSuperset(of: readable), "at \(length)")
      counts.append(kept.count)
    }
    #expect(counts.contains { (1..<60).contains($0) })
  }

  @Test func salvageReadsLargeRowsEveryColumnAndTheLog() throws {
    let source = Scratch()
    let storage = SQLiteStorage(account: nil, directory: source.directory)
    let rows = [0, 3900, 4100, 9000, 100_000].map { (size: Int) in
      let parameter = Data((0..<size).map { UInt8($0 % 251) })
      return StoredMutation(
        id: UUID(), name: "post", key: Data("{}".utf8), parameter: parameter,
        queuedAt: Launch.firstDay + Double(size) / 1000, failure: .init(reason: "No", status: 422, body: Data([1])),
        isInDoubt: size > 4000, payload: Data([2]), mismatch: "Post.thread", checksum: Int64(-size))
    }
    try storage.write(rows.prefix(3).map { .enqueue($0) }, limits: .unlimited)
    storage.closeFiles()
    try storage.write(rows.suffix(2).map { .enqueue($0) } + [.dequeue(rows[1].id)], limits: .unlimited)

    // As a kill leaves a salvage that has only just moved the files.
    try FileManager.default.createDirectory(atPath: scratch.folder, withIntermediateDirectories: true)
    try FileManager.default.copyItem(atPath: source.folder, toPath: scratch.folder + "/damaged-salvaging")
    withExtendedLifetime(storage) {}
    let salvaged = SQLiteStorage(account: nil, directory: scratch.directory)
    #expect(throws: StoreError.self) { try salvaged.outbox() }
    #expect(try salvaged.outbox() == [rows[0]] + rows.suffix(3))
  }

  @Test(arguments: ["before moving", "after moving", "with a new file"])
  func salvageThatWasKilledIsFinishedByTheNextLaunch(moment: String) async throws {
    try await queue(["a", "b"])
    let salvaging = scratch.folder + "/damaged-salvaging"
    try FileManager.default.createDirectory(atPath: salvaging, withIntermediateDirectories: true)
    if moment != "before moving" {
      try FileManager.default.moveItem(atPath: scratch.database, toPath: salvaging + "/store.sqlite")
    }
    if moment == "with a new file" { try scratch.writeDatabase(Data("SQLite".utf8)) }
    let (kept, problems) = try await survivors(in: scratch)
    #expect(kept == ["a", "b"] && problems.map(\.kind) == [.damaged])
  }

  @Test func damagedStoreOfVersion1IsSalvaged() async throws {
    try scratch.installFixture(version: 1)
    try scratch.changeDatabase { $0.resetBytes(in: 0..<Scratch.pageSize) }
    #expect(try await survivors(in: scratch).texts.sorted() == ["first", "rejected", "second"])
    #expect(try scratch.sql("SELECT DISTINCT in_doubt FROM outbox") == ["1"])
  }

  @Test func mutationWhoseBytesChangedIsNotSent() async throws {
    try await queue(["pay 100", "next"])
    try scratch.changeDatabase { $0.replace(Data("pay 100".utf8), with: Data("pay 900".utf8)) }
    let app = Launch(scratch)
    await app.test.settle()
    #expect(app.server.texts == ["next"] && app.store.outbox.map(\.status) == [.unreadable])
    #expect(app.problems == [.notDecodable])
  }

  @Test(arguments: 0..<40 as Range<UInt64>) func randomDamageNeverAltersAMutation(seed: UInt64) async throws {
    try scratch.installFixture(version: 2)
    var state = seed
    func random(below limit: Int) -> Int {
      state = state &* 6_364_136_223_846_793_005 &+ 1_442_695_040_888_963_407
      return Int(state >> 33) % limit
    }
    try scratch.changeDatabase { bytes in
      // A page's header is at its start, and its rows are at its end.
      for _ in 0..<20 {
        let page = (1 + random(below: bytes.count / Scratch.pageSize - 1)) * Scratch.pageSize
        bytes[page + (random(below: 240) + Scratch.pageSize - 220) % Scratch.pageSize] = UInt8(random(below: 256))
      }
    }
    let app = Launch(scratch, options: QueryStore.Options(sizeBudget: 200))
    for id in 1...5 { app.save(app.title(id) ?? "New", as: id) }
    await app.test.advance(by: .minutes(1))
    try await app.quit()
    #expect(Set(app.server.texts).isSubset(of: ["first", "second", "rejected"]))
    #expect(Set(app.server.texts).count == app.server.texts.count)
  }

  // MARK: An index whose last write never reached the disk

  private func losingWrites(to index: String, during body: () async throws -> Void) async throws {
    let page = try scratch.rootPage(of: index)
    let older = scratch.bytes(of: scratch.database)[page]
    try await body()
    try scratch.changeDatabase { $0.replaceSubrange(page, with: older) }
  }

  @Test func trimmingEnds() async throws {
    func launch(saving ids: Range<Int>) async throws -> [StoreError.Kind] {
      let app = Launch(scratch, options: QueryStore.Options(sizeBudget: 600))
      for id in ids { app.save(String(repeating: "x", count: 100), as: id) }
      try await app.quit()
      return app.problems
    }
    _ = try await launch(saving: 0..<5)
    try await losingWrites(to: "entries_by_use") { _ = try await launch(saving: 5..<6) }
    #expect(try await launch(saving: 6..<7) == [.damaged])
    #expect(Launch(scratch).title(6) != nil)
  }

  @Test func mutationIsSentOnce() async throws {
    try await queue(["a"])
    try await losingWrites(to: "sqlite_autoindex_outbox_1") { try await queue(["b"]) }
    let app = Launch(scratch)
    await app.test.settle()
    #expect(app.server.texts == ["a", "b"] && app.store.outbox == [] && app.problems == [.damaged])
  }

  @Test func keyDoesNotGetAnothersData() async throws {
    try await queue([])
    try await losingWrites(to: "sqlite_autoindex_entries_1") {
      let app = Launch(scratch)
      app.client.removeQueries(filter: .all)
      app.save("Another", as: 2)
      try await app.quit()
    }
    let app = Launch(scratch)
    #expect(app.title(1) == nil && app.problems == [.damaged])
  }
}
