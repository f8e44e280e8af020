import Foundation
import QueryCore
import QueryPersistence
import QueryTesting
import Testing

/// A mutation is sent as it was made, or not at all.
@MainActor struct PayloadTests {
  /// `.some(nil)` decodes as nil.
  private struct Patch: Codable { var due: String?? }

  private struct Send: DurableMutationKey {
    static let persistentName = "send"

    func _payloadEncoder(for patch: Patch) -> (@Sendable () async throws -> Data)? {
      {
        for _ in 0..<50 { await Task.yield() }
        return Data("\(try Server.current.book().title) \(patch.due == .some(nil))".utf8)
      }
    }

    func run(parameter: Patch) async throws {
      let payload = try #require(await QueryContext.current?.payload(for: self))
      try await Server.current.receive(String(decoding: payload, as: UTF8.self))
    }
  }

  private struct Plain: DurableMutationKey {
    static let persistentName = "plain"
    func run(parameter patch: Patch) async throws { try await Server.current.receive("\(patch.due == .some(nil))") }
  }

  let scratch = Scratch()

  private func launch(isConnected: Bool = true, title: String = "") -> Launch {
    let server = Server()
    server.update { $0.title = title }
    return Launch(scratch, isConnected: isConnected, server: server, mutations: [Send.self, Plain.self])
  }

  @Test func payloadIsSavedByFlushAndSentAfterARelaunch() async throws {
    let first = launch(isConnected: false, title: "first")
    MutationObserver(client: first.client, key: Send()).mutate(parameter: Patch(due: .some(nil)))
    try await first.store.flush()
    #expect(try scratch.sql("SELECT payload FROM outbox") == ["first true"] && first.problems == [.notEncodable])
    try await first.quit()
    let app = launch(title: "second")
    await app.test.settle()
    #expect(app.server.texts == ["first true"] && app.problems == [])
  }

  @Test func rowWithoutAPayloadGetsOneAtItsFirstTry() async throws {
    let first = launch(isConnected: false)
    MutationObserver(client: first.client, key: Send()).mutate(parameter: Patch())
    try await first.quit()
    try scratch.sql("UPDATE outbox SET payload = NULL, checksum = NULL")

    let second = launch(isConnected: false, title: "second")
    second.server.update { $0.onDelivery = { _ in throw QueryError.offline } }
    second.test.isConnected = true
    try await second.quit()
    let app = launch(title: "third")
    await app.test.settle()
    #expect(app.server.texts == ["second false"])
  }

  @Test func parameterThatSavingChangesIsSentOnlyByItsOwnLaunch() async throws {
    let first = launch()
    try await first.client.mutate(Plain(), parameter: Patch(due: .some(nil)))
    #expect(first.server.texts == ["true"] && first.store.problems.first?.description.contains("Patch.due") == true)
    first.test.isConnected = false
    MutationObserver(client: first.client, key: Plain()).mutate(parameter: Patch(due: .some(nil)))
    try await first.quit()
    let app = launch()
    await app.test.settle()
    #expect(app.server.texts == [] && app.store.outbox.map(\.status) == [.unreadable])
  }
}
