import QueryDevtools
import QueryTesting
import Testing

@MainActor struct EntryActionTests {
  let test = TestQueryClient(defaultOptions: QueryOptions(staleTime: .hours(1)))
  let model: InspectorModel
  let observer: QueryObserver<String>

  init() async {
    test.stubs.reply(to: Note.self, with: .value("first"), .value("second"))
    observer = test.observe(Note(id: 1))
    model = InspectorModel(client: test.client)
    await test.settle()
    model.open()
  }

  func perform(_ actions: EntryAction...) async {
    for action in actions {
      model.perform(action, on: model.entries[0])
      await test.settle()
    }
  }

  @Test(arguments: [EntryAction.refetch, .invalidate, .reset], [nil, EntryAction.forceLoading, .forceError])
  func theseFetchAgainOnce(_ action: EntryAction, after forcing: EntryAction?) async {
    if let forcing { await perform(forcing) }
    await perform(action)
    #expect(observer.data == "second" && observer.error == nil)
    #expect(test.stubs.calls.count == 2)
    #expect(model.entries.map(\.state) == [.fresh])
  }

  @Test func anActionTouchesOnlyItsOwnEntry() async {
    test.client.setQueryData(key: "a", data: 1)
    test.client.setQueryData(key: "a", data: "twin")
    test.client.setQueryData(key: ["a", "b"], data: 2)
    await test.settle()
    model.perform(.remove, on: model.entries[1])
    #expect(model.entries.map { "\($0.title) \($0.dataType)" } == ["Note(id: 1) String", "a String", "a/b Int"])
  }

  @Test func forcedLoadingLastsUntilItIsRestored() async {
    await perform(.forceLoading)
    await test.advance(by: .minutes(10))
    #expect(observer.isLoading && observer.data == nil)
    #expect(model.entries[0].state == .forcedLoading)
    await perform(.restore)
    #expect(observer.data == "first" && !observer.isFetching)
    #expect(test.stubs.calls.count == 1 && test.client.fetchingCount() == 0)
  }

  @Test func aForcedErrorHidesTheDataUntilItIsRestored() async {
    await perform(.forceLoading, .forceError)
    #expect(observer.data == nil)
    #expect(observer.error?.localizedDescription == "This error was forced from the query inspector.")
    await perform(.forceLoading)
    #expect(observer.isLoading)
    await perform(.forceError, .restore)
    #expect(observer.data == "first" && observer.error == nil)
  }

  @Test func theAppsOwnRetryEndsAForcedError() async throws {
    await perform(.forceError)
    #expect(try await observer.refetch().get() == "second")
    await test.settle()
    #expect(!EntryAction.restore.applies(to: model.entries[0]))
  }

  @Test func whoeverWaitsThroughForcedLoadingGetsAnAnswer() async throws {
    await perform(.forceLoading)
    let call = test.start { [test] in try await test.client.fetchQuery(Note(id: 1)) }
    await test.settle()
    await perform(.restore)
    #expect(try await call.value == "second")
  }

  @Test(arguments: [EntryAction.forceLoading, .forceError])
  func clearedDataDoesNotComeBack(_ action: EntryAction) async {
    await perform(action)
    let entry = model.entries[0]
    test.client.clear()
    model.perform(.restore, on: entry)
    await test.settle()
    #expect(observer.data == nil)
  }

  @Test func releasingAnInspectorRestoresWhatItForced() async {
    do {
      let other = InspectorModel(client: test.client)
      other.open()
      other.perform(.forceLoading, on: other.entries[0])
      await test.settle()
      withExtendedLifetime(other) { #expect(observer.isLoading) }
    }
    await test.settle()
    #expect(observer.data == "first")
  }
}
