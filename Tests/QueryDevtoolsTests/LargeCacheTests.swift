import Foundation
import HeadlessHost
import QueryDevtools
import QueryTesting
import SwiftUI
import Testing

/// Counts how often it is put into words.
private struct Word: QueryIdentity, CustomStringConvertible {
  let number: Int
  let count: Count

  var description: String {
    count.value.withLock { $0 += 1 }
    return "word \(1000 + number)"
  }
}

private final class Count: Hashable, Sendable {
  let value = Locked(0)

  func take() -> Int { value.exchange(\.self, with: 0) }

  static func == (lhs: Count, rhs: Count) -> Bool { true }
  func hash(into hasher: inout Hasher) {}
}

@MainActor struct LargeCacheTests {
  let test = TestQueryClient()
  private let count = Count()

  private func fill(_ entries: Int) {
    for number in 0..<entries { test.client.setQueryData(key: Word(number: number, count: count), data: number) }
  }

  @Test func aLargeCacheIsReadElsewhereAndAWriteDescribesOnlyItsOwnKey() async {
    fill(350)
    let model = InspectorModel(client: test.client)
    model.open()
    #expect(model.entries.isEmpty)
    await test.settle()
    #expect(model.entries.map(\.title) == (1000..<1100).map { "word \($0)" } && count.take() == 350)
    test.client.setQueryData(key: Word(number: 3, count: count), data: -1)
    await test.settle()
    #expect(model.entries[3].outline == ["-1"] && count.take() == 1)
    test.client.removeQueries(filter: .key(Word(number: 0, count: count), exact: true))
    await test.settle()
    #expect(model.entries.first?.title == "word 1001")
  }

  @Test func searchAndShowMoreReachEveryEntry() async throws {
    fill(290)
    let host = ViewHost { Text("app").queryInspector(test.client, isPresented: .constant(true)) }
    await host.settle { await test.settle() }
    #expect(host.lines.contains("## 290 entries") && !host.text.contains("word 1289"))
    for _ in 0..<2 {
      try host.tap("Show more")
      await host.settle { await test.settle() }
    }
    #expect(host.text.contains("word 1289") && !host.text.contains("Show more"))
    for text in ["word 12", "word 1289"] { try host.type(text, into: "Search") }
    await host.settle { await test.settle() }
    #expect(host.lines.contains("## 1 entry") && host.text.contains("word 1289"))
  }

  @Test func aLoggedValueIsReadOnlyAsFarAsItsLineShows() {
    struct Page { let title: String?, words: [Word] }
    let lines = Locked<[String]>([])
    let token = test.client.logEvents(including: .values) { line in lines.withLock { $0.append(line) } }
    let page = Page(title: "First", words: (0..<1000).map { Word(number: $0, count: count) })
    test.client.setQueryData(key: "list", data: InfiniteData(pages: [page, page], pageParams: [0, 1]))
    token.cancel()
    let line = lines.withLock { $0.last } ?? ""
    #expect(line.contains(#"(InfiniteData(pages: [Page(title: "First", words: [word 1000, word 1001, "#))
    #expect(line.hasSuffix("…)") && count.take() < 30)
  }
}
