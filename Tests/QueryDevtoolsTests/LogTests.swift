import Foundation
import QueryDevtools
import QueryTesting
import Testing

@MainActor struct LogTests {
  let test = TestQueryClient(date: Date(timeIntervalSince1970: 3_661.5))
  let log = Locked<[String]>([])

  var lines: [String] { log.withLock { $0 } }

  @discardableResult func follow(_ details: QueryLogDetails? = nil) -> ListenerToken {
    let write: @Sendable (String) -> Void = { [log] line in log.withLock { $0.append(line) } }
    return details.map { test.client.logEvents(including: $0, to: write) } ?? test.client.logEvents(to: write)
  }

  /// Every kind of event that could carry an app's value.
  func exercise() async {
    test.stubs.reply(to: Note(id: 1), with: .failure(Refusal.rejected(reason: "secret reason")), .original)
    test.stubs.reply(to: Save(), with: .failure(Refusal.rejected(reason: "secret reason")), .original)
    let observer = test.observe(Note(id: 1))
    await test.advance(by: .seconds(1))
    test.client.setQueryData(Note(id: 1), data: "secret write")
    for _ in 1...2 { _ = try? await test.client.mutate(Save(), parameter: "secret parameter") }
    await test.settle()
    await test.client.invalidate(key: Note(id: 1))
    observer.unsubscribe()
  }

  @Test func aLineHasTheTimeTheKeyAndTheCause() async {
    let token = follow()
    test.stubs.reply(to: Note.self, with: .value("").after(.milliseconds(250)))
    let observer = test.observe(Note(id: 1))
    await test.advance(by: .seconds(1))
    token.cancel()
    observer.unsubscribe()
    #expect(
      lines == [
        "01:01:01.500 query Note(id: 1): added", "01:01:01.500 query Note(id: 1): observers changed (1 observer)",
        "01:01:01.500 query Note(id: 1): fetch started (appear)", "01:01:01.750 query Note(id: 1): fetch succeeded",
      ])
  }

  @Test func byDefaultItHoldsNoValues() async {
    follow()
    await exercise()
    #expect(!lines.joined().contains("secret"))
    #expect(lines.contains { $0.hasSuffix("fetch retrying (Refusal.rejected)") })
    #expect(lines.contains { $0.contains("mutation Save #") && $0.hasSuffix("failed (Refusal.rejected)") })
  }

  @Test func withoutDetailsItHoldsNoKeysEither() async {
    follow([])
    await exercise()
    #expect(!lines.contains { $0.contains("secret") || $0.contains("id: 1") || $0.contains("Note/1") })
    #expect(lines.contains { $0.hasSuffix("query Note: fetch started (invalidation of Note)") })
  }

  @Test(arguments: ["secret 1", "secret write", "secret reason", "secret parameter", "secret owner"])
  func valuesAreThereOnRequest(_ value: String) async {
    follow(.all)
    await exercise()
    #expect(lines.joined().contains(value))
  }

  @Test func aKeyCannotForgeOrFloodLines() {
    follow()
    test.client.setQueryData(key: "a\nb\u{1B}" + String(repeating: "x", count: 100_000), data: 1)
    #expect(lines.count == 2)
    #expect(lines.allSatisfy { $0.contains(#"a\nb\u{1B}x"#) && $0.count < 400 })
  }

  @Test(arguments: [-0.001, .infinity, .nan, 1e300])
  func anyDateGivesATime(_ seconds: Double) {
    follow()
    test.clock.date = Date(timeIntervalSince1970: seconds)
    test.client.setQueryData(key: "a", data: 1)
    #expect(lines.first == (seconds < 0 ? "23:59:59.999" : "00:00:00.000") + " query a: added")
  }
}
