import QueryPersistence
import QueryTesting
import Testing

@MainActor struct DiscardedWriteTests {
  private struct Retitle: DurableMutationKey {
    static let persistentName = "retitle"
    func run(parameter id: Int) async throws {}

    func optimisticUpdate(for id: Int, in cache: inout OptimisticEdits) {
      cache.edit(SavedBook(id: id)) { $0 = Book(title: "New") }
    }
  }

  @Test func oneInDoubtInvalidatesTheSavedRowsThatItEdits() async throws {
    let scratch = Scratch()
    let first = Launch(scratch)
    for id in 1...2 { first.save("Old", as: id) }
    try await first.quit()

    let second = Launch(scratch, mutations: [Retitle.self])
    second.test.stubs.reply(to: Retitle(), with: .loading)
    MutationObserver(client: second.client, key: Retitle()).mutate(parameter: 1)
    await second.test.settle()
    second.store.discard(try #require(second.store.outbox.first).id)
    try await second.quit()

    let third = Launch(scratch)
    #expect((1...2).map { third.isInvalidated(SavedBook(id: $0)) } == [true, false])
  }
}
