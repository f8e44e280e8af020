import Foundation
import QueryCore
import QueryPersistence
import QueryTesting
import Testing

/// In a `.latest` scope, an older mutation never undoes a newer.
@MainActor struct SupersedingTests {
  private struct Rename: DurableMutationKey {
    static let persistentName = "rename"
    var field = "name"
    func scope(for name: String) -> MutationScope { .latest(field) }
    func run(parameter name: String) async throws { try await Server.current.receive(name) }
  }

  let scratch = Scratch()

  private func launch(sends: Bool = true) -> Launch {
    let app = Launch(scratch, mutations: [Rename.self], options: QueryStore.Options(sendsOutbox: sends))
    app.server.update { $0.rejected = ["bad"] }
    return app
  }

  private func rename(_ name: String, field: String = "name", in app: Launch) async {
    MutationObserver(client: app.client, key: Rename(field: field)).mutate(parameter: name)
    await app.test.settle()
  }

  @Test(arguments: [true, false]) func newerOneRemovesAFailureOfAnEarlierLaunch(isDurable: Bool) async throws {
    let first = launch()
    for field in ["name", "title"] { await rename("bad", field: field, in: first) }
    let older = try #require(first.store.outbox.first).id
    try await first.quit()

    let app = launch()
    if isDurable {
      await rename("good", in: app)
    } else {
      try await app.client.mutate(MutationRequest<Void, Void>(scope: .latest("name")) {}, parameter: ())
    }
    app.store.retry(older)
    await app.test.settle()
    #expect(!app.server.texts.contains("bad"))
    #expect(app.store.outbox.map { $0.key(as: Rename.self)?.field } == ["title"])
  }

  @Test func oneThatFailsWithANewerBehindItIsNotKept() async throws {
    let app = launch()
    app.server.update { [clock = app.test.clock] in $0.onDelivery = { _ in try await clock.sleep(for: .seconds(1)) } }
    for name in ["bad", "good"] { await rename(name, in: app) }
    await app.test.advance(by: .seconds(2))
    #expect(app.server.texts == ["bad", "good"] && app.store.outbox == [])
  }

  @Test func widgetsNewerOneRemovesAFailureThatItNeverSaw() async throws {
    let (app, widget) = (launch(), launch(sends: false))
    app.server.update { [clock = app.test.clock] in $0.onDelivery = { _ in try await clock.sleep(for: .seconds(1)) } }
    await rename("bad", in: app)
    await rename("good", in: widget)
    await app.test.advance(by: .seconds(2))
    #expect(app.server.texts == ["bad", "good"] && app.store.outbox == [])
  }

  @Test func orderOfTheOutboxDecidesWhateverTheClocksSay() async throws {
    let (app, widget) = (launch(), launch(sends: false))
    widget.test.clock.date += 3600
    await rename("older", in: widget)
    await rename("newer", in: app)
    #expect(app.server.texts.last == "newer")
  }
}
